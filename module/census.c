// SPDX-License-Identifier: GPL-2.0
/*
 * Waits still under way. A starved or deadlocked thread books nothing, so each
 * snapshot walks the threads and counts them, at no cost to the probes.
 *
 * The probes go on changing what we read. Each read is ordered so that a thread
 * caught in between is missed, or looks younger, but never older.
 */
#include "census.h"

#include "rows.h"
#include "tasks.h"
#include "threads.h"
#include "waits.h"

/* A row whose census has another number has no waiters. */
static u64 census_number = 1;

static void count_waiter(const struct task_struct *p,
			 enum lockstat_waiting kind, u64 since, u64 now)
{
	struct cgroup *cgrp = lockstat_task_cgroup(p);
	const struct lockstat_slot *slot = lockstat_slot_lookup(cgrp);
	struct lockstat_census *census;

	/* It has arrived since the scan, or the scan ran out of slots. */
	if (!slot && lockstat_css_is_online(&cgrp->self))
		slot = lockstat_slots;
	if (!slot)
		return;

	census = &rcu_dereference_sched(slot->totals)->census;
	if (census->number != census_number)
		*census = (struct lockstat_census){ .number = census_number };

	census->threads[kind]++;
	if (now > since)
		census->oldest_ns[kind] = max(census->oldest_ns[kind], now - since);
}

/* With room for every thread, one that we have not met has not run since load. */
static u64 unseen_since(const struct task_struct *p, u64 now)
{
	if (lockstat_threads_overflowed())
		return now;
	return max(lockstat_started_at, p->start_time);
}

static bool sleeps_on_lock_unseen(struct task_struct *p)
{
	struct lockstat_lesson unused;
	unsigned long flags;
	unsigned int state;
	bool on_lock;

	if (p->flags & PF_KTHREAD)
		return false;

	/* The lock keeps it asleep, and so its stack in place. */
	raw_spin_lock_irqsave(&p->pi_lock, flags);
	state = lockstat_task_state(p);
	on_lock = state & TASK_INTERRUPTIBLE && !lockstat_task_is_runnable(p) &&
		  !lockstat_task_on_cpu(p) && !lockstat_thread_find(p) &&
		  lockstat_futex_sleep(p, state, &unused) == LOCKSTAT_FUTEX_LOCK;
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);
	return on_lock;
}

static void count_thread(struct task_struct *p, void *began_at)
{
	const u64 now = *(const u64 *)began_at;
	const bool runnable = lockstat_task_is_runnable(p);
	const struct lockstat_thread *t;
	enum lockstat_state state;
	u64 woken_at, out_at;

	if (lockstat_task_on_cpu(p))
		return;

	/* The probes have run by the time that those flags change. */
	smp_rmb();
	t = lockstat_thread_find(p);
	/* Pairs with the release at switch-out. */
	state = t ? smp_load_acquire(&t->state) : LOCKSTAT_UNSEEN;

	if (state == LOCKSTAT_UNSEEN) {
		/* It may have lost its entry by dying since we looked. */
		smp_rmb();
		if (runnable && lockstat_task_is_runnable(p))
			count_waiter(p, LOCKSTAT_WAITING_RUNNABLE,
				     unseen_since(p, now), now);
		else if (sleeps_on_lock_unseen(p))
			count_waiter(p, LOCKSTAT_WAITING_LOCK,
				     unseen_since(p, now), now);
		return;
	}

	woken_at = READ_ONCE(t->woken_at);
	out_at = READ_ONCE(t->out_at);
	if (state == LOCKSTAT_PREEMPTED)
		count_waiter(p, LOCKSTAT_WAITING_RUNNABLE, out_at, now);
	else if (state != LOCKSTAT_SLEEPING)
		return;
	else if (runnable && woken_at)
		count_waiter(p, LOCKSTAT_WAITING_RUNNABLE, max(woken_at, out_at), now);
	else if (!runnable && READ_ONCE(t->futex) == LOCKSTAT_FUTEX_LOCK)
		count_waiter(p, LOCKSTAT_WAITING_LOCK, out_at, now);
}

void lockstat_census_take(void)
{
	u64 now = ktime_get_ns();

	lockdep_assert_held(&lockstat_rows_lock);

	census_number++;
	lockstat_tasks_visit(count_thread, &now);
}

/* Returns NULL if the latest census found no waiter for @totals. */
const struct lockstat_census *
lockstat_census_of(const struct lockstat_totals *totals)
{
	lockdep_assert_held(&lockstat_rows_lock);

	return totals->census.number == census_number ? &totals->census : NULL;
}
