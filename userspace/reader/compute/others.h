/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whose time BLAME_OTHERS is. To one cgroup it is neighbours', but in a sum of
 * several it may be one another's.
 */
#ifndef LOCKSTAT_READER_COMPUTE_OTHERS_H
#define LOCKSTAT_READER_COMPUTE_OTHERS_H

#include "common/snapshot/snapshot.h"

#define SEVERAL 2

/* How many busy cgroups a row stands for: 0, 1 or SEVERAL. */
size_t row_members(const struct snapshot *snapshot, const struct samples *row,
		   bool is_own);

/* What is in neither part was the time of cgroups outside the subtree. */
struct others_split {
	uint64_t inside_ns, unexplained_ns;
};

struct others_split split_others(const struct snapshot *snapshot,
				 const struct cgroup *root);

#endif
