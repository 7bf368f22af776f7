// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler's probes, and what they measure.
 *
 * A thread is running, asleep or runnable. Each wait is booked when the thread
 * gets a CPU, to the cgroup that it is then in:
 *
 *   switched out          woken                        switched in
 *        |----- asleep -----|--------- runnable ------------|
 *                           |-- wakeup, less throttle ------|
 *        |-- lock_wait or park_wait ------------------------|  in a futex
 *                           |-- lock_ or park_handoff ------|  woken by one
 *
 *        |------------------ still runnable ----------------|
 *        |-- preempt, less throttle ------------------------|
 *
 * A wakeup can begin before its thread has left the CPU. The wait then starts
 * at the switch. Each switch-in yields one wakeup or preempt sample, or one
 * drop.
 *
 * Every probe here runs with interrupts off, under a run queue's lock or a
 * task's pi_lock. That makes it an RCU reader and the only user of this CPU's
 * buffers. It also means no allocation, no wakeup and no printk. The exception
 * is a task that wakes itself, with interrupts on: for that we take no lock and
 * store only what its next real wakeup will overwrite.
 */
#include "waits.h"

#include <linux/mm.h>
#include <trace/events/sched.h>

#include "blame.h"
#include "budget.h"
#include "buffer.h"
#include "compat.h"
#include "convoy.h"
#include "cpu.h"
#include "drops.h"
#include "events.h"
#include "hints.h"
#include "legs.h"
#include "now.h"
#include "threads.h"
#include "tracepoints.h"

DEFINE_PER_CPU_ALIGNED(struct lockstat_cpu, lockstat_cpu);

/*
 * Makes the entry of a task that is woken before we have seen it leave a CPU.
 * Until sched_switch is traced, nothing would notice that task run or die.
 */
static struct lockstat_thread *adopt_wakee(struct task_struct *p)
{
	struct lockstat_futex_guess unused;

	if (p == current || !READ_ONCE(lockstat_started_at))
		return NULL;
	if (lockstat_task_is_runnable(p))
		return lockstat_thread_get(p, LOCKSTAT_UNSEEN);

	if (lockstat_futex_sleep(p, lockstat_task_state(p), &unused))
		lockstat_drop(LOCKSTAT_DROP_FUTEX_BEFORE_LOAD);
	return lockstat_thread_get(p, LOCKSTAT_SLEEPING);
}

static noinline void note_wakeup(struct lockstat_thread *t, struct task_struct *p)
{
	const u64 now = lockstat_now();

	WRITE_ONCE(t->woken_at, now);
	if (lockstat_anyone_listens())
		lockstat_note_waker(t, p, now);
	if (unlikely(lockstat_throttle_may_hold(&t->unlimited, p)) &&
	    READ_ONCE(t->state) == LOCKSTAT_SLEEPING)
		lockstat_legs_begin(t, p, task_cpu(p), now);
}

static noinline void pass_stalls_and_note_wakeup(struct lockstat_thread *t,
						 struct task_struct *p)
{
	struct lockstat_thread *waker = __this_cpu_read(lockstat_cpu.running);

	if (lockstat_thread_is(waker, current))
		lockstat_convoy_pass(waker, t);
	note_wakeup(t, p);
}

static __always_inline bool has_stalls_to_take(const struct lockstat_thread *t)
{
	return t->futex & LOCKSTAT_FUTEX_LOCK &&
	       unlikely(__this_cpu_read(lockstat_cpu.running)->stalled_until > t->out_at);
}

/*
 * For a handoff to a task that has yet to switch out. Its registers may be changing,
 * but only a task that takes its pi_lock can die and lose them.
 */
static void learn_before_sleep(struct task_struct *p,
			       const struct lockstat_futex_guess *wakers_last)
{
	struct lockstat_futex_guess guess;
	const u8 futex = lockstat_futex_sleep(p, TASK_INTERRUPTIBLE, &guess);

	/* Any other guess is for later waits, and this one would see it. */
	if (futex & LOCKSTAT_FUTEX_DOUBTFUL)
		lockstat_futex_judge(p, futex, &guess, wakers_last);
}

