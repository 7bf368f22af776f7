// SPDX-License-Identifier: GPL-2.0
/*
 * Each cgroup down to --subtree-depth may have a series, which takes what no
 * series below it takes. So they are disjoint, and "/" is all the rest.
 */
#include "reader/compute/series_subtrees.h"

#include <stdlib.h>

#include "common/util.h"
#include "reader/compute/shares.h"

static void choose(struct exposition *expo)
{
	const struct snapshot *snapshot = expo->snapshot;
	struct claim *claims = xcalloc(snapshot->nr_cgroups, sizeof(*claims));

	/* Slices and the like come before lone units, such as mounts. */
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];

		claims[i] = (struct claim){
			.cost = cgroup->depth <= expo->options->subtree_depth,
			.rank = has_suffix(cgroup->path, ".slice") ||
				!samples_empty(&cgroup->retired),
			/* It takes the samples of those below that are refused. */
			.first = true,
		};
		if (cgroup->parent)
			claims[cgroup_index(snapshot, cgroup->parent)].rank = 1;
	}
	expo->omitted_subtrees =
		share_out(snapshot, claims, expo->options->max_subtrees);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++)
		if (claims[i].cost)
			*APPEND(expo->subtrees, expo->nr_subtrees) =
				(struct series){
					xstrdup(snapshot->cgroups[i].path),
					snapshot->cgroups[i].row,
				};
	series_sort(expo->subtrees, expo->nr_subtrees);
	free(claims);
}

/*
 * Totals hold old samples too. Those must not pass to an ancestor's series when
 * a subtree loses its own, to the cap or by retiring.
 */
static void book(struct exposition *expo, const struct snapshot *source,
		 bool all_new)
{
	const uint64_t depth = expo->options->subtree_depth;
	struct series **takers = xcalloc(source->nr_cgroups, sizeof(void *));

	for (size_t i = 0; i < source->nr_cgroups; i++) {
		const struct cgroup *cgroup = &source->cgroups[i];

		if (cgroup->depth <= depth)
			takers[i] = series_find(expo->subtrees,
						expo->nr_subtrees,
						cgroup->path);
		if (!takers[i] && cgroup->parent &&
		    (all_new || cgroup->depth > depth))
			takers[i] =
				takers[cgroup_index(source, cgroup->parent)];
		if (!takers[i])
			continue;
		tally_add(&takers[i]->tally, &cgroup->own);
		if (all_new || cgroup->depth >= depth)
			tally_add(&takers[i]->tally, &cgroup->retired);
	}
	if (takers[0])
		tally_add(&takers[0]->tally, &source->overflow);
	free(takers);
}

static void carry_on(struct exposition *expo, const struct exposition *last,
		     const struct snapshot *window)
{
	const size_t nr_chosen = expo->nr_subtrees;

	for (size_t i = 0; i < nr_chosen; i++) {
		struct series *series = &expo->subtrees[i];
		const struct series *was = series_find(
			last->subtrees, last->nr_subtrees, series->path);

		series->fresh = !was;
		if (was)
			series->tally = was->tally;
	}
	if (window)
		book(expo, window, true);

	/* One that has only shown zero stays until it has shown what it holds. */
	for (size_t i = 0; i < last->nr_subtrees; i++) {
		const struct series *was = &last->subtrees[i];

		if (was->fresh &&
		    !series_find(expo->subtrees, nr_chosen, was->path))
			*APPEND(expo->subtrees, expo->nr_subtrees) =
				(struct series){ xstrdup(was->path), was->row,
						 was->tally };
	}
	series_sort(expo->subtrees, expo->nr_subtrees);
}

void build_subtree_series(struct exposition *expo, struct exposition *last,
			  const struct snapshot *window)
{
	choose(expo);
	if (last)
		carry_on(expo, last, window);
	else
		book(expo, expo->snapshot, false);
}
