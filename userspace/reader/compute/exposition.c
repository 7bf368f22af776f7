// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/exposition.h"

#include <stdlib.h>

#include "common/util.h"
#include "reader/compute/series_cgroups.h"
#include "reader/compute/series_pasts.h"
#include "reader/compute/series_subtrees.h"
#include "reader/compute/shares.h"
#include "reader/compute/subtract.h"

static void choose_folded(struct exposition *expo)
{
	const struct snapshot *snapshot = expo->snapshot;
	const struct cgroup *cgroups = snapshot->cgroups;
	struct claim *claims = xcalloc(snapshot->nr_cgroups, sizeof(*claims));

	for (size_t i = 0; i < snapshot->nr_cgroups; i++)
		claims[i] = (struct claim){ !!cgroups[i].folded,
					    cgroups[i].folded };
	share_out(snapshot, claims, MAX_FOLDED_ROWS);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		if (claims[i].cost)
			expo->folded[expo->nr_folded++] = &cgroups[i];
		else
			expo->omitted_folded = add_saturating(
				expo->omitted_folded, cgroups[i].folded);
	}
	free(claims);
}

static void build(struct exposition *expo, const struct snapshot *totals,
		  struct exposition *last, const struct snapshot *window)
{
	*expo = (struct exposition){ expo->options, totals };
	/* A reloaded module numbers its rows anew, and all its counters restart. */
	if (last && (!window || window->is_window))
		keep_pasts(expo, last);
	choose_folded(expo);
	build_cgroup_series(expo, last, window);
	build_subtree_series(expo, last, window);
}

void exposition_once(struct exposition *expo, const struct snapshot *totals)
{
	build(expo, totals, NULL, NULL);
}

void exposition_advance(struct exposition *expo, const struct snapshot *earlier,
			const struct snapshot *totals)
{
	struct snapshot difference = { 0 };
	const struct snapshot *window = NULL;
	struct exposition last = *expo;

	/* All that a reloaded module holds is new. */
	if (earlier && !streq(earlier->instance, totals->instance))
		window = totals;
	else if (earlier && !snapshot_subtract(&difference, earlier, totals))
		window = &difference;
	build(expo, totals, &last, window);
	exposition_free(&last);
	snapshot_free(&difference);
}

static void free_series(struct series *series, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		for (size_t j = 0; j < series[i].blame.nr_named; j++)
			free(series[i].blame.named[j].path);
		free(series[i].blame.named);
		free(series[i].path);
	}
	free(series);
}

void exposition_free(struct exposition *expo)
{
	free_series(expo->cgroups, expo->nr_cgroups);
	free_series(expo->pasts, expo->nr_pasts);
	free_series(expo->subtrees, expo->nr_subtrees);
	*expo = (struct exposition){ expo->options };
}