/* The verdict comes first, so that a mutex's first wait has its convoy too. */
static noinline void judge_and_note_wakeup(struct lockstat_thread *t, struct task_struct *p)
{
	const struct lockstat_thread *waker = __this_cpu_read(lockstat_cpu.running);
	const struct lockstat_futex_guess *wakers_last =
		lockstat_thread_is(waker, current) ? &waker->futex_guess : NULL;

	if (READ_ONCE(t->state) != LOCKSTAT_SLEEPING)
		learn_before_sleep(p, wakers_last);

	/* Pairs with the release at switch-out, which may have come meanwhile. */
	if (smp_load_acquire(&t->state) == LOCKSTAT_SLEEPING) {
		if (t->futex & LOCKSTAT_FUTEX_HAS_GUESS)
			WRITE_ONCE(t->futex,
				   lockstat_futex_judge(p, t->futex, &t->futex_guess, wakers_last));
		if (has_stalls_to_take(t)) {
			pass_stalls_and_note_wakeup(t, p);
			return;
		}
	}
	note_wakeup(t, p);
}

/* A sleep that outlasts any hint may be hours of idleness at a lock's site. */
static noinline void age_hint_and_note_wakeup(struct lockstat_thread *t, struct task_struct *p)
{
	if (lockstat_now() > t->out_at + LOCKSTAT_HINT_LIFE_NS)
		WRITE_ONCE(t->futex, lockstat_futex_unhinted(t->futex));
	if (t->handoff)
		judge_and_note_wakeup(t, p);
	else
		note_wakeup(t, p);
}

/* Each call here is the last thing done, so the common path saves no registers. */
static __always_inline void time_wakeup(struct lockstat_thread *t, struct task_struct *p)
{
	/* Pairs with the release at switch-out. */
	const bool asleep = smp_load_acquire(&t->state) == LOCKSTAT_SLEEPING;
	u64 now;

	/* A task that has yet to switch out may be on its way to a futex. */
	if (!asleep || t->futex) {
		const bool handoff = lockstat_futex_is_waking(p);

		WRITE_ONCE(t->handoff, handoff);
		if (unlikely(t->futex & LOCKSTAT_FUTEX_OVERRULED) && asleep) {
			age_hint_and_note_wakeup(t, p);
			return;
		}
		if (handoff && unlikely(!asleep || t->futex & LOCKSTAT_FUTEX_HAS_GUESS)) {
			judge_and_note_wakeup(t, p);
			return;
		}
		if (handoff && has_stalls_to_take(t)) {
			pass_stalls_and_note_wakeup(t, p);
			return;
		}
	}

	if (!lockstat_anyone_listens() && likely(!lockstat_throttle_may_hold(&t->unlimited, p)) &&
	    lockstat_try_now(&now))
		WRITE_ONCE(t->woken_at, now);
	else
		note_wakeup(t, p);
}

static noinline void find_and_time_wakeup(struct task_struct *p)
{
	struct lockstat_thread *t = lockstat_thread_search(p) ?: adopt_wakee(p);

	if (t)
		time_wakeup(t, p);
}

/* In the waker's context. The last one before a switch-in ended the sleep. */
static void on_sched_waking(void *data, struct task_struct *p)
{
	struct lockstat_thread *t = lockstat_thread_glimpse(p);

	if (likely(t))
		time_wakeup(t, p);
	else
		find_and_time_wakeup(p);
}

static void on_sched_wakeup_new(void *data, struct task_struct *p)
{
	struct lockstat_thread *t;

	if (!READ_ONCE(lockstat_started_at))
		return;

	t = lockstat_thread_get(p, LOCKSTAT_SLEEPING);
	if (!t)
		return;

	/* The entry may be left from a task that died on an offline CPU. */
	lockstat_thread_reset(t, LOCKSTAT_SLEEPING);
	note_wakeup(t, p);
}

static void on_sched_migrate_task(void *data, struct task_struct *p,
				  int dest_cpu)
{
	struct lockstat_thread *t;

	if (task_cpu(p) == dest_cpu)
		return;
	t = lockstat_thread_find(p);
	if (!t)
		return;

	/* The waker chooses a CPU, under pi_lock. The wait is all spent there. */
	if (!p->on_rq) {
		if (t->state == LOCKSTAT_SLEEPING &&
		    lockstat_throttle_may_hold(&t->unlimited, p))
			lockstat_legs_begin(t, p, dest_cpu, lockstat_thread_runnable_at(t));
		return;
	}

	if (t->state >= LOCKSTAT_PREEMPTED && lockstat_task_is_runnable(p))
		lockstat_legs_migrate(t, p, dest_cpu, lockstat_thread_runnable_at(t),
				      lockstat_now());
}

static noinline u8 apply_hint(u8 futex, struct task_struct *p, u64 now)
{
	return lockstat_hints_apply(futex, lockstat_futex_site(p, task_pt_regs(p)), now);
}

