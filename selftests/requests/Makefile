# SPDX-License-Identifier: GPL-2.0
# make [O=folder]

O ?= ../../build/requests
CFLAGS ?= -O2 -g

include ../../userspace/sources.mk

SOURCES := $(addprefix $(USERSPACE),$(call sources_in,common) tracer/map.c \
	tracer/recording/writer.c)

$(O)/scale: $(wildcard *.[ch]) $(SOURCES) $(wildcard $(USERSPACE)tracer/recording/*.h)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -lm
