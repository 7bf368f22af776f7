/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's worst single waits. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_SLOWEST_H
#define LOCKSTAT_TRACER_ANALYSIS_SLOWEST_H

#include "tracer/recording/reader.h"

struct slow_wait {
	uint64_t rank_ns, sequence;
	struct wait wait;
	/* As wait_label() and wait_delay_ns(), but known by the futex word too. */
	const char *label;
	uint64_t delay_ns;
};

/*
 * At most @top waits, worst first: by wait_delay_ns(), or with @all by their
 * whole length. The caller frees the array.
 */
struct slow_wait *slowest_waits(struct recording *recording, size_t top,
				bool all, size_t *nr);

#endif
