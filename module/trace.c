// SPDX-License-Identifier: GPL-2.0
/*
 * Firing trace events in the thread that waited, so that whoever samples them
 * gets that thread's stack.
 *
 * A wait ends in sched_switch, where the stack and the memory map are still the
 * previous task's. So we queue a hard irq_work. It runs as finish_task_switch()
 * turns interrupts on, in the new task, which is still inside the call that
 * slept. Nothing promises that the interrupt is so prompt; if the task has moved
 * on, the event is counted as missed, and never fired with the wrong stack.
 */
#include "trace.h"

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>

#include "audience.h"
#include "compat.h"

/**
 * struct arrival - The wait that has just ended on a CPU
 * @work: Fires its events
 * @task: Its task, only ever compared; NULL once @work has run
 * @ip: Where in user space that task was
 * @sp: Likewise
 * @streams: Those that want its stack
 * @nr_missed: How many waits @work came too late for
 * @event: The wait
 */
struct arrival {
	struct irq_work work;
	const struct task_struct *task;
	unsigned long ip;
	unsigned long sp;
	u8 streams;
	u64 nr_missed;
	struct lockstat_event event;
};

static DEFINE_PER_CPU(struct arrival, arrivals);
static atomic_t nr_events_on __read_mostly;

static int trace_event_on(void)
{
	atomic_inc(&nr_events_on);
	lockstat_listening_begin(true);
	return 0;
}

static void trace_event_off(void)
{
	lockstat_listening_end(true);
	atomic_dec(&nr_events_on);
}

#define CREATE_TRACE_POINTS
#include "trace_cue.h"
#include "trace_waits.h"
/* The files after this one include the kernel's own events. */
#undef CREATE_TRACE_POINTS

bool lockstat_trace_is_on(void)
{
	return atomic_read(&nr_events_on);
}

bool lockstat_trace_wants(enum lockstat_event_type type)
{
	switch (type) {
	case LOCKSTAT_EVENT_PREEMPT:
		return trace_preempt_wait_enabled();
	case LOCKSTAT_EVENT_LOCK:
		return trace_lock_wait_enabled();
	case LOCKSTAT_EVENT_PARK:
		return trace_park_wait_enabled();
	case LOCKSTAT_EVENT_IO:
		return trace_io_wait_enabled();
	case LOCKSTAT_EVENT_SLEEP:
		return trace_sleep_wait_enabled();
	default:
		return trace_kernel_lock_wait_enabled();
	}
}

/* In the thread that waited. */
static void fire(const struct lockstat_event *event, u8 streams)
{
	struct lockstat_cue cue = { event->end_ns, event->tid, streams, LOCKSTAT_CUE_WAITER };

	switch (event->type) {
	case LOCKSTAT_EVENT_PREEMPT:
		trace_preempt_wait(event);
		break;
	case LOCKSTAT_EVENT_LOCK:
		trace_lock_wait(event);
		break;
	case LOCKSTAT_EVENT_PARK:
		trace_park_wait(event);
		break;
	case LOCKSTAT_EVENT_IO:
		trace_io_wait(event);
		cue.role = LOCKSTAT_CUE_SLEEPER;
		break;
	case LOCKSTAT_EVENT_SLEEP:
		trace_sleep_wait(event);
		cue.role = LOCKSTAT_CUE_SLEEPER;
		break;
	default:
		trace_kernel_lock_wait(event);
	}
	if (streams)
		trace_stack_cue(&cue);
}

static void note_missed(struct arrival *arrival)
{
	WRITE_ONCE(arrival->nr_missed, arrival->nr_missed + 1);
}

static void arrive(struct irq_work *work)
{
	struct arrival *arrival = container_of(work, struct arrival, work);
	struct pt_regs *regs = task_pt_regs(current);

	if (arrival->task == current && arrival->ip == instruction_pointer(regs) &&
	    arrival->sp == user_stack_pointer(regs))
		fire(&arrival->event, arrival->streams);
	else
		note_missed(arrival);
	/* Pairs with lockstat_trace_sync(): perf has its samples. */
	smp_store_release(&arrival->task, NULL);
}

