/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Live cgroups for which the module's table has no row. Each is "folded" into
 * its nearest ancestor that has one, where its samples count.
 */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_FOLDED_H
#define LOCKSTAT_COMMON_SNAPSHOT_FOLDED_H

#include "common/snapshot/snapshot.h"

#define FOLDED_REMEDY "remove cgroups there, or raise the module's max_cgroups"

/* The table of cgroups. If the snapshot has none, one of which nothing is known. */
const struct table_use *cgroup_table(const struct snapshot *snapshot);
/* How many are folded into the rows of @cgroup's subtree. */
uint64_t folded_below(const struct snapshot *snapshot,
		      const struct cgroup *cgroup);
/*
 * A clause that counts them and names the subtree that has most, not escaped.
 * NULL if none is known of. The caller frees it.
 */
char *describe_folded(const struct snapshot *snapshot);

/* The row into which @path, which has none, may be folded; or NULL. */
const struct cgroup *folded_into(const struct snapshot *snapshot,
				 const char *path);
/* If there is such a row, keep an error that says so and return true. */
bool explain_folding(const struct snapshot *snapshot, const char *path);
/* If any cgroup is folded, add that to the kept error of a search by name. */
void mention_folding(const struct snapshot *snapshot);

#endif
