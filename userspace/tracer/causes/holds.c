// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a free lock leaves no trace, so a hold is known from its end: the thread
 * that wakes a waiter has just let go. It had the lock since it was handed it, or at
 * least since the first thread had to sleep. A waiter at the back of a queue thus
 * meets each holder in turn, and not only the one that woke it.
 */
#include "tracer/causes/holds.h"

#include <stdlib.h>

#include "tracer/progress.h"

/* A thread that ran for longer than this between two tries has done other work. */
#define RETRY_NS NSEC_PER_MSEC
/* A holder that was handed the lock this many holds ago may have let go since. */
#define MOST_TIMES_USUAL 3

static uint32_t instance_of(struct map *instances,
			    const struct thread_history *thread,
			    const struct absence *wait)
{
	const struct lock *lock = wait->lock;
	uint64_t key[3] = { (uintptr_t)lock };
	uint32_t *number;

	if (lock->kind == LOCK_KERNEL) {
		/* It is one lock, wherever it is waited for. */
		key[0] = 0;
		key[1] = wait->address;
	} else if (lock->kind != LOCK_SHARED && lock_has_word(lock)) {
		key[1] = LOCK_ALIGN(wait->address);
		key[2] = thread->thread.pid;
	}
	number = MAP_GET(instances, key, uint32_t);
	*number = *number ?: instances->nr;
	return *number - 1;
}

/* Some locks' waiters wake by a timer, look, and sleep again. */
static uint64_t first_try_ns(const struct thread_history *thread,
			     const struct absence *wait)
{
	while (wait != thread->absences && wait[-1].lock == wait->lock &&
	       !wait[-1].waker && wait->start_ns - wait[-1].end_ns < RETRY_NS)
		wait--;
	return wait->start_ns;
}

static int compare_holds(const void *a, const void *b)
{
	const struct hold *x = a, *y = b;

	return compare_u64(x->instance, y->instance)		   ?:
		       compare_u64(hold_end_ns(x), hold_end_ns(y)) ?:
		       compare_u64(x->waiter->index, y->waiter->index);
}

static void list_holds(struct holds *holds, const struct traced_threads *traced)
{
	struct map instances = { 0 };

	for (size_t t = 0; t < traced->threads.nr; t++) {
		const struct thread_history *thread = traced->threads.values[t];

		for (size_t i = 0; i < thread->nr; i++) {
			const struct absence *wait = &thread->absences[i];

			progress_tick(t, traced->threads.nr);
			if (!wait->lock || !wait->waker)
				continue;
			*APPEND(holds->list, holds->nr) = (struct hold){
				wait->waker,
				thread,
				wait,
				.wanted_ns = first_try_ns(thread, wait),
				.instance =
					instance_of(&instances, thread, wait),
			};
		}
	}
	holds->nr_instances = instances.nr;
	map_free(&instances, NULL);
	if (holds->nr)
		qsort(holds->list, holds->nr, sizeof(struct hold),
		      compare_holds);
}

/* Without a word, the holds of several locks mingle, and only a thread links two. */
static void link_holds(struct holds *holds, size_t nr_threads)
{
	const struct hold **latest = xcalloc(nr_threads, sizeof(void *));

	for (size_t i = 0; i < holds->nr; i++) {
		struct hold *hold = &holds->list[i];
		const struct hold *previous = latest[hold->holder->index];

		if (lock_has_word(hold->wait->lock))
			previous = i ? hold - 1 : NULL;
		if (previous && previous->instance == hold->instance)
			hold->previous = previous;
		latest[hold->holder->index] = latest[hold->waiter->index] =
			hold;
	}
	for (size_t i = holds->nr; i--;) {
		const struct hold *hold = &holds->list[i];

		if (hold->previous)
			holds->list[hold->previous - holds->list].wanted_ns =
				min_u64(hold->previous->wanted_ns,
					hold->wanted_ns);
	}
	free(latest);
}

/* A thread takes no lock while it is off its CPU, so it had this one before. */
static uint64_t last_ran(const struct hold *hold, uint64_t ns)
{
	const struct thread_history *holder = hold->holder;
	const size_t i = absence_after(holder, ns);
	const struct absence *absence = &holder->absences[i];

	if (i == holder->nr || absence->start_ns > ns)
		return ns;
	return absence->lock == hold->wait->lock &&
			       absence->address == hold->wait->address ?
		       absence->end_ns :
		       absence->start_ns;
}

static void find_start(struct hold *hold, double usual_ns)
{
	const struct hold *previous = hold->previous;
	const uint64_t free_ns = previous ? hold_end_ns(previous) : 0;
	/* Until the waiter that was woken has run, anyone might come and go. */
	const uint64_t tried_ns = previous ? previous->wait->end_ns : 0;
	uint64_t ns = max_u64(hold->wanted_ns, tried_ns);

	hold->was_handed = previous && previous->waiter == hold->holder &&
			   (double)(ns - tried_ns) <=
				   MOST_TIMES_USUAL * usual_ns;
	if (hold->was_handed)
		ns = tried_ns;
	else if (previous && !lock_has_word(hold->wait->lock) &&
		 previous->holder == hold->holder)
		ns = max_u64(hold->wanted_ns, free_ns);
	else if (hold->holder->nr)
		ns = last_ran(hold, min_u64(ns, hold_end_ns(hold)));
	hold->start_ns = min_u64(max_u64(ns, free_ns), hold_end_ns(hold));
}

void holds_find(struct holds *holds, const struct traced_threads *traced)
{
	*holds = (struct holds){ 0 };
	progress_begin("finding the locks' holders");
	list_holds(holds, traced);
	link_holds(holds, traced->threads.nr);
	for (size_t first = 0, next = 0; first < holds->nr; first = next) {
		double seen_ns = 0;

		for (; next < holds->nr && holds->list[next].instance ==
						   holds->list[first].instance;
		     next++) {
			struct hold *hold = &holds->list[next];

			find_start(hold, 0);
			seen_ns += (double)(hold_end_ns(hold) - hold->start_ns);
		}
		for (size_t i = first; i < next; i++)
			find_start(&holds->list[i],
				   seen_ns / (double)(next - first));
	}
}

static void describe(struct activities *activities, const struct hold *hold)
{
	const struct hold *previous = hold->previous;
	const uint64_t from =
		max_u64(hold->wanted_ns, previous ? hold_end_ns(previous) : 0);

	/* All wait for the next holder to get a CPU. */
	if (hold->was_handed)
		activities_add_thread(activities, hold->holder, from,
				      hold->start_ns);
	else
		activities_add(activities, ACTIVITY_HANDOVER, NULL,
			       sub_saturating(hold->start_ns, from));
	activities_add_thread(activities, hold->holder,
			      max_u64(from, hold->start_ns), hold_end_ns(hold));
}

void holders_describe(struct map *holders, const struct traced_threads *traced)
{
	struct holds holds;

	holds_find(&holds, traced);
	for (size_t i = 0; i < holds.nr; i++) {
		const struct hold *hold = &holds.list[i];

		progress_tick(i, holds.nr);
		describe(map_get(holders, &hold->wait->lock, sizeof(void *),
				 sizeof(struct activities)),
			 hold);
	}
	for (size_t i = 0; i < holders->nr; i++)
		activities_finish(holders->values[i]);
	free(holds.list);
}

static void release_activities(void *value)
{
	activities_free(value);
}

void holders_free(struct map *holders)
{
	map_free(holders, release_activities);
}
