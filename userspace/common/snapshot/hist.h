/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms and their percentiles. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_HIST_H
#define LOCKSTAT_COMMON_SNAPSHOT_HIST_H

#include <stdbool.h>
#include <stdint.h>

#include "uapi/lockstat.h"

/*
 * @counts covers only the buckets from @first to just before @end. @sum_ns may
 * be a few samples ahead of @count, since a snapshot is not instantaneous.
 */
struct hist {
	uint64_t count, sum_ns;
	uint32_t first, end;
	uint64_t *counts;
};

/* A percentile, or the highest bucket. */
struct estimate {
	/* The bucket's midpoint, or the floor of the overflow bucket. */
	uint64_t ns;
	bool overflow;
	/* Too few samples for even one to be expected beyond it. */
	bool few_samples;
};

struct percentile {
	const char *name, *key;
	unsigned int permille;
};

/* p50, p99, p99.9 and max */
#define NR_PERCENTILES 4
extern const struct percentile percentiles[NR_PERCENTILES];

static inline uint64_t hist_bucket(const struct hist *hist, uint32_t bucket)
{
	return bucket >= hist->first && bucket < hist->end ?
		       hist->counts[bucket - hist->first] :
		       0;
}

/* The samples in the buckets from @first to just before @end. */
uint64_t hist_count_between(const struct hist *hist, uint32_t first,
			    uint32_t end);
/* The samples in one doubling; the first has all below a microsecond. */
uint64_t hist_octave(const struct hist *hist, uint32_t octave);
void hist_add(struct hist *hist, const struct hist *other);
/* False if @earlier holds something that @hist does not. */
bool hist_subtract(struct hist *hist, const struct hist *earlier);
/* By nearest rank; 1000 gives the highest bucket. All zero if @hist is empty. */
struct estimate hist_percentile(const struct hist *hist, unsigned int permille);
void hist_free(struct hist *hist);

#endif
