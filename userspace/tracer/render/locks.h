/* SPDX-License-Identifier: GPL-2.0 */
/* The reports of "locks", as text and as JSON. Each shows the first @top rows. */
#ifndef LOCKSTAT_TRACER_RENDER_LOCKS_H
#define LOCKSTAT_TRACER_RENDER_LOCKS_H

#include "tracer/analysis/changes.h"
#include "tracer/analysis/locks.h"

/* @holders is from holders_describe(), or empty. */
void print_locks(FILE *out, const struct recording *recording,
		 const struct lock_report *report, const struct map *holders,
		 size_t top, bool parks);
void json_locks(FILE *out, const struct recording *recording,
		const struct lock_report *report, const struct map *holders,
		size_t top, bool parks);
void print_changes(FILE *out, struct recording *const recordings[2],
		   const struct change *changes, size_t nr, size_t top);
void json_changes(FILE *out, struct recording *const recordings[2],
		  const struct change *changes, size_t nr, size_t top);

#endif
