/* SPDX-License-Identifier: GPL-2.0 */
/* A process's memory map as it is now, from /proc. */
#ifndef LOCKSTAT_TRACER_UNWIND_MAPS_H
#define LOCKSTAT_TRACER_UNWIND_MAPS_H

#include "tracer/map.h"
#include "tracer/unwind/sample.h"

struct maps {
	/* Code, files and shared memory, in order of address. */
	struct region *regions;
	size_t nr;
	struct map paths;
};

/* A process that has exited has no regions. */
struct maps maps_read(uint32_t pid);
void maps_free(struct maps *maps);

static inline bool same_file(const struct region *a, const struct region *b)
{
	return a->inode && a->inode == b->inode && a->device == b->device;
}

#endif