static __always_inline void switch_out(struct task_struct *p, const struct task_struct *next,
				       unsigned int state, u64 now)
{
	struct lockstat_thread *t = __this_cpu_read(lockstat_cpu.running);

	if (unlikely(!lockstat_thread_is(t, p))) {
		if (lockstat_task_is_idle(p))
			return;
		t = lockstat_thread_get(p, LOCKSTAT_UNSEEN);
		if (!t)
			return;
	}

	t->out_at = now;
	if (lockstat_task_is_runnable(p)) {
		if (unlikely(lockstat_task_is_realtime(p)) && lockstat_budget_leave(t, p, next, now))
			return;
		/* A snapshot that sees the state must see the time. */
		smp_store_release(&t->state, LOCKSTAT_PREEMPTED);
		if (unlikely(lockstat_throttle_may_hold(&t->unlimited, p)))
			lockstat_legs_begin(t, p, smp_processor_id(), now);
	} else if (unlikely(state & TASK_DEAD)) {
		lockstat_thread_forget(t);
	} else {
		u8 futex = lockstat_futex_sleep(p, state, &t->futex_guess);

		if (lockstat_hints_are_on() && futex)
			futex = apply_hint(futex, p, now);
		WRITE_ONCE(t->futex, futex);
		/* A waker that sees the state must see the kind of sleep. */
		smp_store_release(&t->state, LOCKSTAT_SLEEPING);
	}
}

static __always_inline void book_futex(struct lockstat_cache *cache,
				       const struct lockstat_slot *slot,
				       const struct lockstat_thread *t,
				       struct lockstat_sample runnable, u64 now)
{
	const enum lockstat_metric wait =
		t->futex & LOCKSTAT_FUTEX_LOCK ? LOCKSTAT_LOCK_WAIT : LOCKSTAT_PARK_WAIT;

	BUILD_BUG_ON(LOCKSTAT_LOCK_HANDOFF - LOCKSTAT_LOCK_WAIT != 1 ||
		     LOCKSTAT_PARK_HANDOFF - LOCKSTAT_PARK_WAIT != 1);

	lockstat_book(cache, slot, wait, now - t->out_at);
	if (!t->handoff)
		return;

	lockstat_book_sample(cache, slot, wait + 1, runnable);

	/* Only a stall that was passed to it can end during its sleep. */
	if (unlikely(t->stalled_until > t->out_at))
		lockstat_convoy_book(t, slot);
}

/* Returns the throttled time. */
static __always_inline u64 book_and_blame(struct lockstat_cache *cache,
					  const struct lockstat_slot *slot,
					  struct lockstat_thread *t,
					  const struct task_struct *p,
					  enum lockstat_metric metric,
					  struct lockstat_sample runnable,
					  u64 now)
{
	const u64 start = now - runnable.ns;
	u64 throttled;

	if (likely(t->leg_at < start &&
		   (LOCKSTAT_THROTTLE_PER_TASK ||
		    !lockstat_throttle_may_hold(&t->unlimited, p)))) {
		lockstat_book_sample(cache, slot, metric, runnable);
		lockstat_blame_wait(cache, slot->handle, start, now);
		return 0;
	}

	throttled = lockstat_legs_end(t, p, slot->handle, start, now);
	lockstat_book(cache, slot, metric, now - start - throttled);
	if (throttled)
		lockstat_book(cache, slot, LOCKSTAT_THROTTLE, throttled);
	return throttled;
}

static __always_inline void book_runnable(struct lockstat_cache *cache,
					  const struct lockstat_slot *slot,
					  struct lockstat_thread *t,
					  const struct task_struct *p,
					  enum lockstat_metric metric,
					  struct lockstat_sample runnable,
					  u64 now)
{
	const u64 start = now - runnable.ns;
	u64 throttled = 0;

	if (likely(runnable.ns < LOCKSTAT_STALL_MIN_NS)) {
		book_and_blame(cache, slot, t, p, metric, runnable, now);
		return;
	}

	if (unlikely(lockstat_budget_may_hold(p, start)) &&
	    lockstat_budget_book(t, p, slot->handle, start, now))
		lockstat_book_sample(cache, slot, metric, runnable);
	else
		throttled = book_and_blame(cache, slot, t, p, metric, runnable, now);
	lockstat_convoy_note_stall(t, start, now, throttled);
}

/* Why we have no start for a wait. A refused task leaves no trace to ask. */
static enum lockstat_drop why_unseen(void)
{
	return lockstat_threads_overflowed() ? LOCKSTAT_DROP_TASK_TABLE_FULL :
					       LOCKSTAT_DROP_BEFORE_LOAD;
}

