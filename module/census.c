// SPDX-License-Identifier: GPL-2.0
/*
 * Waits still under way. A starved, deadlocked or frozen thread books nothing, so
 * each snapshot walks the threads and counts them, at no cost to the probes.
 *
 * The probes go on changing what we read. Each read is ordered so that a thread
 * caught in between is missed, or looks younger, but never older.
 */
#include "census.h"

#include "budget.h"
#include "hints.h"
#include "owner.h"
#include "rows.h"
#include "tasks.h"
#include "threads.h"
#include "waits.h"

/* A row whose census has another number has no threads. */
static u64 census_number = 1;
static unsigned int nr_core_scheduled;

static struct lockstat_census *census_for(const struct task_struct *p)
{
	struct cgroup *cgrp = lockstat_task_cgroup(p);
	const struct lockstat_slot *slot = lockstat_slot_lookup(cgrp);
	struct lockstat_census *census;

	/* It has arrived since the scan, or the scan ran out of slots. */
	if (!slot && lockstat_css_is_online(&cgrp->self))
		slot = lockstat_slots;
	if (!slot)
		return NULL;

	census = &rcu_dereference_sched(slot->totals)->census;
	if (census->number != census_number)
		*census = (struct lockstat_census){ .number = census_number };
	return census;
}

static void count_waiter(struct lockstat_census *census, enum lockstat_waiting kind,
			 u64 since, u64 now)
{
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

/* Under @p's pi_lock, which then keeps it asleep, and so its stack in place. */
static bool is_asleep(const struct task_struct *p, unsigned int state)
{
	return state != TASK_RUNNING && !(state & (TASK_DEAD | TASK_NEW | TASK_WAKING)) &&
	       !lockstat_task_is_runnable(p) && !lockstat_task_on_cpu(p);
}

static bool sleeps_unseen(struct task_struct *p, struct lockstat_pause *pause)
{
	struct lockstat_lesson unused;
	unsigned long flags;
	unsigned int state;

	if (p->flags & PF_KTHREAD)
		return false;

	raw_spin_lock_irqsave(&p->pi_lock, flags);
	state = lockstat_task_state(p);
	pause->slept = is_asleep(p, state) && !lockstat_thread_find(p);
	if (pause->slept && state & TASK_INTERRUPTIBLE)
		pause->futex = lockstat_futex_sleep(p, state, &unused);
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);
	return pause->slept;
}

bool lockstat_census_inspect(struct task_struct *p, u64 now, struct lockstat_pause *pause)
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

	*pause = (struct lockstat_pause){ .began_at = unseen_since(p, now) };
	if (state == LOCKSTAT_UNSEEN) {
		/* It may have lost its entry by dying since we looked. */
		smp_rmb();
		if (!runnable || !lockstat_task_is_runnable(p))
			return sleeps_unseen(p, pause);
		pause->runnable_at = pause->began_at;
		return true;
	}

	woken_at = READ_ONCE(t->woken_at);
	out_at = READ_ONCE(t->out_at);
	pause->seen = out_at;
	if (out_at)
		pause->began_at = out_at;
	if (state == LOCKSTAT_PREEMPTED) {
		pause->runnable_at = out_at;
		return true;
	}
	if (state != LOCKSTAT_SLEEPING || (runnable && !woken_at))
		return false;

	pause->slept = true;
	pause->futex = READ_ONCE(t->futex);
	if (runnable && !lockstat_task_awaits_period(p))
		pause->runnable_at = max(woken_at, out_at);
	return true;
}

/* Whether @p is still in the sleep of @pause. Under its pi_lock, so it stays there. */
static bool sleeps_on(const struct task_struct *p, const struct lockstat_pause *pause)
{
	const struct lockstat_thread *t;

	if (!is_asleep(p, lockstat_task_state(p)))
		return false;
	/* The probes have run by the time that those flags change. */
	smp_rmb();
	t = lockstat_thread_find(p);
	return (t ? READ_ONCE(t->out_at) : 0) == (pause->seen ? pause->began_at : 0);
}

