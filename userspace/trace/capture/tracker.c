// SPDX-License-Identifier: GPL-2.0
/*
 * The module stamps a wait's start just before perf samples the switch, so a
 * wait's stack is the thread's last sample, if that lies within the wait.
 */
#include "trace/capture/tracker.h"

#include <sched.h>
#include <stdlib.h>

#include "common/units.h"
#include "trace/capture/files.h"
#include "trace/capture/host_clock.h"
#include "trace/capture/process.h"

#define SWEEP_NS (2 * NSEC_PER_SEC)
/* A wakeup can begin just before its thread has left the CPU. */
#define EARLY_WAKE_NS NSEC_PER_MSEC
#define MAX_CPUS 8192

struct sighting {
	const struct stack *stack;
	uint64_t time_ns;
	uint32_t tid;
};

struct tracked_thread {
	/* When it was found to have exited, or 0. */
	uint64_t gone_ns;
	/* Its tid is 0 until it is first needed. */
	struct thread thread;
	struct sighting left, woken;
};

struct tracked_process {
	uint64_t gone_ns;
	/* Its mappings are right unless perf has lost records since. */
	uint64_t lost_when_read;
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
	tracked->lost_when_read = tracker->lost_stacks;
	return tracked;
}

static struct process *process_of(struct tracker *tracker, uint32_t pid)
{
	struct tracked_process *tracked = MAP_FIND(&tracker->processes, pid);

	if (tracked && tracked->lost_when_read == tracker->lost_stacks)
		return &tracked->process;
	if (!tracked) {
		tracked = blank_process(tracker, pid);
		read_comm(pid, tracked->process.comm);
	}
	tracked->lost_when_read = tracker->lost_stacks;
	if (tracker->has_maps)
		process_read_maps(&tracked->process);
	return &tracked->process;
}

static struct tracked_thread *thread_of(struct tracker *tracker, uint32_t tid)
{
	return MAP_GET(&tracker->threads, tid, struct tracked_thread);
}

static void take_sample(struct tracker *tracker, const struct item *item)
{
	struct sighting sighting = { .time_ns = item->time_ns,
				     .tid = item->tid };

	/* A thread that has been reaped has no number. */
	if ((int32_t)item->pid <= 0)
		return;
	sighting.stack =
		process_unwind(process_of(tracker, item->pid), &item->sample);
	if (item->kind == ITEM_WAKE)
		thread_of(tracker, item->sample.wakee_tid)->woken = sighting;
	else
		thread_of(tracker, item->tid)->left = sighting;
}

static void take_fork(struct tracker *tracker, const struct item *item)
{
	const struct process *parent;

	*thread_of(tracker, item->tid) = (struct tracked_thread){ 0 };
	if (item->pid == item->parent_pid)
		return;
	parent = process_of(tracker, item->parent_pid);
	process_inherit(&blank_process(tracker, item->pid)->process, parent);
}

static void take_exec(struct tracker *tracker, const struct item *item)
{
	memcpy(blank_process(tracker, item->pid)->process.comm, item->comm,
	       COMM_SIZE);
	/* A program such as taskset may have changed its CPUs. */
	thread_of(tracker, item->tid)->thread = (struct thread){ 0 };
}

static const struct stack *kernel_stack(struct tracker *tracker,
					const struct lockstat_event *event)
{
	const struct symbol *frames[LOCKSTAT_EVENT_FRAMES];
	size_t nr;

	for (nr = 0; nr < ARRAY_SIZE(frames) && event->frames[nr]; nr++) {
		const uint64_t address = event->frames[nr] - 1;
		struct symbol *frame;

		frame = MAP_GET(&tracker->kernel_frames, address,
				struct symbol);
		if (!frame->name) {
			*frame = (struct symbol){ SYMBOL_KERNEL, "", "",
						  address };
			symtab_name(&tracker->kernel, frame);
			/* Where the kernel's code lies is a secret. */
			frame->address = 0;
		}
		frames[nr] = frame;
	}
	return stack_intern(frames, nr, nr == ARRAY_SIZE(frames));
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
		*thread = (struct thread){ event->waker_pid, event->waker_tid };
		read_comm(thread->tid, thread->comm);
		read_comm(thread->pid, thread->process);
	}
	return *thread;
}

static void take_event(struct tracker *tracker,
		       const struct lockstat_event *event, struct wait *wait)
{
	struct tracked_thread *tracked = thread_of(tracker, event->tid);
	struct process *process = process_of(tracker, event->pid);
	const struct sighting *left = &tracked->left, *woken = &tracked->woken;

	describe_waiter(&tracked->thread, process, event);
	*wait = (struct wait){
		.type = event->type,
		.flags = event->flags,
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
	};
	wait_fit_parts(wait);

	if (left->time_ns >= wait->start_ns && left->time_ns <= wait->end_ns)
		wait->stack = left->stack;
	if (event->waker_tid) {
		wait->waker = describe_waker(tracker, event);
		if (woken->tid == event->waker_tid &&
		    woken->time_ns + EARLY_WAKE_NS >= wait->runnable_ns)
			wait->waker_stack = woken->stack;
	}
	if (wait_is_futex(wait) && wait->address)
		wait->place =
			process_place(process, wait->address,
				      wait->flags & LOCKSTAT_EVENT_SHARED);
	if (wait_is_kernel_lock(wait))
		wait->kernel_stack = kernel_stack(tracker, event);
}

/* One wait with its times out of order would make the whole file unreadable. */
static bool is_sound(const struct lockstat_event *event)
{
	return wait_type_name(event->type) &&
	       event->start_ns <= event->runnable_ns &&
	       event->runnable_ns <= event->end_ns;
}

bool tracker_take(struct tracker *tracker, const struct item *item,
		  struct wait *wait)
{
	switch (item->kind) {
	case ITEM_SWITCH:
	case ITEM_WAKE:
		take_sample(tracker, item);
		break;
	case ITEM_MAP:
		process_map(process_of(tracker, item->pid), &item->region);
		break;
	case ITEM_FORK:
		take_fork(tracker, item);
		break;
	case ITEM_EXEC:
		take_exec(tracker, item);
		break;
	case ITEM_LOST:
		tracker->lost_stacks += item->nr_lost;
		break;
	case ITEM_EVENT:
		if (!is_sound(&item->event))
			break;
		take_event(tracker, &item->event, wait);
		return true;
	}
	return false;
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

void tracker_finish(struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->processes.nr; i++) {
		struct tracked_process *tracked = tracker->processes.values[i];

		process_clear(&tracked->process, tracker->writer);
	}
	map_free(&tracker->processes, NULL);
	map_free(&tracker->threads, NULL);
}
