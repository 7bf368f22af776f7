/* SPDX-License-Identifier: GPL-2.0 */
/* Reading another process's memory, without stopping it. */
#ifndef LOCKSTAT_TRACER_UNWIND_PEEK_H
#define LOCKSTAT_TRACER_UNWIND_PEEK_H

#include <stddef.h>
#include <stdint.h>

/* Returns how much could be read. The process may be changing it meanwhile. */
size_t peek(uint32_t tid, uint64_t address, void *buffer, size_t size);

#define PEEK_MAX_RANGES 16

struct peek_range {
	uint64_t address, size;
};

/* The same for several places, in one system call. They are stored end to end. */
size_t peek_ranges(uint32_t tid, const struct peek_range *ranges, size_t nr,
		   void *buffer);

#endif