static __always_inline void book_wait(const struct lockstat_slot *slot,
				      struct lockstat_thread *t,
				      struct task_struct *p,
				      enum lockstat_metric metric, u64 start, u64 now)
{
	struct lockstat_cache *cache = lockstat_cache();
	const struct lockstat_sample runnable = lockstat_sample(now - start);

	if (unlikely(now < start)) {
		lockstat_drop(LOCKSTAT_DROP_CLOCK_STEP);
		return;
	}
	if (lockstat_anyone_listens())
		lockstat_report_wait(t, p, slot, now);
	if (metric == LOCKSTAT_WAKEUP && t->futex)
		book_futex(cache, slot, t, runnable, now);
	book_runnable(cache, slot, t, p, metric, runnable, now);
}

static noinline void drop_wait(const struct lockstat_slot *slot, struct lockstat_thread *t)
{
	if (!slot)
		lockstat_drop(LOCKSTAT_DROP_CGROUP_GONE);
	else if (t->state == LOCKSTAT_UNSEEN)
		lockstat_drop(why_unseen());
	else
		lockstat_drop(LOCKSTAT_DROP_MISSED_EVENT);

	if (t->state == LOCKSTAT_SLEEPING)
		WRITE_ONCE(t->woken_at, 0);
}

static u32 handle_of(const struct lockstat_slot *slot)
{
	return slot ? slot->handle : LOCKSTAT_HANDLE(UNKNOWN);
}

/* Returns the handle of the cgroup that holds the CPU from now on. */
static __always_inline u32 switch_in(struct task_struct *p, u64 now)
{
	const struct lockstat_slot *slot;
	struct lockstat_thread *t;
	u64 woken_at;

	if (lockstat_task_is_idle(p))
		return LOCKSTAT_HANDLE(IDLE);

	t = lockstat_thread_find(p);
	if (unlikely(!t)) {
		lockstat_drop(why_unseen());
		return handle_of(lockstat_slot_lookup(lockstat_task_cgroup(p)));
	}
	__this_cpu_write(lockstat_cpu.running, t);

	slot = lockstat_thread_slot(t, p, lockstat_slot_resolve);
	woken_at = READ_ONCE(t->woken_at);
	if (likely(slot && t->state == LOCKSTAT_SLEEPING && woken_at)) {
		book_wait(slot, t, p, LOCKSTAT_WAKEUP, max(woken_at, t->out_at), now);
		WRITE_ONCE(t->woken_at, 0);
	} else if (likely(slot && t->state == LOCKSTAT_PREEMPTED)) {
		/* It may have a wakeup under way for its next sleep, so keep that. */
		book_wait(slot, t, p, LOCKSTAT_PREEMPT, t->out_at, now);
	} else {
		drop_wait(slot, t);
	}
	WRITE_ONCE(t->state, LOCKSTAT_RUNNING);
	return handle_of(slot);
}

static void on_sched_switch(void *data, bool preempt, LOCKSTAT_SWITCH_PARAMS)
{
	const u64 now = lockstat_now();

	switch_out(prev, next, LOCKSTAT_SWITCH_PREV_STATE, now);
	lockstat_runs_switch(switch_in(next, now), now);
}

/* sched_switch last, so that no sleep begins whose wakeup would be missed. */
static struct lockstat_probe sched_probes[] = {
	LOCKSTAT_PROBE(sched_waking),
	LOCKSTAT_PROBE(sched_wakeup_new),
	LOCKSTAT_PROBE(sched_migrate_task),
	LOCKSTAT_PROBE(sched_switch),
};

int lockstat_waits_init(void)
{
	unsigned int cpu;
	int err;

	check_trace_callback_type_sched_waking(on_sched_waking);
	check_trace_callback_type_sched_wakeup_new(on_sched_wakeup_new);
	check_trace_callback_type_sched_migrate_task(on_sched_migrate_task);
	check_trace_callback_type_sched_switch(on_sched_switch);

	for_each_possible_cpu(cpu)
		per_cpu(lockstat_cpu.running, cpu) = &lockstat_no_thread;

	err = lockstat_probes_attach(sched_probes, ARRAY_SIZE(sched_probes));
	if (!err)
		WRITE_ONCE(lockstat_started_at, ktime_get_ns());
	return err;
}

void lockstat_waits_exit(void)
{
	lockstat_probes_detach(sched_probes, ARRAY_SIZE(sched_probes));
}
