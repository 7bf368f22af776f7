// SPDX-License-Identifier: GPL-2.0
/*
 * A sample comes before its wait, and bears the time at which the wait ended or
 * was woken. Processes outside the scope are followed only as far as is cheap.
 */
#include "tracer/capture/tracker.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>

#include "common/units.h"
#include "tracer/capture/kernel.h"
#include "tracer/files.h"
#include "tracer/host_clock.h"
#include "tracer/unwind/image.h"
#include "tracer/unwind/process.h"

#define SWEEP_NS (2 * NSEC_PER_SEC)
#define MAX_CPUS 8192

struct sighting {
	const struct stack *stack, *kernel_stack;
	uint64_t time_ns;
	uint32_t holder;
};

struct tracked_thread {
	/* When it was found to have exited, or 0. */
	uint64_t gone_ns;
	/* Its tid is 0 until it is first needed. */
	struct thread thread;
	struct sighting waited, woken;
	/* It has had an event, and that was in this row. */
	bool is_in_scope;
	uint64_t row;
};

struct tracked_process {
	uint64_t gone_ns;
	/* Its mappings are right unless perf has lost records since. */
	uint64_t overflows_when_read;
	/* A wait of its own, or of an ancestor, has been seen. */
	bool in_scope;
	struct process process;
};

uint32_t allowed_cpus(uint32_t tid)
{
	cpu_set_t set[MAX_CPUS / CPU_SETSIZE];

	if (sched_getaffinity((pid_t)tid, sizeof(set), set))
		return 0;
	return CPU_COUNT_S(sizeof(set), set);
}

static void read_comm(uint32_t tid, char comm[COMM_SIZE])
{
	char name[32];

	snprintf(name, sizeof(name), "/proc/%u/comm", tid);
	memset(comm, 0, COMM_SIZE);
	read_line(name, comm, COMM_SIZE);
}

static struct tracked_process *blank_process(struct tracker *tracker,
					     uint32_t pid)
{
	struct tracked_process *tracked =
		MAP_GET(&tracker->processes, pid, struct tracked_process);

	process_clear(&tracked->process, tracker->writer);
	tracked->process.pid = pid;
	tracked->gone_ns = 0;
	tracked->overflows_when_read = tracker->nr_overflows;
	return tracked;
}

static struct tracked_process *process_of(struct tracker *tracker, uint32_t pid)
{
	struct tracked_process *tracked = MAP_FIND(&tracker->processes, pid);

	if (tracked && tracked->overflows_when_read == tracker->nr_overflows)
		return tracked;
	if (!tracked) {
		tracked = blank_process(tracker, pid);
		read_comm(pid, tracked->process.comm);
	}
	tracked->overflows_when_read = tracker->nr_overflows;
	if (tracker->has_maps)
		process_read_maps(&tracked->process);
	return tracked;
}

static struct process *process_in_scope(struct tracker *tracker, uint32_t pid)
{
	struct tracked_process *tracked = process_of(tracker, pid);

	if (!tracked->in_scope)
		process_read_program(&tracked->process);
	tracked->in_scope = true;
	return &tracked->process;
}

void tracker_expect(struct tracker *tracker, uint32_t pid)
{
	process_in_scope(tracker, pid);
}

static struct tracked_thread *thread_of(struct tracker *tracker, uint32_t tid)
{
	return MAP_GET(&tracker->threads, tid, struct tracked_thread);
}

/* The thread that a lock's own bytes name as its holder, in its pid namespace. */
static uint32_t holder_of(const uint32_t words[3], const struct stack *stack)
{
	const uint32_t tid = words[0] & FUTEX_TID_MASK;

	/* A robust or PI mutex. musl's plain one has EBUSY in the same place. */
	if (words[0] & FUTEX_WAITERS)
		return tid == EBUSY ? 0 : tid;
	/* glibc's plain mutex. Any other lock may have any number after it. */
	for (size_t i = 0; words[0] == 2 && stack && i < stack->nr_frames; i++)
		if (has_suffix(stack->frames[i]->name, "pthread_mutex_lock"))
			return words[2];
	return 0;
}

static void take_sample(struct tracker *tracker, const struct item *item)
{
	const struct sample *sample = &item->sample;
	struct sighting sighting = { .time_ns = item->time_ns };

	/* A process that has been reaped has no number. */
	if ((int32_t)item->pid > 0 && sample->has_regs)
		sighting.stack = process_unwind(
			&process_of(tracker, item->pid)->process, sample);
	if (item->kind == ITEM_WAKER) {
		thread_of(tracker, sample->wakee_tid)->woken = sighting;
		return;
	}
	sighting.kernel_stack = kernel_stack_of_sleep(tracker->stream, sample);
	sighting.holder = holder_of(sample->lock_words, sighting.stack);
	thread_of(tracker, item->tid)->waited = sighting;
}

