/* SPDX-License-Identifier: GPL-2.0 */
/* Utilization, saturation and errors of what a subtree uses. */
#ifndef LOCKSTAT_READER_COMPUTE_RESOURCES_H
#define LOCKSTAT_READER_COMPUTE_RESOURCES_H

#include "reader/compute/diagnosis.h"

/* Of the time, in which some of its threads stalled, and in which all did. */
struct pressure {
	double some, full;
};

/* A double is NAN where it is not known. A utilization of 1 is all. */
struct resources {
	double cpu_utilization, queued_threads, cpu_stalled;

	/* No quota applies, as far as can be told. */
	bool unlimited;
	double quota_cpus, quota_utilization, nr_periods, nr_throttled;
	double throttled_threads;

	double lock_waits_a_second, convoy_share;

	/* The limit is 0 if there is none. */
	uint64_t memory_limit;
	double memory_utilization, limit_hits, oom_kills;
	struct pressure memory;

	double io_operations_a_second, io_bytes_a_second;
	struct pressure io;
};

struct resources resources_of(const struct diagnosis *d);

#endif
