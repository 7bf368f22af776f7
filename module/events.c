// SPDX-License-Identifier: GPL-2.0
/*
 * Describing one wait for the streams. This only reads what the probes keep, so
 * a listener changes no histogram.
 */
#include "events.h"

#include <linux/module.h>
#include <linux/stacktrace.h>

/* The most frames of ours that can lie above the lock's slow path. */
#define OWN_FRAMES 4

void lockstat_note_waker(struct lockstat_thread *t, u64 woken_at)
{
	const bool by_task = in_task();

	WRITE_ONCE(t->waker.pid, by_task ? current->tgid : 0);
	WRITE_ONCE(t->waker.tid, by_task ? current->pid : 0);
	WRITE_ONCE(t->waker.stamp, (u32)woken_at);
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
	event->cpu = smp_processor_id();
	event->cgroup_id = cgroup_id(lockstat_task_cgroup(p));
	event->cgroup_row = READ_ONCE(slot->serial);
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

static void describe_futex(struct lockstat_event *event,
			   const struct lockstat_thread *t,
			   struct task_struct *p)
{
	const struct lockstat_word word = lockstat_futex_word(p);
	struct lockstat_convoy convoy;

	event->address = word.address;
	if (word.shared)
		event->flags |= LOCKSTAT_EVENT_SHARED;
	if (t->handoff)
		event->flags |= LOCKSTAT_EVENT_HANDOFF;

	if (t->futex != LOCKSTAT_FUTEX_LOCK) {
		event->type = LOCKSTAT_EVENT_PARK;
		return;
	}
	event->type = LOCKSTAT_EVENT_LOCK;
	convoy = lockstat_convoy_measure(t);
	event->convoy_throttled_ns = convoy.throttled;
	event->convoy_preempted_ns = convoy.preempted;
}

static void describe_sleep(struct lockstat_event *event,
			   const struct lockstat_thread *t,
			   struct task_struct *p)
{
	if (t->futex)
		describe_futex(event, t, p);
	else if (p->in_iowait)
		event->type = LOCKSTAT_EVENT_IO;
	else
		event->type = LOCKSTAT_EVENT_SLEEP;

	if (!t->out_at)
		event->flags |= LOCKSTAT_EVENT_NO_START;

	if (t->waker.stamp == (u32)t->woken_at) {
		event->waker_pid = t->waker.pid;
		event->waker_tid = t->waker.tid;
	}
}

static void describe_runnable(struct lockstat_event *event,
			      const struct lockstat_thread *t,
			      const struct task_struct *p)
{
	const u64 runnable = event->end_ns - event->runnable_ns;
	const struct lockstat_part main = lockstat_legs_describe(t, p, event->runnable_ns,
								 event->end_ns, &event->throttled_ns);
	const u64 culprit = lockstat_handle_culprit(main.culprit);

	if (culprit == LOCKSTAT_CULPRIT_UNKNOWN || culprit == LOCKSTAT_CULPRIT_OTHERS)
		return;

	event->culprit_ns = min(main.ns, runnable - event->throttled_ns);
	if (culprit == LOCKSTAT_CULPRIT_IDLE)
		event->flags |= LOCKSTAT_EVENT_CULPRIT_IDLE;
	else
		event->culprit_row = culprit;
}

/* @p is being switched in, and its wait is about to be booked. */
void lockstat_report_wait(const struct lockstat_thread *t,
			  struct task_struct *p,
			  const struct lockstat_slot *slot, u64 now)
{
	const u64 runnable_at = lockstat_thread_runnable_at(t);
	const u64 start = t->out_at ?: runnable_at;
	struct lockstat_audience audience;
	struct lockstat_event event;

	if (!lockstat_audience_find(&audience, p, now - start))
		return;

	event = (struct lockstat_event){
		.type = LOCKSTAT_EVENT_PREEMPT,
		.start_ns = start,
		.runnable_ns = runnable_at,
		.end_ns = now,
	};
	describe_task(&event, p, slot);
	describe_runnable(&event, t, p);
	if (t->state == LOCKSTAT_SLEEPING)
		describe_sleep(&event, t, p);
	lockstat_audience_tell(&audience, &event);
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

/* The current task has just got its kernel lock. */
void lockstat_report_contention(const struct lockstat_contention *wait,
				const struct lockstat_slot *slot, bool spun,
				u64 now)
{
	struct lockstat_audience audience;
	struct lockstat_event event;

	if (!lockstat_audience_find(&audience, current, now - wait->began_at))
		return;

	event = (struct lockstat_event){
		.type = spun ? LOCKSTAT_EVENT_KERNEL_SPIN :
			       LOCKSTAT_EVENT_KERNEL_SLEEP,
		.start_ns = wait->began_at,
		.runnable_ns = now,
		.end_ns = now,
		.address = (unsigned long)wait->lock,
	};
	describe_task(&event, current, slot);
	describe_stack(&event);
	lockstat_audience_tell(&audience, &event);
}
