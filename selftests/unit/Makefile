# SPDX-License-Identifier: GPL-2.0
# make [O=folder] [ONLY='pattern*'] [PPROF=command] check|check-commands
#
# Every .c file here is part of one program, which prints TAP. check-commands runs
# the scripts in ../commands, which need gzip, jq, promtool and Go's pprof. All
# programs are built with ASan and UBSan.

O ?= ../../build/unit
CFLAGS ?= -O1 -g
export PPROF ?= go tool pprof
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

include ../sanitized.mk

TEST_OBJECTS := $(patsubst %.c,$(O)/%.o,$(wildcard *.c))

SCENE_OBJECTS := $(patsubst ../%.c,$(O)/%.o,$(wildcard ../scenes/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(O)/%.o)

.PHONY: all check check-commands clean

PROGRAMS := $(O)/lockstat $(O)/lockstat-trace $(O)/scene

all: $(O)/unit $(PROGRAMS)

check: $(O)/unit
	@$(O)/unit $(if $(ONLY),'$(ONLY)')

check-commands: $(PROGRAMS)
	@PATH='$(abspath $(O))':"$$PATH" ../commands/run '$(or $(ONLY),*)'

$(O)/unit: $(TEST_OBJECTS) $(O)/fuzz/recording.o $(O)/scenes/scene.o \
	   $(O)/scenes/random.o $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ -lcmocka $(TRACE_LIBS)

$(O)/scene: $(SCENE_OBJECTS) $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TRACE_LIBS)

$(O)/lockstat-trace: $(TRACE_SOURCES:%.c=$(O)/%.o)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TRACE_LIBS)

$(O)/lockstat: $(READER_SOURCES:%.c=$(O)/%.o)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^

$(O)/fuzz/%.o: ../fuzz/%.c
	@mkdir -p $(@D)
	$(COMPILE)

$(O)/scenes/%.o: ../scenes/%.c
	@mkdir -p $(@D)
	$(COMPILE)

include $(USERSPACE)generated.mk

clean:
	rm -f $(O)/unit $(PROGRAMS) $(O)/*.[od] \
		$(O)/*/*.[od] $(O)/*/*/*.[od]
	rm -rf $(O)/generated

-include $(wildcard $(O)/*.d $(O)/*/*.d $(O)/*/*/*.d)
