/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroups of several windows, paired up and compared. */
#ifndef LOCKSTAT_READER_COMPUTE_COMPARISON_H
#define LOCKSTAT_READER_COMPUTE_COMPARISON_H

#include "common/snapshot/snapshot.h"
#include "reader/compute/change.h"

struct side {
	const char *file;
	const struct snapshot *snapshot;
	/* The subtree to compare. NULL, on every side, to pair cgroups by path. */
	const struct cgroup *root;
	/* Zero, on every side, for figures that are for each second. */
	uint64_t operations;
	/* Totals, from which those of the side before have been taken. */
	bool subtracted;
};

struct pair {
	const char *before_path, *after_path;
	/* A side on which it is missing or did not run. If so, all else is zero. */
	const struct side *lacking;
	bool missing;
	/* The row on that side into which it may be folded, or NULL. */
	const struct cgroup *folded_into;
	/* The most cgroups without a row that any side's figures include. */
	uint64_t folded;
	/* The baselines' samples together, and the last side's. */
	struct samples before, after;
	struct change changes[LOCKSTAT_NR_METRICS][NR_STATISTICS];
	double rank;
};

struct comparison {
	/* The baselines, and then the window after. */
	const struct side *sides;
	size_t nr_baselines;
	/* On every side. */
	bool available[LOCKSTAT_NR_METRICS];
	/* The largest change first. Those that ran on no side are left out. */
	struct pair *pairs;
	size_t nr_pairs;
};

void comparison_build(struct comparison *comparison, const struct side *sides,
		      size_t nr_baselines);
void comparison_free(struct comparison *comparison);

/* Is a wait stuck at the end of the window after, and in no baseline? */
bool pair_got_stuck(const struct pair *pair, enum waiting_state state);

static inline bool is_park(enum lockstat_metric metric)
{
	return metric == LOCKSTAT_PARK_WAIT || metric == LOCKSTAT_PARK_HANDOFF;
}

#endif
