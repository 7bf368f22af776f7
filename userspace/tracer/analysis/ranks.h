/* SPDX-License-Identifier: GPL-2.0 */
/* Exact percentiles of values that are all in memory. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_RANKS_H
#define LOCKSTAT_TRACER_ANALYSIS_RANKS_H

#include <stddef.h>
#include <stdint.h>

/* These reorder @values, and take linear time. @nr is not 0. */

/* The least value that at least @percent of them do not exceed. */
uint64_t percentile_of(uint64_t *values, size_t nr, unsigned int percent);
/* The mean of the nr_worst() largest. */
double mean_of_worst(uint64_t *values, size_t nr);

/* Start with all zeroes. */
struct readings {
	uint64_t *values;
	size_t nr;
};

void readings_add(struct readings *readings, uint64_t value);
/* Frees them, and returns their percentile; 0 if there were none. */
uint64_t readings_finish(struct readings *readings, unsigned int percent);

/* The worst 1%, rounded up. */
static inline size_t nr_worst(size_t nr)
{
	return (nr + 99) / 100;
}

#endif
