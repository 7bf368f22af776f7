# SPDX-License-Identifier: GPL-2.0
# make [O=folder] [ONLY='pattern*'] [PPROF=command] check
#
# Every .c file here is part of one program, which prints TAP. It and the
# programs that it runs are built with ASan and UBSan. It needs gzip, jq, promtool
# and Go's pprof.

O ?= ../../build/unit
CFLAGS ?= -O1 -g
export PPROF ?= go tool pprof
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

include ../sanitized.mk

TEST_OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard *.c))

.PHONY: all check clean

all: $(O)/unit $(O)/lockstat $(O)/lockstat-trace

check: all
	@PATH='$(abspath $(O))':"$$PATH" $(O)/unit $(if $(ONLY),'$(ONLY)')

$(O)/unit: $(TEST_OBJECTS) $(O)/fuzz/recording.o $(LIBRARY_SOURCES:%.c=$(O)/%.o)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ -lcmocka $(TRACE_LIBS)

$(O)/lockstat-trace: $(TRACE_SOURCES:%.c=$(O)/%.o)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TRACE_LIBS)

$(O)/lockstat: $(READER_SOURCES:%.c=$(O)/%.o)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^

$(O)/fuzz/%.o: ../fuzz/%.c
	@mkdir -p $(@D)
	$(COMPILE)

include $(USERSPACE)generated.mk

clean:
	rm -f $(O)/unit $(O)/lockstat $(O)/lockstat-trace $(O)/*.[od] \
		$(O)/*/*.[od] $(O)/*/*/*.[od]
	rm -rf $(O)/generated

-include $(wildcard $(O)/*.d $(O)/*/*.d $(O)/*/*/*.d)
