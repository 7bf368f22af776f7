// SPDX-License-Identifier: GPL-2.0
#include "tracer/threads/traced.h"

#include <stdlib.h>

#include "common/units.h"
#include "tracer/progress.h"
#include "tracer/threads/guesses.h"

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

struct builder {
	struct traced_threads *traced;
	/* Of struct thread_history *: the latest thread to have each id. */
	struct map by_tid;
	struct site_guesses guesses;
};

/* @is_new: the id may have passed to another thread. */
static struct thread_history *
thread_of(struct builder *builder, const struct thread *thread, bool is_new)
{
	struct thread_history **latest = map_get(&builder->by_tid, &thread->tid,
						 sizeof(thread->tid),
						 sizeof(void *));
	const uint32_t index = builder->traced->threads.nr;

	if (*latest && !(is_new && (*latest)->has_exited))
		return *latest;
	*latest = MAP_GET(&builder->traced->threads, index,
			  struct thread_history);
	(*latest)->index = index;
	(*latest)->thread = *thread;
	(*latest)->begin_ns = (*latest)->end_ns =
		builder->traced->recording->head.start_ns;
	return *latest;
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

static void add_wait(struct builder *builder, struct thread_history *thread,
		     struct wait *wait)
{
	struct traced_threads *traced = builder->traced;
	const struct recording *recording = traced->recording;
	struct lock_finder *finder = traced->finder;
	const struct lock *lock = lock_finder_find(finder, wait);
	const bool may_be_lock = words_wait_is_doubtful(&finder->words, wait);
	const struct absence last = thread->nr ?
					    thread->absences[thread->nr - 1] :
					    (struct absence){ 0 };
	const bool handoff = wait->flags & LOCKSTAT_EVENT_HANDOFF;
	const bool is_birth = !thread->nr && !thread->nr_samples &&
			      thread != traced->command &&
			      wait->type == LOCKSTAT_EVENT_SLEEP &&
			      wait->flags & LOCKSTAT_EVENT_NO_START &&
			      !wait_is_unfinished(wait);
	struct absence *absence;

	/* A file may hold anything, and searches rely on the order. */
	wait->start_ns = max_u64(wait->start_ns, last.end_ns);
	wait->runnable_ns = max_u64(wait->runnable_ns, last.end_ns);
	wait->end_ns = max_u64(wait->end_ns, last.end_ns);
	wait_fit_parts(wait);

	thread->may_hide_locks |= may_be_lock;
	if (is_birth)
		thread->begin_ns = wait->start_ns;
	absence = APPEND(thread->absences, thread->nr);
	*absence = (struct absence){
		.start_ns = wait->start_ns,
		.runnable_ns = wait->runnable_ns,
		.end_ns = wait->end_ns,
		.throttled_sum_ns = last.throttled_sum_ns + wait->throttled_ns,
		.culprit_ns = wait->culprit_ns,
		.culprit = recording_cgroup(recording, wait->culprit_row),
		.lock = lock,
		.address = wait->address,
		.cpu = wait->cpu,
		.kind = kind_of(wait, lock),
		.handoff = handoff,
		.cpu_was_idle = wait->flags & LOCKSTAT_EVENT_CULPRIT_IDLE,
		.woken_by_peer = handoff ||
				 (wait->waker.tid &&
				  wait->waker.pid == wait->thread.pid),
		.may_be_lock = may_be_lock,
		.is_birth = is_birth,
		.is_unfinished = wait_is_unfinished(wait),
	};
	if (absence->kind == ABSENCE_PREEMPT)
		return;
	if (wait->waker.tid && wait->waker.tid != wait->thread.tid)
		absence->waker = thread_of(builder, &wait->waker, false);
	absence->site = names_site(&traced->names, &finder->words.sites, wait);
	guesses_learn(&builder->guesses, thread, absence);
}

/* A kernel lock's wait ends after the sleeps that it spans. */
static void mark_kernel_lock(struct thread_history *thread,
			     const struct wait *wait,
			     struct lock_finder *finder)
{
	const struct lock *lock = lock_finder_find(finder, wait);

	for (size_t i = thread->nr; i--;) {
		struct absence *absence = &thread->absences[i];

		if (absence->start_ns < wait->start_ns ||
		    absence->for_kernel_lock)
			break;
		absence->for_kernel_lock = true;
		if (absence->kind == ABSENCE_PREEMPT || absence->lock)
			continue;
		absence->lock = lock;
		absence->address = wait->address;
	}
}

static void add_sample(struct traced_threads *traced,
		       struct thread_history *thread, const struct wait *wait)
{
	const uint64_t ns = max_u64(wait->end_ns, thread->end_ns);

	*APPEND(thread->samples, thread->nr_samples) =
		(struct sample){ ns, names_calls(&traced->names, wait->stack) };
}

static void add_record(struct builder *builder, struct wait *wait)
{
	struct traced_threads *traced = builder->traced;
	struct thread_history *thread = thread_of(
		builder, &wait->thread, wait->flags & LOCKSTAT_EVENT_NO_START);

	recording_clip(traced->recording, wait);
	if (wait_is_unfinished(wait))
		trim_unfinished(wait, thread);
	if (wait->type == LOCKSTAT_EVENT_KERNEL_SLEEP)
		mark_kernel_lock(thread, wait, traced->finder);
	if (wait_is_kernel_lock(wait))
		return;

	if (wait->type == LOCKSTAT_EVENT_RUNNING) {
		add_sample(traced, thread, wait);
	} else if (wait->type == MOMENT_EXIT) {
		thread->has_exited = true;
	} else if (wait->type != MOMENT_LAUNCH) {
		add_wait(builder, thread, wait);
	} else if (!thread->is_recorded) {
		traced->command = thread;
		thread->begin_ns = wait->end_ns;
	}
	thread->is_recorded = true;
	thread->thread = wait->thread;
	thread->cgroup = recording_cgroup(traced->recording, wait->cgroup_row);
	thread->end_ns = max_u64(thread->end_ns, wait->end_ns);
}

void traced_begin(struct traced_threads *traced, struct recording *recording)
{
	*traced = (struct traced_threads){ recording };
	progress_begin("naming the locks");
	traced->finder = lock_finder_new(&traced->locks, recording);
}

void traced_build(struct traced_threads *traced, struct recording *recording)
{
	struct builder builder = { traced };
	struct wait wait;

	traced_begin(traced, recording);
	progress_begin("reading the waits");
	recording_rewind(recording);
	while (recording_next_of_all(recording, &wait))
		add_record(&builder, &wait);
	guesses_finish(&builder.guesses, &traced->threads);
	map_free(&builder.by_tid, NULL);
}

static int compare_wakes(const void *a, const void *b)
{
	const struct wake *x = a, *y = b;

	return compare_u64(x->ns, y->ns) ?:
		       compare_u64(x->wakee->index, y->wakee->index);
}

void traced_link(struct traced_threads *traced)
{
	for (size_t t = 0; t < traced->threads.nr; t++) {
		const struct thread_history *wakee = traced->threads.values[t];

		for (size_t i = 0; i < wakee->nr; i++) {
			const struct absence *absence = &wakee->absences[i];
			struct thread_history *waker = absence_awaited(absence);

			if (!waker)
				continue;
			*APPEND(waker->wakes, waker->nr_wakes) =
				(struct wake){ absence->runnable_ns, wakee,
					       absence };
			waker->end_ns =
				max_u64(waker->end_ns, absence->runnable_ns);
		}
	}
	for (size_t t = 0; t < traced->threads.nr; t++) {
		struct thread_history *thread = traced->threads.values[t];

		if (thread->nr_wakes)
			qsort(thread->wakes, thread->nr_wakes,
			      sizeof(struct wake), compare_wakes);
	}
}

bool traced_has_whole_command(const struct traced_threads *traced)
{
	const struct thread_history *command = traced->command;

	if (!command)
		return false;
	/* The news of an exit comes with the stacks. */
	if (traced->recording->head.flags & RECORDING_STACKS)
		return command->has_exited;
	return !command->nr ||
	       !command->absences[command->nr - 1].is_unfinished;
}

static void release_thread(void *value)
{
	struct thread_history *thread = value;

	free(thread->absences);
	free(thread->samples);
	free(thread->wakes);
}

void traced_free(struct traced_threads *traced)
{
	map_free(&traced->threads, release_thread);
	lock_finder_free(traced->finder);
	lock_report_free(&traced->locks);
	names_free(&traced->names);
}
