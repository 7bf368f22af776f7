// SPDX-License-Identifier: GPL-2.0
/*
 * Waits still under way. A starved, deadlocked or frozen thread books nothing, so
 * each snapshot walks the threads and counts them, at no cost to the probes.
 *
 * The probes go on changing what we read. Each read is ordered so that a thread
 * caught in between is missed, or looks younger, but never older.
 */
#include "ongoing.h"

#include "budget.h"
#include "hints.h"
#include "now.h"
#include "owner.h"
#include "rows.h"
#include "tasks.h"
#include "threads.h"

/* A row whose counts are from another walk has no threads. */
static u64 latest_walk = 1;
static unsigned int nr_core_scheduled;

static struct lockstat_thread_counts *counts_for(const struct task_struct *p)
{
	struct cgroup *cgrp = lockstat_task_cgroup(p);
	const struct lockstat_slot *slot = lockstat_slot_lookup(cgrp);
	struct lockstat_thread_counts *counts;

	/* It has arrived since the scan, or the scan ran out of slots. */
	if (!slot && lockstat_css_is_online(&cgrp->self))
		slot = lockstat_slots;
	if (!slot)
		return NULL;

	counts = &rcu_dereference_sched(slot->totals)->counts;
	if (counts->walk != latest_walk)
		*counts = (struct lockstat_thread_counts){ .walk = latest_walk };
	return counts;
}

static void count_waiter(struct lockstat_thread_counts *counts, enum lockstat_waiting kind,
			 u64 since, u64 now)
{
	counts->threads[kind]++;
	if (now > since)
		counts->oldest_ns[kind] = max(counts->oldest_ns[kind], now - since);
}

/* With room for every thread, one that we have not met has not run since load. */
static u64 unseen_since(const struct task_struct *p, u64 now)
{
	if (lockstat_threads_overflowed())
		return now;
	return max(lockstat_started_at, p->start_time);
}

/* Under @p's pi_lock, which then keeps it asleep, and so its stack in place. */
static bool is_asleep(const struct task_struct *p, unsigned int state)
{
	return state != TASK_RUNNING && !(state & (TASK_DEAD | TASK_NEW | TASK_WAKING)) &&
	       !lockstat_task_is_runnable(p) && !lockstat_task_on_cpu(p);
}

static bool sleeps_unseen(struct task_struct *p, struct lockstat_ongoing *wait)
{
	struct lockstat_futex_guess unused;
	unsigned long flags;
	unsigned int state;

	if (p->flags & PF_KTHREAD)
		return false;

	raw_spin_lock_irqsave(&p->pi_lock, flags);
	state = lockstat_task_state(p);
	wait->slept = is_asleep(p, state) && !lockstat_thread_find(p);
	if (wait->slept && state & TASK_INTERRUPTIBLE)
		wait->futex = lockstat_futex_sleep(p, state, &unused);
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);
	return wait->slept;
}

bool lockstat_ongoing_find(struct task_struct *p, u64 now, struct lockstat_ongoing *wait)
{
	const bool runnable = lockstat_task_is_runnable(p);
	const struct lockstat_thread *t;
	enum lockstat_state state;
	u64 woken_at, out_at;

	if (lockstat_task_on_cpu(p))
		return false;

	/* The probes have run by the time that those flags change. */
	smp_rmb();
	t = lockstat_thread_find(p);
	/* Pairs with the release at switch-out. */
	state = t ? smp_load_acquire(&t->state) : LOCKSTAT_UNSEEN;

	*wait = (struct lockstat_ongoing){ .began_at = unseen_since(p, now) };
	if (state == LOCKSTAT_UNSEEN) {
		/* It may have lost its entry by dying since we looked. */
		smp_rmb();
		if (!runnable || !lockstat_task_is_runnable(p))
			return sleeps_unseen(p, wait);
		wait->runnable_at = wait->began_at;
		return true;
	}

	woken_at = READ_ONCE(t->woken_at);
	out_at = READ_ONCE(t->out_at);
	wait->seen = out_at;
	if (out_at)
		wait->began_at = out_at;
	if (state == LOCKSTAT_PREEMPTED) {
		wait->runnable_at = out_at;
		return true;
	}
	if (state != LOCKSTAT_SLEEPING || (runnable && !woken_at))
		return false;

	wait->slept = true;
	wait->futex = READ_ONCE(t->futex);
	if (runnable && !lockstat_task_awaits_period(p))
		wait->runnable_at = max(woken_at, out_at);
	return true;
}

