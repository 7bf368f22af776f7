// SPDX-License-Identifier: GPL-2.0
/*
 * Describing one wait for the streams and the trace events. This only reads what
 * the probes keep, so a listener changes no histogram.
 */
#include "events.h"

#include <linux/module.h>
#include <linux/stacktrace.h>

#include "budget.h"
#include "convoy.h"
#include "legs.h"
#include "loopback.h"
#include "now.h"
#include "ongoing.h"
#include "sieve.h"
#include "trace.h"

/* The most frames of ours that can lie above the lock's slow path. */
#define OWN_FRAMES 5

/* On the stack it would be zeroed and guarded at each switch. Switches do not nest. */
static DEFINE_PER_CPU(struct lockstat_audience, switch_audience);

/* The depth of the user stack tells call sites apart, and the argument their locks. */
static __always_inline u32 site_of(struct task_struct *p)
{
	return user_stack_pointer(task_pt_regs(p)) ^ lockstat_task_arg(p, 0) << 3;
}

static __always_inline enum lockstat_kind sleep_kind(u8 futex, const struct task_struct *p)
{
	if (futex & LOCKSTAT_FUTEX_LOCK)
		return LOCKSTAT_KIND_LOCK;
	if (futex)
		return futex & LOCKSTAT_FUTEX_WANTS_HINT ? LOCKSTAT_KIND_UNLEARNT :
							   LOCKSTAT_KIND_PARK;
	return p->in_iowait ? LOCKSTAT_KIND_IO : LOCKSTAT_KIND_SLEEP;
}

/* Is the current task the cause of this wakeup? */
static __always_inline bool current_is_waker(void)
{
	return likely(in_task()) || lockstat_loopback_is_delivering();
}

static noinline void draw_for_sleep(struct lockstat_draws *draws, struct task_struct *p,
				    enum lockstat_kind kind, u64 ns, u64 woken_at)
{
	const bool by_task = current_is_waker();
	const struct lockstat_ticket asleep = {
		.ns = ns,
		.now = woken_at,
		/* One that is still on its CPU may be changing its registers. */
		.site = ns ? site_of(p) : 0,
		.kind = kind,
		.nr_stacks = 1 + by_task,
		.shift = lockstat_shift_of(draws->sifting),
	};

	lockstat_audience_draw(draws, p, &asleep);
	if (likely(!draws->won))
		return;
	if (by_task)
		lockstat_trace_waker(p, woken_at, draws->won);
	draws->cue_ns = by_task ? min_t(u64, lockstat_now() - woken_at, U32_MAX) : 0;
}

__always_inline void lockstat_note_waker(struct lockstat_thread *t, struct task_struct *p,
					 u64 woken_at)
{
	struct lockstat_draws *draws = &t->waker.draws;
	enum lockstat_kind kind = LOCKSTAT_KIND_SLEEP;
	const bool by_task = current_is_waker();
	u64 ns = 0;

	/* It will not sleep now. It may hold no lock, and have interrupts on. */
	if (p == current)
		return;

	WRITE_ONCE(t->waker.pid, by_task ? current->tgid : 0);
	WRITE_ONCE(t->waker.tid, by_task ? current->pid : 0);
	WRITE_ONCE(t->waker.stamp, (u32)woken_at);

	/* Pairs with the release at switch-out. One that has yet to has slept no time. */
	if (smp_load_acquire(&t->state) == LOCKSTAT_SLEEPING && t->out_at) {
		ns = woken_at - min(t->out_at, woken_at);
		kind = sleep_kind(t->futex, p);
	}
	draws->won = 0;
	draws->sifting = lockstat_sift(kind, ns);
	if (draws->sifting != LOCKSTAT_HELD)
		draw_for_sleep(draws, p, kind, ns, woken_at);
}

static __always_inline bool waker_is_known(const struct lockstat_thread *t)
{
	return t->state == LOCKSTAT_SLEEPING && t->waker.stamp == (u32)t->woken_at;
}

/* A task that has been reaped has no struct pid left. */
static u32 innermost_nr(const struct pid *pid)
{
	return pid ? pid->numbers[pid->level].nr : 0;
}

