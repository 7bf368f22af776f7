/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_ONGOING_H
#define _LOCKSTAT_ONGOING_H

#include "totals.h"

/**
 * struct lockstat_ongoing - A wait that is under way
 * @began_at: When its thread left the CPU; if not @seen, that was no later
 * @runnable_at: Since when it has waited for one, or 0 if it is asleep
 * @slept: The wait began with a sleep
 * @seen: The probes saw it begin
 * @futex: The enum lockstat_futex of that sleep
 */
struct lockstat_ongoing {
	u64 began_at;
	u64 runnable_at;
	bool slept;
	bool seen;
	u8 futex;
};

/* Needs preemption off. Returns false if @p is not waiting. */
bool lockstat_ongoing_find(struct task_struct *p, u64 now, struct lockstat_ongoing *wait);
/* Needs an RCU section too. Settles the class of that wait, by more than a probe may see. */
void lockstat_ongoing_classify(struct task_struct *p, u64 now, struct lockstat_ongoing *wait);

/* These need lockstat_rows_lock. */
void lockstat_ongoing_count(void);
unsigned int lockstat_nr_core_scheduled(void);
const struct lockstat_thread_counts *
lockstat_thread_counts_of(const struct lockstat_totals *totals);

#endif /* _LOCKSTAT_ONGOING_H */
