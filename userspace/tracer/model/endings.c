// SPDX-License-Identifier: GPL-2.0
/*
 * A background thread that loops until a flag is set seems to have just enough work to
 * last the run, and would make every fix look flat. It gives itself away by having had
 * nothing to do with the others, and then ending as soon as it is waited for.
 * A thread that dies with its process, such as a runtime's timer, would do the same.
 */
#include "tracer/model/endings.h"

#include <stdlib.h>

/* Of the run. */
#define SOON_ONE_IN 50
/* An exit closes files, frees memory and tells the parent. */
#define PARTING_WAKES 4

const struct wake *parting_wake(const struct thread_history *thread,
				const struct thread_history *other)
{
	const size_t nr = thread->has_exited ?
				  min_u64(thread->nr_wakes, PARTING_WAKES) :
				  0;

	for (size_t i = 1; i <= nr; i++) {
		const struct wake *wake = &thread->wakes[thread->nr_wakes - i];

		if (wake->absence->lock)
			continue;
		/* It went on to sleep, so this was no part of its exit. */
		for (size_t a = absence_after(thread, wake->ns); a < thread->nr;
		     a++)
			if (thread->absences[a].kind != ABSENCE_PREEMPT &&
			    !thread->absences[a].lock)
				return NULL;
		if (!other || wake->wakee == other)
			return wake;
	}
	return NULL;
}

/* How long it takes to see a flag; UINT64_MAX if it works with other threads. */
static uint64_t look_ns(const struct thread_history *thread)
{
	uint64_t last_ns = 0;
	size_t nr_sleeps = 0, nr_wakes = 0;

	for (size_t i = 0; i < thread->nr_wakes; i++)
		nr_wakes += !thread->wakes[i].absence->lock;
	if (nr_wakes > !!parting_wake(thread, NULL))
		return UINT64_MAX;
	for (size_t i = 1; i < thread->nr; i++) {
		const struct absence *absence = &thread->absences[i];

		if (absence->for_kernel_lock ||
		    absence->kind == ABSENCE_PREEMPT)
			continue;
		/* The last may be cut short by the exit of its process. */
		if (absence_awaited(absence) && i + 1 < thread->nr)
			return UINT64_MAX;
		last_ns = absence->end_ns - absence->start_ns;
		nr_sleeps++;
	}
	return nr_sleeps > 1 ? last_ns : 0;
}

static bool is_open_ended(const struct thread_history *thread, uint64_t run_ns)
{
	const struct thread_history *parent = thread_parent(thread);
	const struct wake *join = parting_wake(thread, NULL);
	const uint64_t soon_ns =
		add_saturating(run_ns / SOON_ONE_IN, look_ns(thread));

	if (!parent || soon_ns == UINT64_MAX ||
	    thread->end_ns - thread->begin_ns < run_ns / 2)
		return false;
	if (join)
		return join->ns - join->absence->start_ns <= soon_ns;
	return parent->thread.pid == thread->thread.pid &&
	       thread->end_ns >= sub_saturating(parent->end_ns, soon_ns);
}

/* A sibling woke it as it left, by no futex call. It ended at once, unjoined. */
static const struct absence *killed_in(const struct thread_history *thread,
				       uint64_t run_ns)
{
	const struct wake *parting = parting_wake(thread, NULL);
	const struct absence *sleep = &thread->absences[thread->nr - 1];
	const struct thread_history *killer;

	while (sleep != thread->absences &&
	       (sleep->kind == ABSENCE_PREEMPT || sleep->for_kernel_lock))
		sleep--;
	killer = absence_awaited(sleep);
	if (!killer || sleep->is_birth || sleep->handoff ||
	    !killer->has_exited || killer->thread.pid != thread->thread.pid ||
	    (parting && parting->ns >= sleep->runnable_ns &&
	     parting->wakee->thread.pid == thread->thread.pid))
		return NULL;
	return max_u64(thread->end_ns, killer->end_ns) - sleep->runnable_ns <=
			       run_ns / SOON_ONE_IN ?
		       sleep :
		       NULL;
}

void endings_find(struct role *roles, const struct traced_threads *traced)
{
	const struct thread_history *command = traced->command;
	const uint64_t run_ns = command->end_ns - command->begin_ns;
	bool *is_descendant = xcalloc(traced->threads.nr, sizeof(bool));

	is_descendant[command->index] = roles[command->index].ends_run = true;
	/* A parent is seen before its children. */
	for (size_t t = 0; t < traced->threads.nr; t++) {
		const struct thread_history *thread = traced->threads.values[t];
		const struct thread_history *parent = thread_parent(thread);

		if (!parent || !is_descendant[parent->index])
			continue;
		is_descendant[t] = true;
		roles[t].killed_in = killed_in(thread, run_ns);
		roles[t].is_open_ended = !roles[t].killed_in &&
					 is_open_ended(thread, run_ns);
		roles[t].ends_run =
			!roles[t].is_open_ended && !roles[t].killed_in &&
			(thread->has_exited ||
			 !thread->absences[thread->nr - 1].is_unfinished) &&
			thread->end_ns <= command->end_ns;
	}
	free(is_descendant);
}
