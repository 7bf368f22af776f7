// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/others.h"

#include <stdlib.h>

#include "common/snapshot/paths.h"
#include "common/util.h"

struct splitter {
	const struct snapshot *snapshot;
	const struct cgroup *root;
	struct others_split split;
	size_t members;
};

size_t row_members(const struct snapshot *snapshot, const struct samples *row,
		   bool is_own)
{
	if (samples_empty(row))
		return 0;
	return is_own && !snapshot->nr_sources ? 1 : SEVERAL;
}

/*
 * The named culprits are a sample of the crowd. They are counted, not weighed:
 * one hog says nothing of where the many small ones are.
 */
static void split_row(struct splitter *s, const struct samples *row,
		      bool is_own)
{
	const uint64_t ns = row->unnamed[BLAME_OTHERS].ns;
	uint64_t *inside = &s->split.inside_ns;
	size_t nr_inside = 0;

	s->members += row_members(s->snapshot, row, is_own);
	if (!s->root->parent) {
		*inside = add_saturating(*inside, ns);
		return;
	}
	/* A merge has turned the culprits inside a group into BLAME_SELF. */
	if (!row->nr_culprits || s->snapshot->nr_sources) {
		s->split.unexplained_ns =
			add_saturating(s->split.unexplained_ns, ns);
		return;
	}
	for (size_t i = 0; i < row->nr_culprits; i++)
		nr_inside += !!path_below(row->culprits[i].path, s->root->path);
	*inside = add_saturating(
		*inside,
		round_u64((double)ns * ratio(nr_inside, row->nr_culprits)));
}

struct others_split split_others(const struct snapshot *snapshot,
				 const struct cgroup *root)
{
	bool *within = snapshot_subtree(snapshot, root);
	struct splitter s = { snapshot, root };

	for (size_t i = cgroup_index(snapshot, root); i < snapshot->nr_cgroups;
	     i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];

		if (!within[i])
			continue;
		split_row(&s, &cgroup->own, true);
		split_row(&s, &cgroup->retired, false);
	}
	if (!root->parent)
		split_row(&s, &snapshot->overflow, false);
	free(within);
	if (s.members < SEVERAL)
		s.split.unexplained_ns = 0;
	return s.split;
}
