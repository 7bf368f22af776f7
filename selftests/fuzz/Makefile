# SPDX-License-Identifier: GPL-2.0
# make [O=folder] [ONLY=target] [FUZZ_SECONDS=10] [FUZZ_SEED=1] check
#
# Every .c file here is a libFuzzer target. It starts from the lines of
# seeds/TARGET, or if there is no such file from the unit tests' samples.

O ?= ../../build/fuzz
CC := clang
CFLAGS ?= -O1 -g
FUZZ_SECONDS ?= 10
FUZZ_SEED ?= 1
SANITIZE := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

include ../sanitized.mk

TARGETS := $(basename $(wildcard *.c))
CHECKS := $(addprefix check-,$(or $(ONLY),$(TARGETS)))

.PHONY: check $(CHECKS)

check: $(CHECKS)

$(CHECKS): check-%: $(O)/%
	@rm -rf $<.corpus && mkdir $<.corpus
	@if test -f seeds/$*; then split -l1 --filter='head -c -1 >"$$FILE"' \
		seeds/$* $<.corpus/; else cp ../unit/samples/* $<.corpus; fi
	@$< -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -timeout=60 \
		-artifact_prefix=$<- $<.corpus 2>$<.log || \
		{ tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(grep '^Done' $<.log)"

$(TARGETS:%=$(O)/%): %: %.o $(O)/library.a
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TRACE_LIBRARY_LIBS)

$(O)/library.a: $(patsubst %.c,$(O)/%.o,$(filter-out tracer/capture/% tracer/unwind/%,$(LIBRARY_SOURCES)))
	rm -f $@
	$(AR) qcs $@ $^

include $(USERSPACE)generated.mk

-include $(wildcard $(O)/*.d $(O)/*/*.d $(O)/*/*/*.d)