static void describe_task(struct lockstat_event *event, struct task_struct *p,
			  const struct lockstat_slot *slot)
{
	unsigned int i;

	event->size = sizeof(*event);
	event->cpu = task_cpu(p);
	event->cgroup_id = cgroup_id(lockstat_task_cgroup(p));
	event->cgroup_row = slot ? READ_ONCE(slot->serial) : 0;
	event->pid = p->tgid;
	event->tid = p->pid;
	event->ns_pid = innermost_nr(READ_ONCE(p->signal->pids[PIDTYPE_TGID]));
	event->ns_tid = innermost_nr(READ_ONCE(p->thread_pid));

	/* get_task_comm() takes a lock. A rename may tear the name, no more. */
	for (i = 0; i < sizeof(event->comm) - 1; i++) {
		event->comm[i] = READ_ONCE(p->comm[i]);
		if (!event->comm[i])
			break;
	}
}

static enum lockstat_event_type sleep_type(u8 futex, const struct task_struct *p)
{
	if (futex)
		return futex & LOCKSTAT_FUTEX_LOCK ? LOCKSTAT_EVENT_LOCK : LOCKSTAT_EVENT_PARK;
	return p->in_iowait ? LOCKSTAT_EVENT_IO : LOCKSTAT_EVENT_SLEEP;
}

/* @regs are @p's, or a copy of them. */
static void describe_call(struct lockstat_event *event, u8 futex, struct task_struct *p,
			  struct pt_regs *regs)
{
	struct lockstat_word word;

	event->type = sleep_type(futex, p);
	if (!futex)
		return;

	word = lockstat_futex_word(p, regs);
	event->address = word.address;
	if (word.shared)
		event->flags |= LOCKSTAT_EVENT_SHARED;
	if (futex & LOCKSTAT_FUTEX_OVERRULED)
		event->flags |= LOCKSTAT_EVENT_HINTED;
	event->site = lockstat_futex_site(p, regs);
}

static void describe_sleep(struct lockstat_event *event,
			   const struct lockstat_thread *t,
			   struct task_struct *p)
{
	describe_call(event, t->futex, p, task_pt_regs(p));
	if (t->futex && t->handoff)
		event->flags |= LOCKSTAT_EVENT_HANDOFF;
	if (!t->out_at)
		event->flags |= LOCKSTAT_EVENT_NO_START;

	if (t->futex & LOCKSTAT_FUTEX_LOCK) {
		const struct lockstat_convoy convoy = lockstat_convoy_measure(t);

		event->convoy_throttled_ns = convoy.throttled;
		event->convoy_preempted_ns = convoy.preempted;
	}
	if (waker_is_known(t)) {
		event->waker_pid = t->waker.pid;
		event->waker_tid = t->waker.tid;
		if (t->waker.draws.won)
			event->cue_ns = t->waker.draws.cue_ns;
	}
}

static void describe_runnable(struct lockstat_event *event,
			      const struct lockstat_thread *t,
			      const struct task_struct *p, bool with_culprit)
{
	const u64 runnable = event->end_ns - event->runnable_ns;
	struct lockstat_part main = { 0, LOCKSTAT_HANDLE(UNKNOWN) };
	u64 culprit;

	/* Whoever ran while its budget was spent is no culprit. */
	if (with_culprit && lockstat_budget_may_hold(p, event->runnable_ns))
		with_culprit = !lockstat_budget_held_ns(t, p, event->runnable_ns, event->end_ns);
	event->throttled_ns = lockstat_legs_describe(t, p, event->runnable_ns, event->end_ns,
						     with_culprit ? &main : NULL);
	culprit = lockstat_handle_culprit(main.culprit);
	if (culprit == LOCKSTAT_CULPRIT_UNKNOWN || culprit == LOCKSTAT_CULPRIT_OTHERS)
		return;

	event->culprit_ns = min(main.ns, runnable - event->throttled_ns);
	if (culprit == LOCKSTAT_CULPRIT_IDLE)
		event->flags |= LOCKSTAT_EVENT_CULPRIT_IDLE;
	else
		event->culprit_row = culprit;
}

