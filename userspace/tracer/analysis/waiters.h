/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that were still waiting for a lock when the recording ended. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_WAITERS_H
#define LOCKSTAT_TRACER_ANALYSIS_WAITERS_H

#include "common/clock.h"
#include "tracer/map.h"
#include "tracer/recording/model.h"

/* Threads are looked at one by one, so a younger cycle may never have existed. */
#define DEADLOCK_MIN_NS (100 * NSEC_PER_MSEC)

struct waiter {
	/* From the thread's first try, so that its length is its age. */
	struct wait wait;
	const struct lock *lock;
	/* These may be NULL. */
	const struct symbol *site;
	const struct waiter *holder;
};

/* Following the holders from @first leads back to it. */
struct deadlock {
	const struct waiter *first;
	size_t nr_threads;
};

/* Start with all zeroes. Both lists end up oldest first. */
struct waiters {
	struct waiter *threads;
	struct deadlock *deadlocks;
	size_t nr, nr_deadlocks;
	/* Of struct retries, by thread. */
	struct map retries;
};

/*
 * Takes each wait for a lock, in order. Returns the waiter if it is under way, which
 * is good until the next call. Nothing is known from before @start_ns.
 */
struct waiter *waiters_add(struct waiters *waiters, const struct wait *wait,
			   const struct lock *lock, uint64_t start_ns);
void waiters_finish(struct waiters *waiters);
void waiters_free(struct waiters *waiters);

/* No thread ended it. Some locks' waiters then look again, and go back to sleep. */
static inline bool wait_timed_out(const struct wait *wait)
{
	return !wait_is_unfinished(wait) && !wait->waker.tid &&
	       !(wait->flags & LOCKSTAT_EVENT_HANDOFF) &&
	       !wait_is_kernel_lock(wait);
}

/* Otherwise it has been woken, and lacks only a CPU. */
static inline bool waiter_is_asleep(const struct waiter *waiter)
{
	return waiter->wait.runnable_ns == waiter->wait.end_ns;
}

#endif