/* @p is being switched in. Call this before any stream is told of @event. */
void lockstat_trace_wait(struct task_struct *p, const struct lockstat_event *event, u8 streams)
{
	struct arrival *arrival = this_cpu_ptr(&arrivals);

	if (!streams && !lockstat_trace_wants(event->type))
		return;
	/* As for a chore: a dying CPU may have run its last irq_work. */
	if (!cpu_online(smp_processor_id()))
		return;

	if (arrival->task)
		note_missed(arrival);
	WRITE_ONCE(arrival->task, p);
	arrival->ip = instruction_pointer(task_pt_regs(p));
	arrival->sp = user_stack_pointer(task_pt_regs(p));
	arrival->streams = streams;
	arrival->event = *event;
	irq_work_queue(&arrival->work);
}

/*
 * Waits for the events of every wait that a stream has heard of from @cpu.
 * Several readers may be here. Where irq_work has no interrupt of its own,
 * irq_work_sync() sleeps, and would wake only one of them.
 */
void lockstat_trace_sync(unsigned int cpu)
{
	/* Pairs with the release in arrive(). */
	while (smp_load_acquire(&per_cpu(arrivals, cpu).task)) {
		cond_resched();
		cpu_relax();
	}
}

/* The current task has just got its kernel lock. */
void lockstat_trace_contention(const struct lockstat_event *event, u8 streams)
{
	fire(event, event->type == LOCKSTAT_EVENT_KERNEL_SPIN ? 0 : streams);
}

/* The current task is waking @p. */
noinline void lockstat_trace_waker(const struct task_struct *p, u64 woken_at, u8 streams)
{
	trace_stack_cue(&(struct lockstat_cue){ woken_at, p->pid, streams, LOCKSTAT_CUE_WAKER });
}

/* An interrupt has found the current task running. */
void lockstat_trace_running(u64 now, u8 streams)
{
	trace_stack_cue(&(struct lockstat_cue){ now, current->pid, streams, LOCKSTAT_CUE_WAITER });
}

#if defined(CONFIG_EVENT_TRACING) && defined(CONFIG_PERF_EVENTS)
int lockstat_trace_describe_cue(struct lockstat_stream_stacks *stacks)
{
	stacks->tracepoint = event_stack_cue.event.type;
	stacks->offset = offsetof(struct trace_event_raw_stack_cue, at_ns);
	/* It has no number if the kernel's tracing never started. */
	return stacks->tracepoint ? 0 : -EOPNOTSUPP;
}

/*
 * perf may let any user count an event in a thread of their own. That would turn
 * it on for the whole host, and pin the module. An event that is inherited is made
 * by whoever forks, and was allowed with its parent.
 */
static int check_perf_user(struct trace_event_call *call, struct perf_event *event)
{
	return event->parent || perfmon_capable() ? 0 : -EPERM;
}

/* TRACE_EVENT_PERF_PERM() is an initcall, and a module has only one. */
static void restrict_perf(void)
{
	event_preempt_wait.perf_perm = check_perf_user;
	event_lock_wait.perf_perm = check_perf_user;
	event_park_wait.perf_perm = check_perf_user;
	event_io_wait.perf_perm = check_perf_user;
	event_sleep_wait.perf_perm = check_perf_user;
	event_kernel_lock_wait.perf_perm = check_perf_user;
	event_stack_cue.perf_perm = check_perf_user;
}
#else
int lockstat_trace_describe_cue(struct lockstat_stream_stacks *stacks)
{
	return -EOPNOTSUPP;
}

static void restrict_perf(void)
{
}
#endif

u64 lockstat_trace_nr_missed(void)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(arrivals, cpu).nr_missed);
	return sum;
}

int lockstat_trace_init(void)
{
	unsigned int cpu;

	restrict_perf();
	for_each_possible_cpu(cpu)
		lockstat_init_hard_irq_work(&per_cpu(arrivals, cpu).work, arrive);
	return 0;
}

/* The probes are gone. */
void lockstat_trace_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(arrivals, cpu).work);
}
