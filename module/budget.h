/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_BUDGET_H
#define _LOCKSTAT_BUDGET_H

#include "threads.h"

/**
 * struct lockstat_rt_budget - One CPU's, under its run queue's lock
 * @spent: When it last ran out. That has no end until we have seen one.
 * @stopped: The thread that had to leave then. Entries are never freed.
 */
struct lockstat_rt_budget {
	struct lockstat_span spent;
	const struct lockstat_thread *stopped;
};

DECLARE_PER_CPU(struct lockstat_rt_budget, lockstat_rt_budget);

/* Deadline threads too, and those that have inherited such a priority. */
static __always_inline bool lockstat_task_is_realtime(const struct task_struct *p)
{
	return p->prio < MAX_RT_PRIO;
}

static __always_inline bool lockstat_task_is_deadline(const struct task_struct *p)
{
	return p->prio < 0;
}

/* A deadline thread that has done its period's work. It stays on its run queue. */
static inline bool lockstat_task_awaits_period(const struct task_struct *p)
{
	return lockstat_task_is_deadline(p) && p->dl.dl_yielded;
}

/* False for nearly every wait that no budget held, and for no other. */
static __always_inline bool lockstat_budget_may_hold(const struct task_struct *p, u64 start)
{
	return lockstat_task_is_deadline(p) || __this_cpu_read(lockstat_rt_budget.spent.to) > start;
}

/* These are for a switch on this CPU. */
bool lockstat_budget_leave(struct lockstat_thread *t, const struct task_struct *p,
			   const struct task_struct *next, u64 now);
u64 lockstat_budget_held_ns(const struct lockstat_thread *t, const struct task_struct *p,
			    u64 start, u64 now);
bool lockstat_budget_book(struct lockstat_thread *t, const struct task_struct *p, u32 victim,
			  u64 start, u64 now);

#endif /* _LOCKSTAT_BUDGET_H */
