// SPDX-License-Identifier: GPL-2.0
/*
 * How much of a lock wait was spent because a thread ahead could not run.
 *
 * Whoever hands a lock over has held it, or queued for it, while the wakee
 * slept. So each thread remembers its last few stalls, and a handoff passes
 * them on. The wakee books what overlaps its sleep, adds its own wait, and
 * passes all that on in turn: one stall follows the whole chain of waiters.
 *
 * What is forgotten or ambiguous is left out, which makes this a lower bound.
 */
#include "convoy.h"

#include "buffer.h"

/* Stalls are timed in units of 1,024 ns, which need no division. */
#define UNIT_SHIFT 10

static u32 to_units(u64 ns)
{
	return min_t(u64, ns >> UNIT_SHIFT, U32_MAX / 2);
}

static u64 stalled_units(const struct lockstat_stall *stall)
{
	return (u64)stall->throttled + stall->preempted;
}

/* Whether one stall can stand for both, without being mostly gaps. */
static bool are_close(const struct lockstat_stall *older, const struct lockstat_stall *newer)
{
	const u64 span = (newer->span.to - older->span.from) >> UNIT_SHIFT;

	return span <= U32_MAX && 2 * (stalled_units(older) + stalled_units(newer)) >= span;
}

/* The oldest stall that is not sealed is merged with the next, or else forgotten. */
static void shift_stalls(struct lockstat_stalls *stalls)
{
	struct lockstat_stall *list = stalls->list + stalls->nr_sealed;

	BUILD_BUG_ON(LOCKSTAT_STALLS != 3);
	if (stalls->nr_mergeable == LOCKSTAT_STALLS && are_close(&list[0], &list[1])) {
		list[0].span.to = list[1].span.to;
		list[0].throttled += list[1].throttled;
		list[0].preempted += list[1].preempted;
	} else {
		list[0] = list[1];
	}
	if (!stalls->nr_sealed)
		list[1] = list[2];
}

/* @t has just waited for a CPU from @from until @to. */
void lockstat_convoy_note_stall(struct lockstat_thread *t, u64 from, u64 to,
				u64 throttled)
{
	struct lockstat_stalls *stalls = &t->stalls;
	struct lockstat_stall *newest = &stalls->list[LOCKSTAT_STALLS - 1];

	if (stalls->nr == LOCKSTAT_STALLS)
		shift_stalls(stalls);
	else
		newest = &stalls->list[stalls->nr++];

	*newest = (struct lockstat_stall){
		.span = { from, to },
		.throttled = to_units(throttled),
		.preempted = to_units(to - from - throttled),
	};
	if (stalls->nr_mergeable < stalls->nr)
		stalls->nr_mergeable++;
	t->stalled_until = to;
}

/* @waker is running, and @wakee is asleep under our hold on its pi_lock. */
void lockstat_convoy_pass(struct lockstat_thread *waker,
			  struct lockstat_thread *wakee)
{
	const struct lockstat_stalls *from = &waker->stalls;
	struct lockstat_stalls *to = &wakee->stalls;
	unsigned int i, nr = 0;

	/* Those behind the wakee went to sleep later still. */
	for (i = 0; i < from->nr; i++)
		if (from->list[i].span.to > wakee->out_at)
			to->list[nr++] = from->list[i];

	to->nr = nr;
	to->nr_mergeable = nr;
	/*
	 * If it went on growing, it would span all of a lasting convoy, and say ever
	 * less about any one sleep. Sealed, it is soon left behind whole.
	 */
	to->nr_sealed = nr && to->list[0].span.from < wakee->out_at;
	wakee->stalled_until = waker->stalled_until;
	waker->stalls.nr_mergeable = 0;
	waker->stalls.nr_sealed = 0;
}

/* The least of @units that can lie in a stall's span, if @outside of it is cut. */
static u64 least_inside(u32 units, u64 outside)
{
	const u64 ns = (u64)units << UNIT_SHIFT;

	return ns > outside ? ns - outside : 0;
}

/* For the lock sleep that @t is waking from. */
struct lockstat_convoy lockstat_convoy_measure(const struct lockstat_thread *t)
{
	const struct lockstat_span sleep = { t->out_at, t->woken_at };
	struct lockstat_convoy convoy = {};
	unsigned int i;

	for (i = 0; i < t->stalls.nr; i++) {
		const struct lockstat_stall *stall = &t->stalls.list[i];
		const u64 outside = lockstat_span_ns(stall->span) -
				    lockstat_overlap(stall->span, sleep);

		convoy.throttled += least_inside(stall->throttled, outside);
		convoy.preempted += least_inside(stall->preempted, outside);
	}
	return convoy;
}

void lockstat_convoy_book(const struct lockstat_thread *t, const struct lockstat_slot *slot)
{
	const struct lockstat_convoy convoy = lockstat_convoy_measure(t);
	const u32 first = slot->first_counter + LOCKSTAT_FIRST_CONVOY_COUNTER;

	if (convoy.throttled)
		lockstat_book_counter(lockstat_cache(), first + LOCKSTAT_CONVOY_THROTTLED,
				      convoy.throttled);
	if (convoy.preempted)
		lockstat_book_counter(lockstat_cache(), first + LOCKSTAT_CONVOY_PREEMPTED,
				      convoy.preempted);
}
