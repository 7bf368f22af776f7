# SPDX-License-Identifier: GPL-2.0
O ?= .
CFLAGS ?= -O2 -g
COMPILE = $(CC) -std=gnu11 -Wall -Wextra -Werror $(CFLAGS) -o $@ $(filter %.c,$^) -pthread

.PHONY: all
all: $(patsubst %.c,$(O)/%,$(wildcard *.c)) $(O)/workload $(O)/watch.so $(O)/seeds.so

$(O)/%: %.c
	$(COMPILE)

$(O)/workload: $(wildcard workload/*.[ch]) marker.h
	$(COMPILE)

$(O)/watch.so: $(wildcard plugin/*.[ch]) marker.h
	$(COMPILE) -shared -fPIC

$(O)/seeds.so: preload/seeds.c
	$(COMPILE) -shared -fPIC
