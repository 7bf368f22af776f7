# SPDX-License-Identifier: GPL-2.0
# make [O=folder] [COZ=folder with coz.h]

O ?= ../../build/causes
CFLAGS ?= -O2 -g -gdwarf-3

include ../../userspace/sources.mk

all: $(O)/shapes $(if $(COZ),$(O)/shapes-coz)

$(O)/shapes-coz: EXTRA := -DWITH_COZ -isystem $(COZ)
$(O)/shapes $(O)/shapes-coz: shapes.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(EXTRA) $(LDFLAGS) -pthread -o $@ $<
