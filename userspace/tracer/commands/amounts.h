/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes and rates that record and serve take. These exit on bad ones. */
#ifndef LOCKSTAT_TRACER_COMMANDS_AMOUNTS_H
#define LOCKSTAT_TRACER_COMMANDS_AMOUNTS_H

#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

/* "64M", "64MB", "64MiB", "512k" or "1G". A bare number is in @unit. */
uint64_t parse_size(const char *option, const char *text, uint64_t unit,
		    uint64_t least, uint64_t most, const char *range);
uint64_t parse_stack_rate(const char *text);

#endif
