/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of a report: a snapshot selected, rolled up and sorted. */
#ifndef LOCKSTAT_READER_COMPUTE_VIEW_H
#define LOCKSTAT_READER_COMPUTE_VIEW_H

#include "reader/compute/course.h"

/*
 * If each row of a chain listed what all rows below it have waited for, a report
 * would grow with the square of the chain's length. So beyond a depth that
 * ordinary hierarchies never reach, a tree's rows list only the largest culprits.
 */
#define DEEP_LEVELS 16
#define DEEP_CULPRITS 16

enum entry_kind {
	ENTRY_OWN,
	ENTRY_SUBTREE,
	ENTRY_RETIRED,
	ENTRY_OVERFLOW
};

extern const char *const entry_kind_names[ENTRY_OVERFLOW + 1];

struct entry {
	enum entry_kind kind;
	/* NULL for the overflow row. */
	const struct cgroup *cgroup;
	const char *path;
	/* Levels below the selected cgroup. */
	size_t depth;
	/* Its culprits are ranked, and their paths belong to the snapshot. */
	struct samples samples;
	/* The blame of the culprits that a deep row of a tree does not list. */
	uint64_t unlisted_ns;
	/* The cgroups without a row whose samples it includes. */
	uint64_t folded;
	/* The busy cgroups that it sums, at least. See others.h. */
	size_t members;
	uint64_t rank;
};

struct order {
	enum {
		BY_LOST,
		BY_RUNNABLE,
		BY_NAME,
		BY_COUNT,
		BY_TOTAL,
		BY_PERCENTILE
	} key;
	/* For the last three. */
	enum lockstat_metric metric;
	unsigned int permille;
};

struct view_options {
	const struct cgroup *root;
	/* Cgroups at this depth take in their descendants. */
	uint64_t max_depth;
	/* Every entry is a subtree's total, and follows its parent. */
	bool tree;
	struct order order;
	/* If set, these take the place of @root, which is their ancestor. */
	const struct subtrees *only;
};

/* Worst first. Entries with no samples are left out. */
struct view {
	const struct snapshot *snapshot;
	const struct cgroup *root;
	bool tree;
	struct entry *entries;
	size_t nr_entries;
	const struct subtrees *only;
	/* Of @only. */
	struct peak peak;
};

void view_build(struct view *view, const struct snapshot *snapshot,
		const struct view_options *options);
void view_free(struct view *view);

static inline size_t view_nr_roots(const struct view *view)
{
	return view->only ? view->only->nr : 1;
}

static inline const struct cgroup *view_root(const struct view *view, size_t i)
{
	return view->only ? view->only->roots[i] : view->root;
}

/* All that a subtree holds, with its culprits ranked. The caller frees it. */
struct samples subtree_samples(const struct snapshot *snapshot,
			       const struct cgroup *root);

#endif
