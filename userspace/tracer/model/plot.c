// SPDX-License-Identifier: GPL-2.0
/*
 * A wakeup becomes a signal from the waker to the sleeper. But only the thread that
 * came first slept, and after a change it may be the other. So some signals are added
 * that no wakeup shows. Each goes forward in recorded time, which rules out a deadlock.
 */
#include "tracer/model/plot.h"

#include <stdlib.h>

#include "tracer/causes/holds.h"
#include "tracer/model/endings.h"
#include "tracer/progress.h"
#include "tracer/search.h"

/* Of a lock's waits, how many must lead to a hold that is seen, for it to queue. */
#define SEEN_SHARE 0.7
/* Of its holds, how many may wait for yet another thread. */
#define NESTED_SHARE 0.05
/* A waiter that sleeps again within this has lost the lock to another. */
#define RETRY_NS (200 * NSEC_PER_USEC)

struct plot {
	struct workload *workload;
	const struct traced_threads *traced;
	struct role *roles;
};

static void add_cue(struct plot *plot, const struct thread_history *thread,
		    struct cue cue)
{
	struct role *role = &plot->roles[thread->index];

	*APPEND(role->cues, role->nr_cues) = cue;
}

static uint32_t add_signal(struct plot *plot, const struct thread_history *from,
			   uint64_t from_ns, const struct thread_history *to,
			   uint64_t to_ns)
{
	const uint32_t signal = plot->workload->nr_signals++;

	add_cue(plot, from, (struct cue){ from_ns, signal, CUE_SIGNAL });
	add_cue(plot, to, (struct cue){ to_ns, signal, CUE_AWAIT });
	return signal;
}

static uint32_t *fate_of(const struct plot *plot,
			 const struct thread_history *thread,
			 const struct absence *absence)
{
	return &plot->roles[thread->index].sleeps[absence - thread->absences];
}

static bool is_retried(const struct hold *hold)
{
	const struct absence *next = hold->wait + 1;

	return next < hold->waiter->absences + hold->waiter->nr &&
	       next->lock == hold->wait->lock &&
	       next->start_ns - hold->wait->end_ns < RETRY_NS;
}

static bool awaits_within(const struct hold *hold)
{
	const struct thread_history *holder = hold->holder;

	for (size_t i = absence_after(holder, hold->start_ns);
	     i < holder->nr && holder->absences[i].start_ns < hold_end_ns(hold);
	     i++)
		if (absence_awaited(&holder->absences[i]))
			return true;
	return false;
}

static bool leads_to_hold(const struct hold *hold, const struct hold *end)
{
	return hold + 1 < end && hold[1].was_handed;
}

/*
 * A lock that is seen changing hands is replayed as a lock, in any order. With any
 * other, most holds are unseen, and its waiters keep their recorded order.
 */
static bool can_queue(const struct hold *holds, size_t nr)
{
	size_t nr_seen = 0, nr_nested = 0;

	if (!lock_has_word(holds->wait->lock) ||
	    holds->wait->lock->kind == LOCK_KERNEL)
		return false;
	for (const struct hold *hold = holds; hold < holds + nr; hold++) {
		if (!hold->holder->is_recorded)
			return false;
		nr_seen += leads_to_hold(hold, holds + nr) || is_retried(hold);
		nr_nested += awaits_within(hold);
	}
	return ratio(nr_seen, nr) >= SEEN_SHARE &&
	       ratio(nr_nested, nr) <= NESTED_SHARE;
}

static void add_hold(struct plot *plot, const struct thread_history *holder,
		     struct cue take, uint64_t end_ns)
{
	/* At one moment it would be let go before it is taken. */
	if (take.ns >= end_ns || !holder->is_recorded)
		return;
	add_cue(plot, holder, take);
	take.ns = end_ns;
	take.kind = CUE_LET_GO;
	add_cue(plot, holder, take);
}

/* A step has room for the numbers of the locks that were held longest. */
static uint8_t hold_number(const struct workload *workload,
			   const struct hold *hold)
{
	const char *name = hold->wait->lock->name;
	const struct subject *subject =
		map_find(&workload->held, name, strlen(name));

	return subject->number <= UINT8_MAX ? subject->number : 0;
}

