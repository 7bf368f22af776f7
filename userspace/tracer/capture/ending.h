/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The waits that were under way when a recording ended. Each is a thread's first
 * to be reported after that, whether because it has ended or because we asked.
 */
#ifndef LOCKSTAT_TRACER_CAPTURE_ENDING_H
#define LOCKSTAT_TRACER_CAPTURE_ENDING_H

#include "tracer/map.h"
#include "tracer/recording/model.h"

/* Start with zeroes. */
struct ending {
	/* 0 while the recording goes on. */
	uint64_t end_ns;
	/* A set of tids: those whose first has been reported. */
	struct map done;
	struct wait *waits;
	size_t nr_waits;
};

static inline bool ending_is_done_with(const struct ending *ending,
				       uint32_t tid)
{
	return ending->done.nr && MAP_FIND(&ending->done, tid);
}

/* Is @event, which was reported after the end, one of them? Ask only once. */
bool ending_claims(struct ending *ending, const struct lockstat_event *event);
/* Keeps the part before the end. Its holder is as its own pid namespace has it. */
void ending_add(struct ending *ending, const struct wait *wait);
/* Gives each holder its id on the host, or 0 unless it is among the waiters. */
void ending_link_holders(struct ending *ending);

#endif
