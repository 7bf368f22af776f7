# SPDX-License-Identifier: GPL-2.0
# What the programs are made of, for their Makefile and the tests'.
#
#   common/    what both programs share
#   read/      the device, saved files and cgroupfs
#   compute/   pure functions over snapshots
#   render/    tables, JSON, Prometheus text and saved files
#   history/   the folder of saved snapshots: adding to it, and searching it
#   commands/  the reader's subcommands and options
#   trace/     lockstat-trace; only its unwind/, capture/, import/ and pprof.c need
#              more than libc
#   generated/ what generated.mk makes, in the build's folder

USERSPACE := $(dir $(lastword $(MAKEFILE_LIST)))
sources_in = $(patsubst $(USERSPACE)%,%, \
	$(sort $(wildcard $(1:%=$(USERSPACE)%/*.c))))

COMMON_SOURCES := $(call sources_in,common)
LIBRARY_SOURCES := $(COMMON_SOURCES) $(call sources_in,read compute render)
READER_SOURCES := $(LIBRARY_SOURCES) $(call sources_in,history commands)

TRACE_LIBRARY_SOURCES := $(call sources_in,trace trace/recording \
	trace/profile trace/analysis trace/threads trace/spans trace/import \
	trace/requests trace/causes trace/model trace/scaling trace/render) \
	generated/profile.pb-c.c generated/runtimes.c
TRACE_SOURCES := $(LIBRARY_SOURCES) $(TRACE_LIBRARY_SOURCES) \
	$(call sources_in,trace/unwind trace/capture trace/commands)
TRACE_LIBRARY_LIBS := -ljson-c -lprotobuf-c -lz -lm
TRACE_LIBS := -ldw -lelf -liberty -pthread $(TRACE_LIBRARY_LIBS)
PROTOC_C ?= protoc-c

PROJECT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-I$(USERSPACE) -I$(USERSPACE).. -I$(O)/generated \
	-DLOCKSTAT_VERSION='"$(shell cat $(USERSPACE)../VERSION)"' \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat-security -Wvla -Wno-missing-field-initializers -Wno-unused-parameter \
	$(if $(filter 1,$(WERROR)),-Werror)
