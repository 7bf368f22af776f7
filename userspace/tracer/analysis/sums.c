// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/sums.h"

#include <math.h>

#include "tracer/analysis/weights.h"

/* A histogram counts in whole numbers, and a weight may be 1.5. */
#define ONE_WAIT 1024

void sum_add_length(struct wait_sum *sum, uint64_t ns, double weight)
{
	const uint32_t bucket = lockstat_bucket(ns);
	uint64_t count = round_u64(weight * ONE_WAIT);

	hist_add(&sum->lengths, &(struct hist){ count, weigh_ns(ns, weight),
						bucket, bucket + 1, &count });
	sum->count += weight;
	sum->variance += weight_variance(ns, weight);
	sum->nr_samples++;
	sum->estimated |= weight != 1;
}

void sum_add(struct wait_sum *sum, const struct wait *wait, double weight)
{
	if (!wait_is_unfinished(wait)) {
		sum_add_length(sum, less_cue(wait_ns(wait), wait, weight),
			       weight);
		return;
	}
	sum->nr_unfinished++;
	sum->unfinished_ns = add_saturating(sum->unfinished_ns, wait_ns(wait));
}

void sum_free(struct wait_sum *sum)
{
	hist_free(&sum->lengths);
}

uint64_t sum_count(const struct wait_sum *sum)
{
	return add_saturating(round_u64(sum->count), sum->nr_unfinished);
}

uint64_t sum_ns(const struct wait_sum *sum)
{
	return add_saturating(sum->lengths.sum_ns, sum->unfinished_ns);
}

uint64_t sum_error_ns(const struct wait_sum *sum)
{
	return round_u64(sqrt(sum->variance));
}

uint64_t sum_overflow_count(const struct wait_sum *sum)
{
	return round_u64(
		ratio(hist_bucket(&sum->lengths, LOCKSTAT_OVERFLOW_BUCKET),
		      ONE_WAIT));
}

struct estimate sum_percentile(const struct wait_sum *sum,
			       unsigned int permille)
{
	const struct hist samples = { .count = sum->nr_samples };
	struct estimate estimate = hist_percentile(&sum->lengths, permille);

	/* A weight makes a sample count for more, but no more telling. */
	estimate.few_samples = hist_percentile(&samples, permille).few_samples;
	return estimate;
}
