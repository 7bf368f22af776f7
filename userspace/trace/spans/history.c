// SPDX-License-Identifier: GPL-2.0
#include "trace/spans/history.h"

#include <stdlib.h>

#include "common/units.h"
#include "trace/analysis/finder.h"
#include "trace/progress.h"

#define SO "and a wait that is missing would count as time on the CPU"

int check_recording_is_complete(const struct recording *recording)
{
	const struct recording_head *head = &recording->head;

	if (head->flags & RECORDING_CHOSEN_ONLY)
		return fail(
			"%s has only the waits that were chosen for a stack, " SO
			"; make a recording with 'lockstat-trace record'",
			recording->name);
	if (head->sample_period > 1)
		return fail("%s sampled one wait in %" PRIu64 ", " SO
			    "; record without --sample",
			    recording->name, head->sample_period);
	if (head->min_ns)
		return fail("%s filtered out the waits under %s, " SO
			    "; record without --min",
			    recording->name,
			    format_duration(head->min_ns).text);
	if (recording->progress.lost_waits)
		return fail(
			"%s lost %s of its waits, " SO
			"; record with a larger --buffer, or with --no-stacks",
			recording->name,
			format_count(recording->progress.lost_waits).text);
	return 0;
}

static enum absence_kind kind_of(const struct wait *wait,
				 const struct lock *lock)
{
	if (lock)
		return ABSENCE_LOCK;
	if (wait->type == LOCKSTAT_EVENT_PREEMPT)
		return ABSENCE_PREEMPT;
	return wait->type == LOCKSTAT_EVENT_IO ? ABSENCE_IO : ABSENCE_SLEEP;
}

/*
 * A wait under way shows when its thread stopped running, and no more. It has
 * not ended on any CPU, and the model counts the CPUs that waits end on.
 */
static void trim_unfinished(struct wait *wait,
			    const struct thread_history *thread)
{
	wait->flags &= ~(LOCKSTAT_EVENT_HANDOFF | LOCKSTAT_EVENT_CULPRIT_IDLE);
	wait->throttled_ns = wait->culprit_ns = wait->culprit_row = 0;
	if (!thread->nr)
		return;
	wait->cpu = thread->absences[thread->nr - 1].cpu;
	if (!wait->cgroup_row && thread->cgroup)
		wait->cgroup_row = thread->cgroup->row;
}

static void add_wait(struct thread_history *thread,
		     const struct recording *recording, struct wait *wait,
		     struct lock_finder *finder)
{
	const struct lock *lock = lock_finder_find(finder, wait);
	const bool may_be_lock = words_wait_is_doubtful(&finder->words, wait);
	const struct absence last = thread->nr ?
					    thread->absences[thread->nr - 1] :
					    (struct absence){ 0 };
	const bool handoff = wait->flags & LOCKSTAT_EVENT_HANDOFF;

	/* A file may hold anything, and searches rely on the order. */
	wait->start_ns = max_u64(wait->start_ns, last.end_ns);
	wait->runnable_ns = max_u64(wait->runnable_ns, last.end_ns);
	wait->end_ns = max_u64(wait->end_ns, last.end_ns);
	wait_fit_parts(wait);

	thread->thread = wait->thread;
	thread->may_hide_locks |= may_be_lock;
	thread->cgroup = recording_cgroup(recording, wait->cgroup_row);
	*APPEND(thread->absences, thread->nr) = (struct absence){
		.start_ns = wait->start_ns,
		.runnable_ns = wait->runnable_ns,
		.end_ns = wait->end_ns,
		.throttled_sum_ns = last.throttled_sum_ns + wait->throttled_ns,
		.culprit_ns = wait->culprit_ns,
		.culprit = recording_cgroup(recording, wait->culprit_row),
		.lock = lock ? lock->name : NULL,
		.cpu = wait->cpu,
		.kind = kind_of(wait, lock),
		.handoff = handoff,
		.cpu_was_idle = wait->flags & LOCKSTAT_EVENT_CULPRIT_IDLE,
		.woken_by_peer = handoff ||
				 (wait->waker.tid &&
				  wait->waker.pid == wait->thread.pid),
		.may_be_lock = may_be_lock,
	};
}

/* A kernel lock's wait ends after the sleeps that it spans. */
static void mark_kernel_lock(struct thread_history *thread,
			     const struct wait *wait)
{
	for (size_t i = thread->nr; i--;) {
		struct absence *absence = &thread->absences[i];

		if (absence->start_ns < wait->start_ns ||
		    absence->for_kernel_lock)
			break;
		absence->for_kernel_lock = true;
	}
}

void history_build(struct history *history, struct recording *recording)
{
	struct lock_finder *finder;
	struct wait wait;

	*history = (struct history){ 0 };
	progress_begin("naming the locks");
	finder = lock_finder_new(&history->locks, recording);
	progress_begin("reading the waits");
	recording_rewind(recording);
	while (recording_next(recording, &wait)) {
		struct thread_history *thread = MAP_GET(&history->threads,
							wait.thread.tid,
							struct thread_history);

		recording_clip(recording, &wait);
		if (wait_is_unfinished(&wait))
			trim_unfinished(&wait, thread);
		if (wait.type == LOCKSTAT_EVENT_KERNEL_SLEEP)
			mark_kernel_lock(thread, &wait);
		else if (!wait_is_kernel_lock(&wait))
			add_wait(thread, recording, &wait, finder);
	}
	lock_finder_free(finder);
}

static void release_thread(void *value)
{
	free(((struct thread_history *)value)->absences);
}

void history_free(struct history *history)
{
	map_free(&history->threads, release_thread);
	lock_report_free(&history->locks);
}

size_t absence_after(const struct thread_history *thread, uint64_t ns)
{
	size_t low = 0, high = thread->nr;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (thread->absences[middle].end_ns > ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static uint64_t throttled_sum_before(const struct thread_history *thread,
				     size_t index)
{
	return index ? thread->absences[index - 1].throttled_sum_ns : 0;
}

uint64_t absence_throttled_ns(const struct thread_history *thread, size_t index)
{
	return thread->absences[index].throttled_sum_ns -
	       throttled_sum_before(thread, index);
}

static uint64_t throttled_until(const struct thread_history *thread,
				uint64_t ns)
{
	const size_t i = absence_after(thread, ns);
	const uint64_t sum = throttled_sum_before(thread, i);

	if (i == thread->nr)
		return sum;
	return sum +
	       min_u64(sub_saturating(ns, thread->absences[i].runnable_ns),
		       absence_throttled_ns(thread, i));
}

uint64_t throttled_between(const struct thread_history *thread, uint64_t from,
			   uint64_t to)
{
	if (!throttled_sum_before(thread, thread->nr))
		return 0;
	return throttled_until(thread, to) - throttled_until(thread, from);
}
