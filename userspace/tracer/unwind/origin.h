/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the file that a process has mapped. */
#ifndef LOCKSTAT_TRACER_UNWIND_ORIGIN_H
#define LOCKSTAT_TRACER_UNWIND_ORIGIN_H

#include "tracer/unwind/sample.h"

/* A process that maps a file. If it has exited, its parent may still see that. */
struct origin {
	const struct region *region;
	uint32_t pid, parent_pid;
};

static inline bool region_is_vdso(const struct region *region)
{
	return streq(region->path, "[vdso]");
}

/* A descriptor to read it by, or -1. */
int origin_open(struct origin origin);

#endif
