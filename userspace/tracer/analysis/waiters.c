// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/waiters.h"

#include <stdlib.h>

/* A thread that runs for longer than this between two tries has done other work. */
#define MOST_BETWEEN_TRIES_NS NSEC_PER_MSEC

/* A thread's latest run of waits for one lock, each of which timed out. */
struct retries {
	const struct lock *lock;
	uint64_t start_ns, end_ns;
};

struct waiter *waiters_add(struct waiters *waiters, const struct wait *wait,
			   const struct lock *lock, uint64_t start_ns)
{
	struct retries *retries = MAP_FIND(&waiters->retries, wait->thread.tid);
	const bool again = retries && retries->lock == lock &&
			   wait->start_ns - retries->end_ns <
				   MOST_BETWEEN_TRIES_NS;
	const uint64_t since = again ? retries->start_ns : wait->start_ns;
	struct waiter *waiter;

	if (wait_timed_out(wait))
		*MAP_GET(&waiters->retries, wait->thread.tid, struct retries) =
			(struct retries){ lock, since, wait->end_ns };
	else if (retries)
		retries->lock = NULL;
	if (!wait_is_unfinished(wait))
		return NULL;

	waiter = APPEND(waiters->threads, waiters->nr);
	*waiter = (struct waiter){ *wait, lock };
	waiter->wait.start_ns = since;
	if (again && since < start_ns)
		waiter->wait.flags |= LOCKSTAT_EVENT_NO_START;
	return waiter;
}

static int compare_waiters(const void *a, const void *b)
{
	const struct wait *x = &((const struct waiter *)a)->wait;
	const struct wait *y = &((const struct waiter *)b)->wait;

	return compare_u64(wait_ns(y), wait_ns(x)) ?:
		       compare_u64(x->thread.tid, y->thread.tid);
}

static void find_holders(struct waiters *waiters)
{
	struct map by_tid = { 0 };

	for (size_t i = waiters->nr; i--;)
		*MAP_GET(&by_tid, waiters->threads[i].wait.thread.tid, size_t) =
			i;
	for (size_t i = 0; i < waiters->nr; i++) {
		struct waiter *waiter = &waiters->threads[i];
		const size_t *holder =
			MAP_FIND(&by_tid, waiter->wait.holder_tid);

		if (holder && waiter->wait.holder_tid)
			waiter->holder = &waiters->threads[*holder];
	}
	map_free(&by_tid, NULL);
}

static bool is_stuck(const struct waiter *waiter)
{
	return waiter && waiter_is_asleep(waiter) &&
	       wait_ns(&waiter->wait) >= DEADLOCK_MIN_NS;
}

static struct deadlock cycle_through(const struct waiter *start)
{
	struct deadlock deadlock = { start, 1 };

	for (const struct waiter *w = start->holder; w != start;
	     w = w->holder) {
		deadlock.first = w < deadlock.first ? w : deadlock.first;
		deadlock.nr_threads++;
	}
	return deadlock;
}

static int compare_deadlocks(const void *a, const void *b)
{
	const struct deadlock *x = a, *y = b;

	return compare_waiters(x->first, y->first);
}

/* A thread waits for one holder, so a walk that meets itself is in a cycle. */
static void find_deadlocks(struct waiters *waiters)
{
	size_t *walk_of = xcalloc(waiters->nr, sizeof(*walk_of));

	for (size_t walk = 1; walk <= waiters->nr; walk++) {
		const struct waiter *w = &waiters->threads[walk - 1];

		for (; is_stuck(w) && !walk_of[w - waiters->threads];
		     w = w->holder)
			walk_of[w - waiters->threads] = walk;
		if (is_stuck(w) && walk_of[w - waiters->threads] == walk)
			*APPEND(waiters->deadlocks, waiters->nr_deadlocks) =
				cycle_through(w);
	}
	free(walk_of);
	if (waiters->nr_deadlocks)
		qsort(waiters->deadlocks, waiters->nr_deadlocks,
		      sizeof(struct deadlock), compare_deadlocks);
}

void waiters_finish(struct waiters *waiters)
{
	if (!waiters->nr)
		return;
	qsort(waiters->threads, waiters->nr, sizeof(struct waiter),
	      compare_waiters);
	find_holders(waiters);
	find_deadlocks(waiters);
}

void waiters_free(struct waiters *waiters)
{
	free(waiters->threads);
	free(waiters->deadlocks);
	map_free(&waiters->retries, NULL);
}
