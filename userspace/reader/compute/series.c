// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/series.h"

#include <stdlib.h>

#include "common/util.h"

void tally_add(struct tally *tally, const struct samples *samples)
{
	for (size_t m = 0; m < LOCKSTAT_NR_METRICS; m++) {
		const struct hist *hist = &samples->hists[m];
		struct coarse_hist *coarse = &tally->hists[m];
		uint64_t below = 0;
		uint32_t first = 0;

		coarse->count = add_saturating(coarse->count, hist->count);
		coarse->sum_ns = add_saturating(coarse->sum_ns, hist->sum_ns);
		for (size_t i = 0; hist->count && i < NR_EDGES; i++) {
			const uint32_t end = lockstat_bucket(
				UINT64_C(1) << (FIRST_EDGE + i));

			below += hist_count_between(hist, first, end);
			first = end;
			coarse->below[i] =
				add_saturating(coarse->below[i], below);
		}
	}
	for (size_t i = 0; i < NR_CONVOY_CAUSES; i++)
		tally->convoy_ns[i] = add_saturating(tally->convoy_ns[i],
						     samples->convoy_ns[i]);
}

static int has_path(const void *path, const void *series)
{
	return strcmp(path, ((const struct series *)series)->path);
}

static int by_path(const void *left, const void *right)
{
	return has_path(((const struct series *)left)->path, right);
}

void series_sort(struct series *series, size_t nr)
{
	if (nr)
		qsort(series, nr, sizeof(*series), by_path);
}

struct series *series_find(struct series *series, size_t nr, const char *path)
{
	return nr ? bsearch(path, series, nr, sizeof(*series), has_path) : NULL;
}
