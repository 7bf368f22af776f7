/* SPDX-License-Identifier: GPL-2.0 */
/* Which cgroups of different hosts are the same thing. */
#ifndef LOCKSTAT_READER_COMPUTE_GROUPS_H
#define LOCKSTAT_READER_COMPUTE_GROUPS_H

#include "common/snapshot/snapshot.h"

struct pattern {
	char *text;
	bool matched;
};

struct grouping {
	enum grouping_kind {
		GROUP_BY_PATH,
		GROUP_BY_UNIT,
		GROUP_BY_CONTAINER,
		GROUP_BY_PATTERN
	} kind;
	struct pattern *patterns;
	size_t nr_patterns;
};

/*
 * The path of the group that @cgroup is a member of, or NULL if it is only a part
 * of its parent. The caller frees it.
 */
char *group_path(struct grouping *grouping, const struct cgroup *cgroup);

#endif
