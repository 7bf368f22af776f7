// SPDX-License-Identifier: GPL-2.0
/*
 * Waits that migrate, or that a quota may hold.
 *
 * Throttle clocks and runs belong to one CPU, so such a wait is cut into legs,
 * one for each run queue. A leg is closed under its run queue's lock, and what
 * was learnt travels on with the thread.
 */
#include "legs.h"

/* Of the leg being closed. On the stack, the kernel would zero all of it each time. */
static DEFINE_PER_CPU(struct lockstat_throttled, leg_throttled);

static void clear_legs(struct lockstat_legs *legs)
{
	legs->mark.group = 0;
	legs->throttled = 0;
	legs->carry.nr = 0;
}

/* Starts a wait that a quota may hold. */
void lockstat_legs_begin(struct lockstat_thread *t, const struct task_struct *p,
			 unsigned int cpu, u64 now)
{
	clear_legs(&t->legs);
	lockstat_throttle_mark(&t->legs.mark, &t->unlimited, p, cpu, now);
	t->leg_at = now;
}

/* Most waits set out with no thought of legs. */
static const struct lockstat_legs no_legs;

static const struct lockstat_legs *legs_of(const struct lockstat_thread *t, u64 start)
{
	return t->leg_at >= start ? &t->legs : &no_legs;
}

/* @p has waited since @start, and is on the locked run queue of task_cpu(). */
static __always_inline struct lockstat_span
close_leg(const struct lockstat_thread *t, const struct task_struct *p, u64 start,
	  u64 now, struct lockstat_throttled *throttled)
{
	const struct lockstat_span leg = { min(max(t->leg_at, start), now), now };
	const struct lockstat_throttle_mark *mark = &legs_of(t, start)->mark;

	if (mark->group || lockstat_throttle_may_hold(&t->unlimited, p))
		lockstat_throttle_measure(mark, p, task_cpu(p), leg, throttled);
	else
		lockstat_throttled_clear(throttled);
	return leg;
}

/*
 * Returns the throttled time of the wait that @p is ending here. Finds its main
 * culprit too, which costs far more, unless @main is NULL.
 */
u64 lockstat_legs_describe(const struct lockstat_thread *t, const struct task_struct *p,
			   u64 start, u64 now, struct lockstat_part *main)
{
	const struct lockstat_legs *legs = legs_of(t, start);
	struct lockstat_throttled *throttled = this_cpu_ptr(&leg_throttled);
	const struct lockstat_span leg = close_leg(t, p, start, now, throttled);

	if (main)
		*main = lockstat_blame_main(&legs->carry, leg, throttled);
	return min(legs->throttled + throttled->ns, now - start);
}

void lockstat_legs_migrate(struct lockstat_thread *t,
			   const struct task_struct *p, unsigned int dest_cpu,
			   u64 start, u64 now)
{
	struct lockstat_throttled *throttled = this_cpu_ptr(&leg_throttled);
	const struct lockstat_span leg = close_leg(t, p, start, now, throttled);

	if (t->leg_at < start)
		clear_legs(&t->legs);
	t->legs.throttled += throttled->ns;
	lockstat_blame_carry(&t->legs.carry, t->slot->handle, task_cpu(p), leg, throttled);
	if (lockstat_throttle_may_hold(&t->unlimited, p))
		lockstat_throttle_mark(&t->legs.mark, &t->unlimited, p, dest_cpu, now);
	else
		t->legs.mark.group = 0;
	t->leg_at = max(now, start);
}

/* Books the blame of a wait that ends here. Returns its throttled time. */
u64 lockstat_legs_end(struct lockstat_thread *t, const struct task_struct *p,
		      u32 victim, u64 start, u64 now)
{
	const struct lockstat_legs *legs = legs_of(t, start);
	struct lockstat_throttled *throttled = this_cpu_ptr(&leg_throttled);
	const struct lockstat_span leg = close_leg(t, p, start, now, throttled);
	const u64 held = min(legs->throttled + throttled->ns, now - start);

	if (likely(leg.from == start && !held))
		lockstat_blame_wait(lockstat_cache(), victim, start, now);
	else
		lockstat_blame_book(victim, now - start - held, &legs->carry, leg, throttled);

	if (throttled->ns)
		lockstat_throttle_saw_running(&legs->mark, p, leg);
	t->leg_at = 0;
	return held;
}

/* Books the blame of a wait that ends here, but for @excused, which lies within it. */
void lockstat_legs_end_but(struct lockstat_thread *t, u32 victim, u64 start, u64 now,
			   struct lockstat_span excused)
{
	const struct lockstat_span leg = { clamp(t->leg_at, start, now), now };
	/* The culprits of earlier legs cannot be told apart by time. */
	const struct lockstat_legs *legs = excused.from < leg.from ? &no_legs : legs_of(t, start);
	struct lockstat_throttled *skipped = this_cpu_ptr(&leg_throttled);

	lockstat_throttled_clear(skipped);
	skipped->episodes[skipped->nr++] = excused;
	skipped->ns = lockstat_overlap(excused, leg);
	lockstat_blame_book(victim, now - start - lockstat_span_ns(excused), &legs->carry, leg,
			    skipped);
	t->leg_at = 0;
}