/* Apart, since the kernel zeroes a function's variables on entry, used or not. */
static noinline void tell_wait(const struct lockstat_audience *audience,
			       const struct lockstat_thread *t, struct task_struct *p,
			       const struct lockstat_slot *slot, u64 now)
{
	const u64 runnable_at = lockstat_thread_runnable_at(t);
	struct lockstat_event event = {
		.type = LOCKSTAT_EVENT_PREEMPT,
		.start_ns = t->out_at ?: runnable_at,
		.runnable_ns = runnable_at,
		.end_ns = now,
	};

	describe_task(&event, p, slot);
	/* The trace events name no culprit. */
	describe_runnable(&event, t, p, audience->members);
	if (t->state == LOCKSTAT_SLEEPING)
		describe_sleep(&event, t, p);
	lockstat_trace_wait(p, &event, audience->chosen_by);
	lockstat_audience_tell(audience, &event);
}

static noinline bool wait_is_traced(const struct lockstat_thread *t, const struct task_struct *p)
{
	return lockstat_trace_wants(t->state == LOCKSTAT_SLEEPING ? sleep_type(t->futex, p) :
								    LOCKSTAT_EVENT_PREEMPT);
}

static __always_inline enum lockstat_kind runnable_kind(const struct lockstat_thread *t)
{
	return t->state == LOCKSTAT_SLEEPING && t->futex & LOCKSTAT_FUTEX_LOCK ?
		       LOCKSTAT_KIND_HANDOFF :
		       LOCKSTAT_KIND_QUEUE;
}

static noinline void draw_for_wait(const struct lockstat_thread *t, struct task_struct *p,
				   const struct lockstat_slot *slot, u64 now,
				   const struct lockstat_draws *draws, unsigned int shift)
{
	const u64 runnable_at = lockstat_thread_runnable_at(t);
	const struct lockstat_ticket runnable = {
		.ns = now - runnable_at,
		.now = now,
		.site = draws ? draws->site : site_of(p),
		.kind = runnable_kind(t),
		.nr_stacks = 1,
		.shift = shift,
	};
	struct lockstat_audience *audience = this_cpu_ptr(&switch_audience);

	if (lockstat_audience_find(audience, p, now - (t->out_at ?: runnable_at), &runnable,
				   draws) ||
	    (lockstat_trace_is_on() && wait_is_traced(t, p)))
		tell_wait(audience, t, p, slot, now);
}

/* @p is being switched in, and its wait is about to be booked. */
noinline void lockstat_report_wait(const struct lockstat_thread *t, struct task_struct *p,
				   const struct lockstat_slot *slot, u64 now)
{
	const struct lockstat_draws *draws = &t->waker.draws;
	u64 ns = now - lockstat_thread_runnable_at(t);
	enum lockstat_sifting sifting = draws->sifting;

	if (!waker_is_known(t)) {
		draws = NULL;
		sifting = lockstat_sift(runnable_kind(t), ns);
	} else if (sifting != LOCKSTAT_UNSIFTED) {
		if (unlikely(draws->won))
			ns -= min_t(u64, draws->cue_ns, ns);
		/* Passed or held, it is now drawn for by this part alone. */
		if (!lockstat_is_fine(runnable_kind(t), ns)) {
			draws = NULL;
			sifting = LOCKSTAT_UNSIFTED;
		}
	}
	if (sifting != LOCKSTAT_HELD)
		draw_for_wait(t, p, slot, now, draws, lockstat_shift_of(sifting));
}

static void describe_stack(struct lockstat_event *event)
{
	unsigned long frames[OWN_FRAMES + LOCKSTAT_EVENT_FRAMES];
	unsigned int i, nr = 0, nr_saved = 0;

	if (IS_ENABLED(CONFIG_STACKTRACE))
		nr_saved = stack_trace_save(frames, ARRAY_SIZE(frames), 0);

	for (i = 0; i < nr_saved && nr < LOCKSTAT_EVENT_FRAMES; i++)
		if (nr || !within_module(frames[i], THIS_MODULE))
			event->frames[nr++] = frames[i];
}

