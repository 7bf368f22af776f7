# SPDX-License-Identifier: GPL-2.0
# The code that protoc-c writes. Include this after the default goal; it needs
# $(O), $(COMPILE) and sources.mk.

PROFILE_CODE := $(O)/generated/profile.pb-c

# Only a pattern rule makes two files at once in make before 4.3.
$(O)/generated/%.pb-c.c $(O)/generated/%.pb-c.h: $(USERSPACE)trace/render/%.proto
	@mkdir -p $(@D)
	$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(PROFILE_CODE).o: $(PROFILE_CODE).c
	$(COMPILE)

$(O)/trace/render/pprof.o: $(PROFILE_CODE).h
