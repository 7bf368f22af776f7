/* SPDX-License-Identifier: GPL-2.0 */
/* How the lock waits of two recordings differ. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_CHANGES_H
#define LOCKSTAT_TRACER_ANALYSIS_CHANGES_H

#include "tracer/analysis/lock_report.h"

/* A function's lock waits in two recordings. */
struct change {
	const char *name;
	const struct wait_sum *waits[2];
	/* Seconds of waiting for each second of the recording. */
	double rates[2], errors[2];
};

/* The largest change first. The caller frees the array. */
struct change *lock_reports_compare(const struct lock_report reports[2],
				    struct recording *const recordings[2],
				    size_t *nr);

#endif