static void add_lock(struct plot *plot, const struct hold *holds, size_t nr)
{
	const bool queues = can_queue(holds, nr);
	struct cue take = { 0, queues ? holds->instance : NO_LOCK, CUE_TAKE };

	plot->workload->locks[holds->instance].unfair = true;
	for (const struct hold *hold = holds; hold < holds + nr; hold++) {
		take.ns = hold->start_ns;
		take.hold = hold_number(plot->workload, hold);
		add_hold(plot, hold->holder, take, hold_end_ns(hold));
		if (!queues)
			continue;
		*fate_of(plot, hold->waiter, hold->wait) = SLEEP_DROPPED;
		/* It got the lock, but nobody saw for how long. */
		take.ns = hold->wait->end_ns;
		if (!leads_to_hold(hold, holds + nr) && !is_retried(hold))
			add_hold(plot, hold->waiter, take, take.ns + 1);
	}
}

static void add_locks(struct plot *plot)
{
	struct workload *workload = plot->workload;
	struct holds holds;

	holds_find(&holds, plot->traced);
	for (size_t i = 0; i < holds.nr; i++) {
		const struct hold *hold = &holds.list[i];

		subject_of(&workload->held, hold->wait->lock->name)->ns +=
			hold->holder->is_recorded ?
				hold_end_ns(hold) - hold->start_ns :
				0;
	}
	subjects_sort(&workload->held);
	for (size_t i = 0; i < workload->held.nr; i++)
		((struct subject *)workload->held.values[i])->number = i + 1;

	workload->nr_locks = holds.nr_instances;
	workload->locks = xcalloc(holds.nr_instances, sizeof(*workload->locks));
	for (size_t first = 0, next = 0; first < holds.nr; first = next) {
		while (next < holds.nr &&
		       holds.list[next].instance == holds.list[first].instance)
			next++;
		add_lock(plot, holds.list + first, next - first);
	}
	free(holds.list);
}

/* The time-outs before a wakeup at one call site are all one wait for it. */
static void join_time_outs(struct plot *plot,
			   const struct thread_history *thread,
			   const struct absence *last, uint32_t fate)
{
	for (const struct absence *sleep = last; sleep-- != thread->absences;) {
		if (sleep->kind == ABSENCE_PREEMPT)
			continue;
		if (sleep->waker || sleep->site != last->site ||
		    sleep->address != last->address ||
		    !(last->site->stack || last->address))
			break;
		*fate_of(plot, thread, sleep) = fate;
	}
}

/* The last thread to reach a barrier would have waited there for any later one. */
static void add_barrier(struct plot *plot, const struct thread_history *thread,
			const struct wake *wake)
{
	const struct thread_history *sleeper = wake->wakee;
	const struct absence *sleep = wake->absence;

	while (wake != thread->wakes && wake[-1].ns > sleep->start_ns &&
	       wake[-1].absence->address == sleep->address)
		wake--;
	if (wake->ns > sleep->start_ns)
		add_signal(plot, sleeper, sleep->start_ns, thread,
			   wake->ns - 1);
}

static void add_wakes(struct plot *plot, const struct thread_history *thread)
{
	const struct role *role = &plot->roles[thread->index];
	const struct absence *last = role->killed_in;

	for (size_t i = 0; i < thread->nr_wakes; i++) {
		const struct wake *wake = &thread->wakes[i];
		uint32_t *fate = fate_of(plot, wake->wakee, wake->absence);
		uint32_t earlier = SLEEP_DROPPED;

		progress_tick(thread->index, plot->traced->threads.nr);
		if (last && wake->ns >= last->runnable_ns) {
			/* The last thread to go tells the parent, for the one that called exit(). */
			earlier = add_signal(plot, last->waker,
					     last->runnable_ns, wake->wakee,
					     wake->ns);
		} else if (*fate != SLEEP_DROPPED && !role->is_open_ended) {
			earlier = add_signal(plot, thread, wake->ns,
					     wake->wakee, wake->ns);
			if (wake->absence->site->is_barrier)
				add_barrier(plot, thread, wake);
		}
		*fate = SLEEP_DROPPED;
		join_time_outs(plot, wake->wakee, wake->absence, earlier);
	}
}

