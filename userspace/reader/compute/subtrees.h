/* SPDX-License-Identifier: GPL-2.0 */
/* A union of a snapshot's subtrees. */
#ifndef LOCKSTAT_READER_COMPUTE_SUBTREES_H
#define LOCKSTAT_READER_COMPUTE_SUBTREES_H

#include "common/snapshot/snapshot.h"

/* Start with { 0 }, and free @roots in the end. */
struct subtrees {
	/* None is below another, so that no sample counts twice. */
	const struct cgroup **roots;
	size_t nr;
	/* The deepest cgroup whose subtree holds them all. */
	const struct cgroup *ancestor;
};

void subtrees_add(struct subtrees *subtrees, const struct cgroup *root);
bool subtrees_has_root(const struct subtrees *subtrees,
		       const struct cgroup *cgroup);

#endif
