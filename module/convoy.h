/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CONVOY_H
#define _LOCKSTAT_CONVOY_H

#include "threads.h"

/* Shorter waits are an ordinary wakeup's cost, and not worth remembering. */
#define LOCKSTAT_STALL_MIN_NS (200 * NSEC_PER_USEC)

struct lockstat_convoy {
	u64 throttled;
	u64 preempted;
};

void lockstat_convoy_note_stall(struct lockstat_thread *t, u64 from, u64 to,
				u64 throttled);
void lockstat_convoy_pass(struct lockstat_thread *waker,
			  struct lockstat_thread *wakee);
struct lockstat_convoy lockstat_convoy_measure(const struct lockstat_thread *t);
void lockstat_convoy_book(const struct lockstat_thread *t, const struct lockstat_slot *slot);

#endif /* _LOCKSTAT_CONVOY_H */
