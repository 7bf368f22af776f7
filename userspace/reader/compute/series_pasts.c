// SPDX-License-Identifier: GPL-2.0
/*
 * A live cgroup may lose its row, and get a new one that counts from zero. A
 * running export keeps what its series last showed, and carries on from there.
 *
 * Forgetting is safe while the path has no row: the series then starts again
 * with new samples only, which Prometheus takes for a restart. Once a row has
 * been added to a past, that past must last as long as the row.
 */
#include "reader/compute/series_pasts.h"

#include "common/units.h"
#include "common/util.h"

/* Longer than the usual ranges of rate(). */
#define PAST_LIFETIME_NS (3600 * NSEC_PER_SEC)

/* Takes over what @series owns. @row is its path's row now, or 0. */
static struct series *keep(struct exposition *expo, struct series *series,
			   uint64_t row)
{
	struct series *past = APPEND(expo->pasts, expo->nr_pasts);

	*past = *series;
	past->path = xstrdup(series->path);
	past->row = row;
	past->cgroup = NULL;
	series->blame = (struct blame_series){ 0 };
	return past;
}

static uint64_t row_now(const struct exposition *expo, const char *path)
{
	const struct cgroup *cgroup = snapshot_find_path(expo->snapshot, path);

	return cgroup ? cgroup->row : 0;
}

void keep_pasts(struct exposition *expo, struct exposition *last)
{
	const uint64_t now = expo->snapshot->monotonic_ns;
	uint64_t nr_rowless = 0;

	for (size_t i = 0; i < last->nr_cgroups; i++) {
		struct series *series = &last->cgroups[i];
		const uint64_t row = row_now(expo, series->path);

		if (row == series->row || series->cgroup->removed)
			continue;
		keep(expo, series, row)->ended_ns = now;
		nr_rowless += !row;
	}
	for (size_t i = 0; i < last->nr_pasts; i++) {
		struct series *past = &last->pasts[i];
		const uint64_t row = row_now(expo, past->path);

		if (past->row ?
			    past->row != row :
			    !row && (now - past->ended_ns > PAST_LIFETIME_NS ||
				     nr_rowless++ >=
					     expo->options->max_cgroups))
			continue;
		keep(expo, past, row);
	}
	series_sort(expo->pasts, expo->nr_pasts);
}
