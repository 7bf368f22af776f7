# SPDX-License-Identifier: GPL-2.0
# What the programs are made of, for their Makefile and the tests'.
#
#   common/    what both programs share
#   reader/    lockstat, which needs only libc
#   tracer/    lockstat-trace
#   generated/ what generated.mk makes, in the build's folder

USERSPACE := $(dir $(lastword $(MAKEFILE_LIST)))
sources_in = $(patsubst $(USERSPACE)%,%, \
	$(sort $(wildcard $(1:%=$(USERSPACE)%/*.c))))

COMMON_SOURCES := $(call sources_in,common common/*)
READER_SOURCES := $(COMMON_SOURCES) $(call sources_in,reader/*)
TRACE_SOURCES := $(COMMON_SOURCES) $(call sources_in,tracer tracer/*) \
	generated/profile.pb-c.c generated/runtimes.c
# Both programs without their subcommands, for the tests to link with.
LIBRARY_SOURCES := $(filter-out reader/commands/% tracer/commands/%, \
	$(sort $(READER_SOURCES) $(TRACE_SOURCES)))
TRACE_LIBRARY_LIBS := -ljson-c -lprotobuf-c -lz -lm
TRACE_LIBS := -ldw -lelf -liberty -pthread $(TRACE_LIBRARY_LIBS)
PROTOC_C ?= protoc-c

PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-I$(USERSPACE) -I$(USERSPACE).. -I$(O)/generated \
	-DLOCKSTAT_VERSION='"$(shell cat $(USERSPACE)../VERSION)"' \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat-security -Wvla -Wno-missing-field-initializers -Wno-unused-parameter \
	$(if $(filter 1,$(WERROR)),-Werror)