static noinline void tell_contention(const struct lockstat_audience *audience,
				     const struct lockstat_thread *t,
				     const struct lockstat_slot *slot, bool spun, u64 now)
{
	const struct lockstat_contention *wait = &t->contention;
	struct lockstat_event event = {
		.type = spun ? LOCKSTAT_EVENT_KERNEL_SPIN :
			       LOCKSTAT_EVENT_KERNEL_SLEEP,
		.start_ns = wait->began_at,
		.runnable_ns = now,
		.end_ns = now,
		.address = (unsigned long)wait->lock,
	};

	describe_task(&event, current, slot);
	if (!spun && t->waker.stamp != wait->waker_stamp) {
		event.waker_pid = t->waker.pid;
		event.waker_tid = t->waker.tid;
	}
	if (audience->members)
		describe_stack(&event);
	lockstat_trace_contention(&event, audience->chosen_by);
	lockstat_audience_tell(audience, &event);
}

/* The current task has just got its kernel lock. */
void lockstat_report_contention(const struct lockstat_thread *t,
				const struct lockstat_slot *slot, bool spun,
				u64 now)
{
	const struct lockstat_contention *wait = &t->contention;
	const struct lockstat_ticket whole = {
		.ns = now - wait->began_at,
		.now = now,
		.site = (unsigned long)wait->lock,
		.kind = LOCKSTAT_KIND_KERNEL,
		.nr_stacks = 1,
	};
	struct lockstat_audience audience;

	if (lockstat_audience_find(&audience, current, whole.ns, &whole, NULL) ||
	    lockstat_trace_wants(LOCKSTAT_EVENT_KERNEL_SLEEP))
		tell_contention(&audience, t, slot, spun, now);
}

/* An interrupt has found the current task running, and only @listener is to hear of it. */
void lockstat_report_running(struct lockstat_listener *listener)
{
	const u64 now = lockstat_now();
	struct lockstat_audience audience = { .members = BIT(listener->place) };
	struct lockstat_event event = {
		.type = LOCKSTAT_EVENT_RUNNING,
		.start_ns = now,
		.runnable_ns = now,
		.end_ns = now,
	};

	audience.by_place[listener->place] = (struct lockstat_member){ listener, LOCKSTAT_CERTAIN };
	describe_task(&event, current, lockstat_slot_lookup(lockstat_task_cgroup(current)));
	lockstat_trace_running(now, audience.members);
	lockstat_audience_tell(&audience, &event);
}

/*
 * Describes the wait that @p is in, and copies its user registers to @regs.
 * Needs preemption off, and an RCU section. Returns false if it is in none.
 *
 * Nothing stops @p from running meanwhile, or from exiting and giving up the stack
 * that holds its registers. So the copy may fault, and is used only if the same
 * wait is still under way after it.
 */
bool lockstat_describe_waiter(struct lockstat_event *event, struct pt_regs *regs,
			      struct task_struct *p)
{
	const bool user = !(p->flags & (PF_KTHREAD | PF_IO_WORKER));
	struct lockstat_ongoing wait, after;
	u64 now = ktime_get_ns();

	if (!lockstat_ongoing_find(p, now, &wait) || (!user && !wait.runnable_at))
		return false;
	if (!user)
		memset(regs, 0, sizeof(*regs));
	else if (copy_from_kernel_nofault(regs, task_pt_regs(p), sizeof(*regs)))
		return false;
	/* The copy comes before the second look. */
	smp_rmb();
	if (!lockstat_ongoing_find(p, now, &after) || after.began_at != wait.began_at)
		return false;
	lockstat_ongoing_classify(p, now, &wait);

	now = max3(ktime_get_ns(), wait.began_at, wait.runnable_at);
	*event = (struct lockstat_event){
		.type = LOCKSTAT_EVENT_PREEMPT,
		.flags = LOCKSTAT_EVENT_UNFINISHED | (wait.seen ? 0 : LOCKSTAT_EVENT_NO_START),
		.start_ns = wait.began_at,
		.runnable_ns = max(wait.runnable_at ?: now, wait.began_at),
		.end_ns = now,
		.chance = LOCKSTAT_CERTAIN,
	};
	describe_task(event, p, lockstat_slot_lookup(lockstat_task_cgroup(p)));
	if (wait.slept)
		describe_call(event, wait.futex, p, regs);
	return true;
}
