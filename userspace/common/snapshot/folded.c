// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/folded.h"

#include <stdlib.h>

#include "common/util.h"

/* A child with this share of its parent's folded cgroups is named in its place. */
#define NEARLY_ALL 0.9

const struct table_use *cgroup_table(const struct snapshot *snapshot)
{
	static const struct table_use unknown;

	return snapshot_find_table(snapshot, "cgroups") ?: &unknown;
}

/* For each cgroup, the number in its subtree. The caller frees it. */
static uint64_t *sum_subtrees(const struct snapshot *snapshot)
{
	uint64_t *sums = xcalloc(snapshot->nr_cgroups, sizeof(*sums));

	for (size_t i = snapshot->nr_cgroups; i--;) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];

		sums[i] = add_saturating(sums[i], cgroup->folded);
		if (cgroup->parent) {
			uint64_t *above =
				&sums[cgroup_index(snapshot, cgroup->parent)];

			*above = add_saturating(*above, sums[i]);
		}
	}
	return sums;
}

uint64_t folded_below(const struct snapshot *snapshot,
		      const struct cgroup *cgroup)
{
	uint64_t *sums = sum_subtrees(snapshot);
	const uint64_t sum = sums[cgroup_index(snapshot, cgroup)];

	free(sums);
	return sum;
}

char *describe_folded(const struct snapshot *snapshot)
{
	uint64_t *sums = sum_subtrees(snapshot);
	size_t worst = 0;
	char *text = NULL;

	/* The largest below the root, and then down while one holds nearly all. */
	for (size_t i = 1; i < snapshot->nr_cgroups; i++)
		if (sums[i] > (worst ? sums[worst] : snapshot->cgroups->folded))
			worst = i;
	for (size_t i = worst + 1; i < snapshot->nr_cgroups; i++)
		if (snapshot->cgroups[i].parent == &snapshot->cgroups[worst] &&
		    ratio(sums[i], sums[worst]) > NEARLY_ALL)
			worst = i;
	if (sums[0])
		text = xasprintf("the module has no row for %" PRIu64
				 " of the live cgroups, %" PRIu64
				 " of them under %.2000s",
				 sums[0], sums[worst],
				 snapshot->cgroups[worst].path);
	free(sums);
	return text;
}

const struct cgroup *folded_into(const struct snapshot *snapshot,
				 const char *path)
{
	const struct cgroup *ancestor = NULL;
	char *above = xstrdup(path), *slash;

	while (!ancestor && (slash = strrchr(above, '/'))) {
		*slash = '\0';
		ancestor = snapshot_find_path(snapshot, *above ? above : "/");
	}
	free(above);
	return ancestor && ancestor->folded ? ancestor : NULL;
}

bool explain_folding(const struct snapshot *snapshot, const char *path)
{
	const struct cgroup *ancestor = folded_into(snapshot, path);

	/* The paths are cut so that the message has room for its remedy. */
	if (ancestor)
		set_error(
			"%.2000s has no row: if it exists, it is among the %" PRIu64
			" folded into %.2000s; select that, " FOLDED_REMEDY,
			path, ancestor->folded, ancestor->path);
	return ancestor;
}

void mention_folding(const struct snapshot *snapshot)
{
	char *text = describe_folded(snapshot);

	if (text)
		set_error("%s. It may be folded: %s; " FOLDED_REMEDY,
			  last_error(), text);
	free(text);
}
