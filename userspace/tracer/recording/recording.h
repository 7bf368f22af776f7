/* SPDX-License-Identifier: GPL-2.0 */
/* What is kept in memory of a recording that is open. */
#ifndef LOCKSTAT_TRACER_RECORDING_RECORDING_H
#define LOCKSTAT_TRACER_RECORDING_RECORDING_H

#include "tracer/map.h"
#include "tracer/recording/model.h"

enum recording_state {
	RECORDING_WHOLE,
	RECORDING_CUT,
	RECORDING_DAMAGED
};

/* A time for which the wall clock ran without a step. */
struct epoch {
	/* It surely held from and until then. A step lies between two epochs. */
	uint64_t from_ns, until_ns;
	int64_t wall_offset_ns;
};

struct recording {
	/* For messages. */
	const char *name;
	struct recording_head head;
	/* Its end is never before the head's start or any wait's end. */
	struct recording_progress progress;
	enum recording_state state;
	/* How much of the file could be used. */
	uint64_t good_bytes;
	uint64_t nr_waits;
	/* Some of them ended without being chosen for a stack. */
	bool has_unchosen;
	/* No wait began before this. 0 unless recording_glance() found it. */
	uint64_t earliest_ns;
	/* In an excerpt of a profile: how much of its time was not recorded. */
	uint64_t uncovered_ns;
	/* In order of time. There is at least one. */
	struct epoch *epochs;
	size_t nr_epochs;
	/* Of struct thread, struct symbol, struct stack, struct recorded_cgroup */
	struct map threads, symbols, stacks, cgroups;
	struct source *source;
};

/* The waits in some cgroups' own rows, and those of some processes. */
struct wait_filter {
	/* Sets, of uint64_t and of uint32_t. */
	struct map rows, pids;
};

static inline bool filter_passes(const struct wait_filter *filter,
				 const struct wait *wait)
{
	return MAP_FIND(&filter->rows, wait->cgroup_row) ||
	       MAP_FIND(&filter->pids, wait->thread.pid);
}

#endif
