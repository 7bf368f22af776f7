// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/hist.h"

#include <stdlib.h>

#include "common/util.h"

const struct percentile percentiles[NR_PERCENTILES] = {
	{ "p50", "p50_ns", 500 },
	{ "p99", "p99_ns", 990 },
	{ "p99.9", "p999_ns", 999 },
	{ "max", "max_ns", 1000 },
};

uint64_t hist_count_between(const struct hist *hist, uint32_t first,
			    uint32_t end)
{
	uint64_t count = 0;

	end = min_u64(end, hist->end);
	for (uint32_t i = max_u64(first, hist->first); i < end; i++)
		count = add_saturating(count, hist->counts[i - hist->first]);
	return count;
}

uint64_t hist_octave(const struct hist *hist, uint32_t octave)
{
	return hist_count_between(hist, octave * LOCKSTAT_OCTAVE_BUCKETS,
				  (octave + 1) * LOCKSTAT_OCTAVE_BUCKETS);
}

static void widen(struct hist *hist, uint32_t first, uint32_t end)
{
	uint64_t *counts;

	if (hist->counts) {
		if (first >= hist->first && end <= hist->end)
			return;
		first = min_u64(first, hist->first);
		end = max_u64(end, hist->end);
	}
	counts = xcalloc(end - first, sizeof(*counts));
	if (hist->counts)
		memcpy(counts + (hist->first - first), hist->counts,
		       (hist->end - hist->first) * sizeof(*counts));
	free(hist->counts);
	hist->counts = counts;
	hist->first = first;
	hist->end = end;
}

void hist_add(struct hist *hist, const struct hist *other)
{
	const bool was_empty = !hist->count;

	hist->sum_ns = add_saturating(hist->sum_ns, other->sum_ns);
	if (!other->count)
		return;
	hist->count = add_saturating(hist->count, other->count);
	widen(hist, other->first, other->end);
	if (was_empty) {
		memcpy(hist->counts + (other->first - hist->first),
		       other->counts,
		       (other->end - other->first) * sizeof(*other->counts));
		return;
	}
	for (uint32_t i = other->first; i < other->end; i++) {
		uint64_t *count = &hist->counts[i - hist->first];

		*count =
			add_saturating(*count, other->counts[i - other->first]);
	}
}

bool hist_subtract(struct hist *hist, const struct hist *earlier)
{
	if (hist->count < earlier->count || hist->sum_ns < earlier->sum_ns)
		return false;
	for (uint32_t i = earlier->first; i < earlier->end; i++) {
		const uint64_t count = hist_bucket(earlier, i);

		if (count > hist_bucket(hist, i))
			return false;
		if (count)
			hist->counts[i - hist->first] -= count;
	}
	hist->count -= earlier->count;
	hist->sum_ns -= earlier->sum_ns;
	return true;
}

struct estimate hist_percentile(const struct hist *hist, unsigned int permille)
{
	/* Rounded up, and split so that no product overflows. */
	const uint64_t rank = hist->count / 1000 * permille +
			      (hist->count % 1000 * permille + 999) / 1000;
	struct estimate estimate = { 0 };
	uint32_t bucket = hist->first;
	uint64_t seen = 0;

	if (!hist->count)
		return estimate;
	for (; bucket + 1 < hist->end; bucket++) {
		seen = add_saturating(seen, hist_bucket(hist, bucket));
		if (seen && seen >= rank)
			break;
	}
	estimate.few_samples = permille < 1000 && rank == hist->count;
	estimate.overflow = bucket == LOCKSTAT_OVERFLOW_BUCKET;
	estimate.ns = lockstat_bucket_floor(bucket);
	if (!estimate.overflow)
		estimate.ns =
			(estimate.ns + lockstat_bucket_floor(bucket + 1)) / 2;
	return estimate;
}

void hist_free(struct hist *hist)
{
	free(hist->counts);
	*hist = (struct hist){ 0 };
}
