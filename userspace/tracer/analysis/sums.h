/* SPDX-License-Identifier: GPL-2.0 */
/* The count, the total and the percentiles of waits that have weights. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_SUMS_H
#define LOCKSTAT_TRACER_ANALYSIS_SUMS_H

#include "common/snapshot/hist.h"
#include "tracer/recording/model.h"

/* Start with all zeroes. */
struct wait_sum {
	/* Of the finished waits. Its counts are in fractions of a wait. */
	struct hist lengths;
	double count, variance;
	/* How many of the finished waits are in the recording. */
	uint64_t nr_samples;
	uint64_t nr_unfinished, unfinished_ns;
	bool estimated;
};

/* @weight is at least 1. */
void sum_add_length(struct wait_sum *sum, uint64_t ns, double weight);
/* The length of a wait under way is not known, so it is in no percentile. */
void sum_add(struct wait_sum *sum, const struct wait *wait, double weight);
void sum_free(struct wait_sum *sum);

/* These two include the waits under way. */
uint64_t sum_count(const struct wait_sum *sum);
uint64_t sum_ns(const struct wait_sum *sum);
/* An upper estimate of the standard error of sum_ns(). */
uint64_t sum_error_ns(const struct wait_sum *sum);
uint64_t sum_overflow_count(const struct wait_sum *sum);
struct estimate sum_percentile(const struct wait_sum *sum,
			       unsigned int permille);

/* Nothing tells how far off an estimate is that has no sample. */
static inline bool sum_has_error(const struct wait_sum *sum)
{
	return sum->nr_samples || !sum->estimated;
}

#endif
