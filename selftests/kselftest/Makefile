# SPDX-License-Identifier: GPL-2.0
#
#   make O=FOLDER KSELFTEST_DIR=LINUX/tools/testing/selftests
#
# Run the programs as root, one at a time, with the module loaded. They unload
# and load it, so what it had counted is lost. "suite" names each program and
# the kind of guest in which its checks hold. A program is made from NAME.c or
# NAME.sh, and either kind takes "-t CASE".

O ?= ../../build/kselftest
CC32 ?= $(CC) -m32
RUSTC ?= rustc
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu11 -pthread -Wall -Wextra -Wno-unused-parameter \
	-Wno-missing-field-initializers
override CPPFLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-isystem $(KSELFTEST_DIR)

ifneq ($(MAKECMDGOALS),clean)
ifeq ($(wildcard $(KSELFTEST_DIR)/kselftest_harness.h),)
$(error set KSELFTEST_DIR to tools/testing/selftests in a kernel's source)
endif
endif

PROGRAMS := $(addprefix $(O)/,$(shell awk '/^[a-z]/ { print $$1 }' suite))
SHELL_LIBS := $(addprefix $(O)/,$(wildcard lib/*.sh) lib/tap.sh)
HEADERS := $(wildcard lib/*.h) $(wildcard ../../uapi/*.h)
LIB_SOURCES := $(wildcard lib/*.c)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(O)/%.o)

# A cross build names its own: RUSTC='rustc --target ...', or RUSTC= for none.
WORKLOADS := $(O)/contend $(O)/contend_stripped $(O)/contend32 $(O)/pipeline \
	$(O)/three_locks $(O)/contend_tableless $(O)/shapes $(O)/chores $(O)/delays \
	$(if $(and $(CXX),$(shell command -v $(CXX))),$(O)/contend_cxx) \
	$(if $(and $(RUSTC),$(shell command -v $(RUSTC))),$(O)/rust_sync $(O)/contend_rust)

HAS_CC32 = $(shell echo 'int main(void) { return 0; }' | \
	$(CC32) -static -include errno.h -xc -o /dev/null - 2>/dev/null && echo y)

all: $(PROGRAMS) $(SHELL_LIBS) $(WORKLOADS)

$(LIB_OBJECTS): $(O)/%.o: %.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/%: %.c $(LIB_OBJECTS) $(HEADERS)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LIB_OBJECTS) -lm

$(O)/%: %.sh
	install -D $< $@

$(O)/lib/%.sh: lib/%.sh
	install -D $< $@

$(O)/lib/tap.sh: ../rig/tap.sh
	install -D $< $@

$(O)/chores $(O)/delays: $(O)/%: workloads/%.c $(LIB_OBJECTS) $(HEADERS)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LIB_OBJECTS) -lm

$(O)/futex32 $(O)/doubts32: $(O)/%32: %.c unbuilt.c $(LIB_SOURCES) $(HEADERS)
	@mkdir -p $(@D)
	$(if $(HAS_CC32),$(CC32) -static $< $(LIB_SOURCES),$(CC) unbuilt.c) \
		$(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@

$(O)/rust_sync: workloads/rust_sync.rs
	@mkdir -p $(@D)
	$(RUSTC) --edition 2021 -O -C strip=symbols -o $@ $<

# As distributions build programs, whatever CFLAGS says.
CONTEND = $(CC) $(CPPFLAGS) -O2 -pthread -fomit-frame-pointer \
	-fno-optimize-sibling-calls -o $@ $<

$(O)/contend $(O)/contend_stripped: workloads/contend.c
	@mkdir -p $(@D)
	$(CONTEND) -fPIE -pie $(if $(filter %_stripped,$@),-s)

# As musl is built.
$(O)/contend_tableless: workloads/contend.c
	@mkdir -p $(@D)
	$(CONTEND) -fPIE -pie -fno-asynchronous-unwind-tables -fno-unwind-tables

$(O)/three_locks: workloads/three_locks.c
	@mkdir -p $(@D)
	$(CONTEND) -fPIE -pie

$(O)/shapes: ../causes/shapes.c
	@mkdir -p $(@D)
	$(CONTEND) -I../../userspace

$(O)/contend32: workloads/contend.c
	@mkdir -p $(@D)
	$(if $(and $(HAS_CC32),$(filter -m32,$(CC32))),$(CONTEND) -m32 -static)

$(O)/contend_cxx: workloads/contend_cxx.cc
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -pthread -o $@ $<

$(O)/contend_rust: workloads/contend_rust.rs
	@mkdir -p $(@D)
	$(RUSTC) --edition 2021 -O -C strip=debuginfo -o $@ $<

$(O)/pipeline: ../../examples/pipeline/pipeline.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -lm

clean:
	$(RM) $(PROGRAMS) $(SHELL_LIBS) $(WORKLOADS) $(LIB_OBJECTS)

.PHONY: all clean
