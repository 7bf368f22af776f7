/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_EVENTS_H
#define _LOCKSTAT_EVENTS_H

#include "threads.h"

/* For probes, while lockstat_anyone_listens(). */
void lockstat_note_waker(struct lockstat_thread *t, struct task_struct *p, u64 woken_at);

/* These need interrupts off as well. */
void lockstat_report_wait(const struct lockstat_thread *t,
			  struct task_struct *p,
			  const struct lockstat_slot *slot, u64 now);
void lockstat_report_contention(const struct lockstat_thread *t,
				const struct lockstat_slot *slot, bool spun,
				u64 now);
void lockstat_report_running(struct lockstat_listener *listener);

bool lockstat_describe_waiter(struct lockstat_event *event, struct pt_regs *regs,
			      struct task_struct *p);

#endif /* _LOCKSTAT_EVENTS_H */