/* One that is not followed has its maps read when it is first needed. */
static void take_map(struct tracker *tracker, const struct item *item)
{
	struct tracked_process *tracked =
		MAP_FIND(&tracker->processes, item->pid);

	if (tracked)
		process_map(&tracked->process, &item->region,
			    tracked->in_scope && tracker->reads_ahead);
}

static void take_fork(struct tracker *tracker, const struct item *item)
{
	struct tracked_thread *thread = MAP_FIND(&tracker->threads, item->tid);
	struct tracked_process *parent, *child;

	if (thread)
		*thread = (struct tracked_thread){ 0 };
	if (item->pid == item->parent_pid)
		return;
	parent = process_of(tracker, item->parent_pid);
	child = blank_process(tracker, item->pid);
	child->in_scope = parent->in_scope;
	process_inherit(&child->process, &parent->process);
}

static void take_exec(struct tracker *tracker, const struct item *item)
{
	struct tracked_thread *tracked = MAP_FIND(&tracker->threads, item->tid);

	memcpy(blank_process(tracker, item->pid)->process.comm, item->comm,
	       COMM_SIZE);
	/* A program such as taskset may have changed its CPUs. */
	if (tracked)
		tracked->thread = (struct thread){ 0 };
}

void tracker_take_item(struct tracker *tracker, const struct item *item)
{
	switch (item->kind) {
	case ITEM_WAITER:
	case ITEM_WAKER:
		take_sample(tracker, item);
		break;
	case ITEM_MAP:
		take_map(tracker, item);
		break;
	case ITEM_FORK:
		take_fork(tracker, item);
		break;
	case ITEM_EXEC:
		take_exec(tracker, item);
		break;
	case ITEM_EXIT:
		break;
	case ITEM_LOST:
		tracker->nr_overflows++;
		break;
	}
}

bool tracker_take_exit(struct tracker *tracker, const struct item *item,
		       struct wait *moment)
{
	const struct tracked_thread *tracked =
		MAP_FIND(&tracker->threads, item->tid);

	if (!tracked || !tracked->is_in_scope)
		return false;
	*moment = (struct wait){
		.type = MOMENT_EXIT,
		.start_ns = item->time_ns,
		.runnable_ns = item->time_ns,
		.end_ns = item->time_ns,
		.cgroup_row = tracked->row,
		.thread = tracked->thread,
	};
	/* It has had none since its exec. */
	if (!tracked->thread.tid) {
		moment->thread = (struct thread){ item->pid, item->tid };
		memcpy(moment->thread.comm,
		       process_of(tracker, item->pid)->process.comm, COMM_SIZE);
		memcpy(moment->thread.process, moment->thread.comm, COMM_SIZE);
	}
	return true;
}

static void describe_waiter(struct thread *thread, struct process *process,
			    const struct lockstat_event *event)
{
	if (!thread->ns_tid)
		thread->cpus = allowed_cpus(event->tid);
	thread->pid = event->pid;
	thread->tid = event->tid;
	thread->ns_pid = process->ns_pid = event->ns_pid ?: process->ns_pid;
	thread->ns_tid = event->ns_tid ?: thread->ns_tid;
	thread->flags = process->go ? THREAD_GO : 0;
	memcpy(thread->comm, event->comm, COMM_SIZE - 1);
	if (event->pid == event->tid || !*process->comm)
		memcpy(process->comm, thread->comm, COMM_SIZE);
	memcpy(thread->process, process->comm, COMM_SIZE);
}

/* The waker may be outside the scope, and then has no waits to tell its name. */
static struct thread describe_waker(struct tracker *tracker,
				    const struct lockstat_event *event)
{
	struct thread *thread = &thread_of(tracker, event->waker_tid)->thread;

	if (thread->pid != event->waker_pid) {
		const struct tracked_process *known =
			MAP_FIND(&tracker->processes, event->waker_pid);

		*thread = (struct thread){ event->waker_pid, event->waker_tid };
		read_comm(thread->tid, thread->comm);
		read_comm(thread->pid, thread->process);
		/* It has exited, but perf told of its exec. */
		if (!*thread->process && known)
			memcpy(thread->process, known->process.comm, COMM_SIZE);
		if (!*thread->comm)
			memcpy(thread->comm, thread->process, COMM_SIZE);
	}
	return *thread;
}