/* Whether @p is still in the sleep of @wait. Under its pi_lock, so it stays there. */
static bool sleeps_on(const struct task_struct *p, const struct lockstat_ongoing *wait)
{
	const struct lockstat_thread *t;

	if (!is_asleep(p, lockstat_task_state(p)))
		return false;
	/* The probes have run by the time that those flags change. */
	smp_rmb();
	t = lockstat_thread_find(p);
	return (t ? READ_ONCE(t->out_at) : 0) == (wait->seen ? wait->began_at : 0);
}

/* Whether another thread's wait on the word has since shown it to be a mutex. */
static bool is_known_mutex(struct task_struct *p)
{
	struct lockstat_futex_guess unused;

	return lockstat_futex_sleep(p, TASK_INTERRUPTIBLE, &unused) & LOCKSTAT_FUTEX_LOCK;
}

/*
 * A deadlocked thread has no waker to judge its wait, and begins no new one. So
 * its word's memory must count here, and all that has been learnt or hinted since.
 */
void lockstat_ongoing_classify(struct task_struct *p, u64 now, struct lockstat_ongoing *wait)
{
	const bool doubtful = wait->futex & LOCKSTAT_FUTEX_DOUBTFUL;
	struct lockstat_word word;
	unsigned long flags;
	bool known;

	if (!wait->futex || wait->runnable_at)
		return;
	/* The hint that it began under may have lapsed. */
	wait->futex = lockstat_futex_unhinted(wait->futex);
	if (!doubtful && !lockstat_hints_are_on())
		return;

	raw_spin_lock_irqsave(&p->pi_lock, flags);
	if (!sleeps_on(p, wait)) {
		raw_spin_unlock_irqrestore(&p->pi_lock, flags);
		return;
	}
	wait->futex = lockstat_hints_apply(wait->futex, lockstat_futex_site(p, task_pt_regs(p)),
					    now);
	word = lockstat_futex_word(p, task_pt_regs(p));
	known = doubtful && is_known_mutex(p);
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);

	if (known || (doubtful && lockstat_word_has_owner(p, word)))
		wait->futex = lockstat_futex_proven(wait->futex);
}

/* In state D, as ps shows it. */
static bool is_blocked(const struct task_struct *p)
{
	return (lockstat_task_state(p) & TASK_IDLE) == TASK_UNINTERRUPTIBLE &&
	       !(p->flags & PF_KTHREAD);
}

static bool count_thread(struct task_struct *p, void *began_at)
{
	struct lockstat_thread_counts *counts = READ_ONCE(p->exit_state) ? NULL : counts_for(p);
	const u64 now = *(const u64 *)began_at;
	struct lockstat_ongoing wait;

	if (!counts)
		return false;
	counts->nr_threads++;
	/* By the priority that it was given, not one that it has inherited. */
	if (p->normal_prio < MAX_RT_PRIO)
		counts->realtime_ns += READ_ONCE(p->se.sum_exec_runtime);
	nr_core_scheduled += lockstat_task_is_core_scheduled(p);

	if (!lockstat_ongoing_find(p, now, &wait))
		return false;
	lockstat_ongoing_classify(p, now, &wait);
	if (wait.runnable_at)
		count_waiter(counts, LOCKSTAT_WAITING_RUNNABLE, wait.runnable_at, now);
	else if (task_is_stopped_or_traced(p))
		count_waiter(counts, LOCKSTAT_WAITING_STOPPED, wait.began_at, now);
	else if (lockstat_task_is_frozen(p))
		count_waiter(counts, LOCKSTAT_WAITING_FROZEN, wait.began_at, now);
	else if (wait.futex & LOCKSTAT_FUTEX_LOCK)
		count_waiter(counts, LOCKSTAT_WAITING_LOCK, wait.began_at, now);
	else if (is_blocked(p))
		count_waiter(counts, LOCKSTAT_WAITING_BLOCKED, wait.began_at, now);
	return false;
}

void lockstat_ongoing_count(void)
{
	u64 now = ktime_get_ns();

	lockdep_assert_held(&lockstat_rows_lock);

	latest_walk++;
	nr_core_scheduled = 0;
	lockstat_tasks_visit(1, count_thread, &now);
}

unsigned int lockstat_nr_core_scheduled(void)
{
	lockdep_assert_held(&lockstat_rows_lock);

	return nr_core_scheduled;
}

/* Returns NULL if the latest walk found no thread for @totals. */
const struct lockstat_thread_counts *
lockstat_thread_counts_of(const struct lockstat_totals *totals)
{
	lockdep_assert_held(&lockstat_rows_lock);

	return totals->counts.walk == latest_walk ? &totals->counts : NULL;
}
