/* SPDX-License-Identifier: GPL-2.0 */
/* Who held each lock while others slept on it, as their wakeups reveal. */
#ifndef LOCKSTAT_TRACER_CAUSES_HOLDS_H
#define LOCKSTAT_TRACER_CAUSES_HOLDS_H

#include "tracer/causes/activity.h"

/* It ends as its holder wakes a waiter. */
struct hold {
	const struct thread_history *holder, *waiter;
	const struct absence *wait;
	/* The hold that came before, or NULL. */
	const struct hold *previous;
	/* Since when some thread had slept for the lock without a break. */
	uint64_t wanted_ns;
	/* The earliest moment at which the holder is known to have had it. */
	uint64_t start_ns;
	/* The lock's number. Those that only a row tells apart are one. */
	uint32_t instance;
	/* The start is the end of the holder's own wait for it. */
	bool was_handed;
};

struct holds {
	/* By instance, and then in order of time. */
	struct hold *list;
	size_t nr, nr_instances;
};

void holds_find(struct holds *holds, const struct traced_threads *traced);

static inline uint64_t hold_end_ns(const struct hold *hold)
{
	return hold->wait->runnable_ns;
}

/* Adds to @holders a struct activities for each struct lock * that had a hold. */
void holders_describe(struct map *holders, const struct traced_threads *traced);
void holders_free(struct map *holders);

#endif
