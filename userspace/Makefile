# SPDX-License-Identifier: GPL-2.0
# make [O=folder] [WERROR=1]

O ?= .
CFLAGS ?= -O2 -g

include sources.mk

HAS_TRACE_LIBS := $(shell command -v $(PROTOC_C) >/dev/null && \
	echo 'int main(void) { return 0; }' | \
	$(CC) $(CPPFLAGS) $(LDFLAGS) -include elfutils/libdwfl.h \
		-include json-c/json.h -include protobuf-c/protobuf-c.h \
		-include linux/openat2.h -include zlib.h -xc - -o /dev/null $(TRACE_LIBS) 2>/dev/null && echo y)

.PHONY: all clean no-trace

all: $(O)/lockstat $(if $(HAS_TRACE_LIBS),$(O)/lockstat-trace,no-trace)

no-trace:
	@echo 'Not building lockstat-trace: it needs libdw-dev, libiberty-dev,' \
	      'libjson-c-dev, libprotobuf-c-dev, protobuf-c-compiler and zlib1g-dev' \
	      '(Debian, Ubuntu) or elfutils-devel, binutils-devel, json-c-devel,' \
	      'protobuf-c-devel, protobuf-c-compiler and zlib-devel (Fedora, RHEL),' \
	      'and a C library with the headers of Linux 5.6 or later.' >&2

$(O)/lockstat-trace: $(TRACE_SOURCES:%.c=$(O)/%.o)
	$(CC) $(CFLAGS) -Wl,--gc-sections $(LDFLAGS) -o $@ $^ $(TRACE_LIBS)

$(O)/lockstat: $(READER_SOURCES:%.c=$(O)/%.o)
	$(CC) $(CFLAGS) -Wl,--gc-sections $(LDFLAGS) -o $@ $^

# Little time is spent here, and the reader is to stay small. A debugger finds
# the unwind tables in the debug information.
$(O)/reader/%.o $(O)/common/snapshot/%.o: SIZE_CFLAGS = $(if $(filter -O2,$(CFLAGS)),-Os -fno-asynchronous-unwind-tables)
$(O)/common/snapshot/hist.o: SIZE_CFLAGS =

COMPILE = $(CC) $(PROJECT_CFLAGS) -ffunction-sections $(CPPFLAGS) $(CFLAGS) \
	$(SIZE_CFLAGS) -MMD -MP -c -o $@ $<

$(O)/%.o: %.c ../VERSION
	@mkdir -p $(@D)
	$(COMPILE)

include generated.mk

clean:
	rm -f $(O)/lockstat $(O)/lockstat-trace $(O)/*/*.[od] $(O)/*/*/*.[od]
	rm -rf $(O)/generated

-include $(wildcard $(O)/*/*.d $(O)/*/*/*.d)
