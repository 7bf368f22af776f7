/* SPDX-License-Identifier: GPL-2.0 */
/* Trying something costly again, less and less often. */
#ifndef LOCKSTAT_TRACER_UNWIND_BACKOFF_H
#define LOCKSTAT_TRACER_UNWIND_BACKOFF_H

#include "common/units.h"
#include "common/util.h"

#define BACKOFF_LEAST_NS (NSEC_PER_SEC / 100)
#define BACKOFF_MOST_NS (30 * NSEC_PER_SEC)

/* All zeroes allow a try at once. */
struct backoff {
	uint64_t last_ns, pause_ns;
};

/* Whether to try at @time_ns. If so, that counts as a try. */
static inline bool backoff_allows(struct backoff *backoff, uint64_t time_ns)
{
	if (time_ns < backoff->last_ns + backoff->pause_ns)
		return false;
	backoff->last_ns = time_ns;
	backoff->pause_ns = min_u64(2 * backoff->pause_ns ?: BACKOFF_LEAST_NS,
				    BACKOFF_MOST_NS);
	return true;
}

#endif
