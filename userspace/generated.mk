# SPDX-License-Identifier: GPL-2.0
# The code that is made from other files. Include this after the default goal; it
# needs $(O), $(COMPILE) and sources.mk.

PROFILE_CODE := $(O)/generated/profile.pb-c

# Only a pattern rule makes two files at once in make before 4.3.
$(O)/generated/%.pb-c.c $(O)/generated/%.pb-c.h: $(USERSPACE)tracer/render/%.proto
	@mkdir -p $(@D)
	$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(O)/generated/runtimes.c: $(USERSPACE)tracer/analysis/runtimes.txt
	@mkdir -p $(@D)
	{ echo 'const char builtin_runtimes[] ='; \
		sed 's/["?\\]/\\&/g; s/.*/"&\\n"/' $<; echo ';'; } >$@

$(PROFILE_CODE).o $(O)/generated/runtimes.o: %.o: %.c
	$(COMPILE)

$(O)/tracer/render/pprof.o: $(PROFILE_CODE).h