static int compare_ends(const void *a, const void *b)
{
	const struct thread_history *x = *(const void *const *)a;
	const struct thread_history *y = *(const void *const *)b;

	return compare_u64(thread_parent(x)->index, thread_parent(y)->index) ?:
		       compare_u64(x->end_ns, y->end_ns)		     ?:
		       compare_u64(x->index, y->index);
}

/* A thread that has waited for a child's end has collected the earlier ones too. */
static void add_joins(struct plot *plot)
{
	const struct map *threads = &plot->traced->threads;
	const struct thread_history **children =
		xcalloc(threads->nr, sizeof(void *));
	size_t nr = 0;

	for (size_t t = 0; t < threads->nr; t++) {
		const struct thread_history *thread = threads->values[t];

		if (thread->has_exited && thread_parent(thread) &&
		    thread_parent(thread)->is_recorded &&
		    !plot->roles[t].is_open_ended && !plot->roles[t].killed_in)
			children[nr++] = thread;
	}
	qsort(children, nr, sizeof(void *), compare_ends);
	for (size_t first = 0, i = 0; i < nr; i++) {
		const struct thread_history *parent =
			thread_parent(children[i]);
		const struct wake *join = parting_wake(children[i], parent);

		if (parent != thread_parent(children[first]))
			first = i;
		for (; join && first < i && children[first]->end_ns <= join->ns;
		     first++)
			add_signal(plot, children[first],
				   children[first]->end_ns, parent, join->ns);
	}
	free(children);
}

/* A busy server does not sleep for a request, but cannot answer before it either. */
static void add_request(struct plot *plot, const struct chosen_wait *wait)
{
	const struct thread_history *server = absence_awaited(wait->absence);
	const uint64_t asked_ns = wait->absence->start_ns;
	size_t next;

	if (!server || !server->is_recorded || wait->absence->lock ||
	    asked_ns == wait->absence->runnable_ns)
		return;
	next = FIRST_FROM(server->wakes, server->nr_wakes, ns,
			  wait->absence->runnable_ns);
	add_signal(plot, wait->thread, asked_ns, server,
		   max_u64(asked_ns, next ? server->wakes[next - 1].ns : 0));
}

static int compare_cues(const void *a, const void *b)
{
	const struct cue *x = a, *y = b;

	return compare_u64(x->ns, y->ns)	     ?:
		       compare_u64(x->kind, y->kind) ?:
		       compare_u64(x->number, y->number);
}

struct role *plot_find(struct workload *workload,
		       const struct chosen_waits *progress)
{
	const struct traced_threads *traced = workload->traced;
	const size_t nr = traced->threads.nr;
	struct plot plot = { workload, traced,
			     xcalloc(nr, sizeof(struct role)) };

	for (size_t t = 0; t < nr; t++) {
		const struct thread_history *thread = traced->threads.values[t];

		plot.roles[t].sleeps = xcalloc(thread->nr, sizeof(uint32_t));
		for (size_t i = 0; i < thread->nr; i++)
			plot.roles[t].sleeps[i] = SLEEP_AS_RECORDED;
	}
	if (!progress->nr)
		endings_find(plot.roles, traced);
	add_locks(&plot);
	progress_begin("linking the threads");
	for (size_t t = 0; t < nr; t++) {
		const struct thread_history *thread = traced->threads.values[t];

		if (thread->is_recorded)
			add_wakes(&plot, thread);
	}
	add_joins(&plot);
	for (size_t i = 0; i < progress->nr; i++) {
		const struct chosen_wait *wait = &progress->list[i];
		const struct absence *absence = wait->absence;

		add_cue(&plot, wait->thread,
			(struct cue){ absence->start_ns, i, CUE_CLOCK_IN });
		add_cue(&plot, wait->thread,
			(struct cue){ absence->end_ns, i, CUE_CLOCK_OUT });
		add_request(&plot, wait);
	}
	for (size_t t = 0; t < nr; t++)
		if (plot.roles[t].nr_cues)
			qsort(plot.roles[t].cues, plot.roles[t].nr_cues,
			      sizeof(struct cue), compare_cues);
	return plot.roles;
}

void plot_free(struct role *roles, size_t nr)
{
	for (size_t t = 0; t < nr; t++) {
		free(roles[t].cues);
		free(roles[t].sleeps);
	}
	free(roles);
}
