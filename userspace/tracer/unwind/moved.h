/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a file's code where a program has moved it or copied it. */
#ifndef LOCKSTAT_TRACER_UNWIND_MOVED_H
#define LOCKSTAT_TRACER_UNWIND_MOVED_H

#include "tracer/unwind/maps.h"
#include "tracer/unwind/origin.h"

struct text {
	/* As if it were a private mapping of the file. */
	struct region region;
	/* The file's own mapping, by which it can be opened. */
	const struct region *source;
	enum {
		TEXT_MAPPED,
		/* A copy, at the address that the file was loaded at. */
		TEXT_REPLACED,
		TEXT_COPIED,
	} kind;
};

/* Huge pages and memfds are deleted files. */
static inline bool region_may_be_copy(const struct region *region)
{
	return region->executable && !region_is_vdso(region) &&
	       (!region->inode || region->shared ||
		has_suffix(region->path, " (deleted)"));
}

/* All the code in @maps that is some file's. Returns how many. Free @texts. */
size_t texts_find(const struct maps *maps, uint32_t pid, struct text **texts);

#endif