static void join_stacks(struct tracker *tracker, struct tracked_thread *tracked,
			const struct lockstat_event *event, struct wait *wait)
{
	const struct sighting *waited = &tracked->waited;
	struct sighting *woken = &tracked->woken;

	wait->chance = event->chance;
	wait->waker_chance = event->waker_chance;
	if (waited->time_ns == event->end_ns) {
		wait->stack = waited->stack;
		wait->kernel_stack = waited->kernel_stack;
		wait->holder_tid = waited->holder;
	} else if (event->type != LOCKSTAT_EVENT_KERNEL_SPIN) {
		tracker->lost_stacks++;
	}

	if (!event->waker_chance)
		return;
	wait->cue_ns = min_u64(event->cue_ns, wait_queued_ns(wait));
	/* A wakeup can begin before its thread has left the CPU. */
	if (woken->time_ns == event->runnable_ns ||
	    (woken->time_ns && event->runnable_ns == event->start_ns))
		wait->waker_stack = woken->stack;
	else
		tracker->lost_stacks++;
	woken->time_ns = 0;
}

/* One wait with its times out of order would make the whole file unreadable. */
static bool is_sound(const struct lockstat_event *event)
{
	return (wait_type_name(event->type) || type_is_moment(event->type)) &&
	       event->start_ns <= event->runnable_ns &&
	       event->runnable_ns <= event->end_ns;
}

/* Reports go by a wait's stack, and read the same whether or not serve ran. */
static enum lockstat_event_type
unhinted_type(const struct lockstat_event *event)
{
	if (!(event->flags & LOCKSTAT_EVENT_HINTED))
		return event->type;
	return event->type == LOCKSTAT_EVENT_LOCK ? LOCKSTAT_EVENT_PARK :
						    LOCKSTAT_EVENT_LOCK;
}

bool tracker_take_event(struct tracker *tracker,
			const struct lockstat_event *event, struct wait *wait)
{
	struct tracked_thread *tracked = thread_of(tracker, event->tid);
	struct process *process = process_in_scope(tracker, event->pid);

	if (!is_sound(event))
		return false;
	describe_waiter(&tracked->thread, process, event);
	tracked->is_in_scope = true;
	tracked->row = event->cgroup_row;
	/* Were any field left out, the compiler would first clear them all, slowly. */
	*wait = (struct wait){
		.type = unhinted_type(event),
		.flags = event->flags & ~LOCKSTAT_EVENT_HINTED,
		.cpu = event->cpu,
		.start_ns = event->start_ns,
		.runnable_ns = event->runnable_ns,
		.end_ns = event->end_ns,
		.throttled_ns = event->throttled_ns,
		.convoy_throttled_ns = event->convoy_throttled_ns,
		.convoy_preempted_ns = event->convoy_preempted_ns,
		.address = event->address,
		.cgroup_row = event->cgroup_row,
		.culprit_row = event->culprit_row,
		.culprit_ns = event->culprit_ns,
		.thread = tracked->thread,
		.waker = event->waker_tid ? describe_waker(tracker, event) :
					    (struct thread){ 0 },
		.stack = NULL,
		.kernel_stack = NULL,
		.waker_stack = NULL,
		.place = NULL,
		.chance = 0,
		.waker_chance = 0,
		.cue_ns = 0,
		.holder_tid = 0,
	};
	wait_fit_parts(wait);

	if (tracker->has_stacks && event->chance)
		join_stacks(tracker, tracked, event, wait);
	if (wait_is_futex(wait) && wait->address)
		wait->place =
			process_place(process, wait->address,
				      wait->flags & LOCKSTAT_EVENT_SHARED);
	if (wait_is_kernel_lock(wait))
		wait->kernel_stack =
			kernel_stack_of_lock(tracker->stream, event);
	return true;
}

/* A thread still waits after perf has reported its exit, so ask the kernel. */
static bool is_over(const void *value, uint64_t *gone_ns, uint64_t until_ns)
{
	const uint32_t *id = map_key(value);

	if (sched_getscheduler((pid_t)*id) >= 0)
		*gone_ns = 0;
	else if (!*gone_ns)
		*gone_ns = host_monotonic_ns();
	return *gone_ns && *gone_ns < until_ns;
}

void tracker_sweep(struct tracker *tracker, uint64_t until_ns)
{
	if (until_ns - tracker->swept_ns < SWEEP_NS)
		return;
	tracker->swept_ns = until_ns;

	for (size_t i = tracker->threads.nr; i--;) {
		struct tracked_thread *tracked = tracker->threads.values[i];

		if (is_over(tracked, &tracked->gone_ns, until_ns))
			map_remove(&tracker->threads, tracked);
	}
	for (size_t i = tracker->processes.nr; i--;) {
		struct tracked_process *tracked = tracker->processes.values[i];

		if (is_over(tracked, &tracked->gone_ns, until_ns)) {
			process_clear(&tracked->process, tracker->writer);
			map_remove(&tracker->processes, tracked);
		}
	}
}

void tracker_find_late_names(struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->processes.nr; i++) {
		const struct tracked_process *tracked =
			tracker->processes.values[i];
		const struct process *process = &tracked->process;

		if (process->jit)
			jit_name(process->jit, process->ns_pid,
				 tracker->writer);
	}
	images_rename(tracker->writer);
}