/* Whether another thread's wait on the word has since shown it to be a mutex. */
static bool is_known_mutex(struct task_struct *p)
{
	struct lockstat_lesson unused;

	return lockstat_futex_sleep(p, TASK_INTERRUPTIBLE, &unused) & LOCKSTAT_FUTEX_LOCK;
}

/*
 * A deadlocked thread has no waker to judge its wait, and begins no new one. So
 * its word's memory must count here, and all that has been learnt or hinted since.
 */
void lockstat_census_examine(struct task_struct *p, u64 now, struct lockstat_pause *pause)
{
	const bool doubtful = pause->futex & LOCKSTAT_FUTEX_DOUBTFUL;
	struct lockstat_word word;
	unsigned long flags;
	bool known;

	if (!pause->futex || pause->runnable_at)
		return;
	/* The hint that it began under may have lapsed. */
	pause->futex = lockstat_futex_unhinted(pause->futex);
	if (!doubtful && !lockstat_hints_are_on())
		return;

	raw_spin_lock_irqsave(&p->pi_lock, flags);
	if (!sleeps_on(p, pause)) {
		raw_spin_unlock_irqrestore(&p->pi_lock, flags);
		return;
	}
	pause->futex = lockstat_hints_apply(pause->futex, lockstat_futex_site(p, task_pt_regs(p)),
					    now);
	word = lockstat_futex_word(p, task_pt_regs(p));
	known = doubtful && is_known_mutex(p);
	raw_spin_unlock_irqrestore(&p->pi_lock, flags);

	if (known || (doubtful && lockstat_word_has_owner(p, word)))
		pause->futex = lockstat_futex_proven(pause->futex);
}

/* In state D, as ps shows it. */
static bool is_blocked(const struct task_struct *p)
{
	return (lockstat_task_state(p) & TASK_IDLE) == TASK_UNINTERRUPTIBLE &&
	       !(p->flags & PF_KTHREAD);
}

static bool count_thread(struct task_struct *p, void *began_at)
{
	struct lockstat_census *census = READ_ONCE(p->exit_state) ? NULL : census_for(p);
	const u64 now = *(const u64 *)began_at;
	struct lockstat_pause pause;

	if (!census)
		return false;
	census->nr_threads++;
	/* By the priority that it was given, not one that it has inherited. */
	if (p->normal_prio < MAX_RT_PRIO)
		census->realtime_ns += READ_ONCE(p->se.sum_exec_runtime);
	nr_core_scheduled += lockstat_task_is_core_scheduled(p);

	if (!lockstat_census_inspect(p, now, &pause))
		return false;
	lockstat_census_examine(p, now, &pause);
	if (pause.runnable_at)
		count_waiter(census, LOCKSTAT_WAITING_RUNNABLE, pause.runnable_at, now);
	else if (task_is_stopped_or_traced(p))
		count_waiter(census, LOCKSTAT_WAITING_STOPPED, pause.began_at, now);
	else if (lockstat_task_is_frozen(p))
		count_waiter(census, LOCKSTAT_WAITING_FROZEN, pause.began_at, now);
	else if (pause.futex & LOCKSTAT_FUTEX_LOCK)
		count_waiter(census, LOCKSTAT_WAITING_LOCK, pause.began_at, now);
	else if (is_blocked(p))
		count_waiter(census, LOCKSTAT_WAITING_BLOCKED, pause.began_at, now);
	return false;
}

void lockstat_census_take(void)
{
	u64 now = ktime_get_ns();

	lockdep_assert_held(&lockstat_rows_lock);

	census_number++;
	nr_core_scheduled = 0;
	lockstat_tasks_visit(1, count_thread, &now);
}

unsigned int lockstat_census_nr_core_scheduled(void)
{
	lockdep_assert_held(&lockstat_rows_lock);

	return nr_core_scheduled;
}

/* Returns NULL if the latest census found no thread for @totals. */
const struct lockstat_census *
lockstat_census_of(const struct lockstat_totals *totals)
{
	lockdep_assert_held(&lockstat_rows_lock);

	return totals->census.number == census_number ? &totals->census : NULL;
}
