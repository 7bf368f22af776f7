// SPDX-License-Identifier: GPL-2.0
/*
 * Real-time and deadline threads that their own budget holds. Whoever runs
 * meanwhile is not to blame.
 *
 * A deadline thread gets a new budget at the start of each period, so any part of a
 * wait before that was spent without one.
 *
 * Real-time threads share their CPU's budget, which is private to the scheduler. But
 * it is that budget, or the fair server that enforces it, which makes a CPU turn from
 * a runnable real-time thread to an ordinary one. It is back when one runs again.
 *
 * Only waits of LOCKSTAT_STALL_MIN_NS or more are looked at, to spare the common path.
 */
#include "budget.h"

#include "convoy.h"
#include "legs.h"

#include <linux/sched/clock.h>

DEFINE_PER_CPU(struct lockstat_rt_budget, lockstat_rt_budget);

/* The scheduler times periods by its own clock. */
static s64 ns_into_period(const struct task_struct *p)
{
	return local_clock() - (p->dl.deadline - p->dl.dl_deadline);
}

/* @p is still runnable. Returns true if it is not to count so, and has been given its state. */
noinline bool lockstat_budget_leave(struct lockstat_thread *t, const struct task_struct *p,
				    const struct task_struct *next, u64 now)
{
	const u64 period = p->dl.dl_period;

	if (!lockstat_task_is_deadline(p) && !lockstat_task_is_realtime(next))
		*this_cpu_ptr(&lockstat_rt_budget) =
			(struct lockstat_rt_budget){ { now, U64_MAX }, t };
	if (!lockstat_task_awaits_period(p))
		return false;

	/* It sleeps in all but name, and no wakeup will be traced. */
	WRITE_ONCE(t->futex, 0);
	WRITE_ONCE(t->woken_at, now + period - clamp_t(s64, ns_into_period(p), 0, period));
	/* A snapshot that sees the state must see the time. */
	smp_store_release(&t->state, LOCKSTAT_SLEEPING);
	return true;
}

/* Its thread has run since, after a short wait or on another CPU, and we did not look. */
static bool missed_end(const struct lockstat_rt_budget *budget)
{
	return budget->spent.to == U64_MAX &&
	       (READ_ONCE(budget->stopped->state) != LOCKSTAT_PREEMPTED ||
		READ_ONCE(budget->stopped->out_at) != budget->spent.from);
}

/* The part of a wait that ends on this CPU in which a budget held @p. It may be empty. */
static struct lockstat_span held_span(const struct lockstat_thread *t,
				      const struct task_struct *p, u64 start, u64 now)
{
	const struct lockstat_rt_budget *budget = this_cpu_ptr(&lockstat_rt_budget);
	struct lockstat_span held = {};

	if (lockstat_task_is_deadline(p)) {
		held.to = now - clamp_t(s64, ns_into_period(p), 0, now - start);
		/* A wakeup too may start a period, as soon as it reaches the run queue. */
		if (held.to < start + LOCKSTAT_STALL_MIN_NS)
			held.to = 0;
	} else if (lockstat_task_is_realtime(p) && !missed_end(budget)) {
		held = budget->spent;
		start = clamp(t->leg_at, start, now);
	}
	return (struct lockstat_span){ clamp(held.from, start, now), clamp(held.to, start, now) };
}

u64 lockstat_budget_held_ns(const struct lockstat_thread *t, const struct task_struct *p,
			    u64 start, u64 now)
{
	return lockstat_span_ns(held_span(t, p, start, now));
}

/* Returns true if a budget held @p, in which case the wait's blame is booked. */
noinline bool lockstat_budget_book(struct lockstat_thread *t, const struct task_struct *p,
				   u32 victim, u64 start, u64 now)
{
	struct lockstat_rt_budget *budget = this_cpu_ptr(&lockstat_rt_budget);
	const struct lockstat_span held = held_span(t, p, start, now);

	if (missed_end(budget))
		budget->spent.to = budget->spent.from;
	else if (lockstat_task_is_realtime(p) && !lockstat_task_is_deadline(p))
		budget->spent.to = min(budget->spent.to, now);
	if (held.to <= held.from)
		return false;

	lockstat_book_blame(lockstat_cache(), victim, LOCKSTAT_HANDLE(BUDGET),
			    lockstat_span_ns(held), 0);
	lockstat_legs_end_but(t, victim, start, now, held);
	return true;
}
