# SPDX-License-Identifier: GPL-2.0
#
#   make O=FOLDER KSELFTEST_DIR=LINUX/tools/testing/selftests
#
# The stress programs, and the kernel's own futex tests for one of them to run.
# They are for guests only: they take CPUs offline and make allocations fail.

O ?= ../../build/stress
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -pthread -Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-isystem $(KSELFTEST_DIR)
WARNINGS := -Wall -Wextra -Wno-unused-parameter

PROGRAMS := $(O)/weather $(O)/limits $(O)/excess $(O)/faults $(O)/bystanders
SHARED := $(wildcard ../kselftest/lib/*.c) load.c storms.c \
	host_rounds.c module_rounds.c
OBJECTS := $(addprefix $(O)/,$(notdir $(SHARED:.c=.o)))
HEADERS := $(wildcard *.h ../kselftest/lib/*.h ../../uapi/*.h)
vpath %.c ../kselftest/lib

FUTEX := $(KSELFTEST_DIR)/futex
FUTEX_TESTS := $(patsubst $(FUTEX)/functional/%.c,$(O)/futex/%, \
	$(wildcard $(FUTEX)/functional/*.c))

all: $(PROGRAMS) $(FUTEX_TESTS)

$(OBJECTS): $(O)/%.o: %.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -c -o $@ $<

$(PROGRAMS): $(O)/%: %.c $(OBJECTS) $(HEADERS)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $< $(OBJECTS)

$(O)/futex/%: $(FUTEX)/functional/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) -I$(FUTEX)/include $(CFLAGS) -w $(LDFLAGS) -o $@ $<

.PHONY: all
