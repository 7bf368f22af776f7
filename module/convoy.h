/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CONVOY_H
#define _LOCKSTAT_CONVOY_H

#include "throttle.h"

/* Shorter waits are an ordinary wakeup's cost, and not worth remembering. */
#define LOCKSTAT_STALL_MIN_NS (200 * NSEC_PER_USEC)
#define LOCKSTAT_STALLS 3

/* One run-queue wait, or several with the gaps between them. See UNIT_SHIFT. */
struct lockstat_stall {
	struct lockstat_span span;
	u32 throttled;
	u32 preempted;
};

/**
 * struct lockstat_stalls - The latest stalls of a thread and of those ahead
 * @list: Oldest first
 * @nr: How many there are
 * @nr_mergeable: How many of the latest came since the thread released a lock
 * @nr_sealed: 1 if the oldest began before the sleep that it was passed to, else 0
 */
struct lockstat_stalls {
	struct lockstat_stall list[LOCKSTAT_STALLS];
	u8 nr;
	u8 nr_mergeable;
	u8 nr_sealed;
};

struct lockstat_convoy {
	u64 throttled;
	u64 preempted;
};

struct lockstat_thread;

void lockstat_convoy_note_stall(struct lockstat_thread *t, u64 from, u64 to,
				u64 throttled);
void lockstat_convoy_pass(struct lockstat_thread *waker,
			  struct lockstat_thread *wakee);
struct lockstat_convoy lockstat_convoy_measure(const struct lockstat_thread *t);
void lockstat_convoy_book(const struct lockstat_thread *t, u32 victim);

#endif /* _LOCKSTAT_CONVOY_H */
