/* SPDX-License-Identifier: GPL-2.0 */
/* Summing the snapshots of many hosts, one at a time. */
#ifndef LOCKSTAT_READER_COMPUTE_MERGE_H
#define LOCKSTAT_READER_COMPUTE_MERGE_H

#include "reader/compute/groups.h"

/* Start with { .grouping = ... }. */
struct merge {
	struct grouping *grouping;
	struct snapshot sum;
	/* A search tree of groups by path, and the same in the order of rows. */
	void *tree;
	struct group **groups;
	size_t nr_groups;
	/* Over all sources. */
	uint64_t total_ns, total_hinted_ns, total_cpus;
	/* Some cgroup other than a root was a member of a group. */
	bool grouped;
};

enum overlap {
	DISJOINT,
	/* All of it has been added before. */
	DUPLICATE,
	/* Some of its waits have. */
	OVERLAPPING
};

/* Unless DISJOINT, *@source is the index in ->sum.sources of the other one. */
enum overlap merge_overlap(const struct merge *merge,
			   const struct snapshot *snapshot, size_t *source);
/* Both keep an error on failure, after which only merge_free() is safe. */
int merge_add(struct merge *merge, const struct snapshot *snapshot);
/* Completes ->sum. At least one snapshot must have been added. */
int merge_finish(struct merge *merge);
void merge_free(struct merge *merge);

#endif
