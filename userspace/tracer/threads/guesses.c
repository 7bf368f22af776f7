// SPDX-License-Identifier: GPL-2.0
/*
 * The chance of a stack depends on a wait's length. Among a thread's sleeps of about
 * one length, the last that was chosen is therefore a fair draw, and sums by call
 * site come out right although a single sleep's may be wrong.
 */
#include "tracer/threads/guesses.h"

enum closeness {
	SAME_LENGTH,
	SAME_THREAD,
	SAME_PROCESS,
	NR_CLOSENESSES
};

struct likeness {
	uint64_t address;
	uint32_t who;
	uint8_t closeness, is_io, waker, length;
};

struct lender {
	const struct sleep_site *site;
	/* Set if only its stack showed that the sleep was for a lock. */
	const struct lock *lock;
};

static struct likeness likeness_of(const struct thread_history *thread,
				   const struct absence *absence,
				   enum closeness closeness)
{
	const uint64_t ns = absence->end_ns - absence->start_ns;

	return (struct likeness){
		.address = absence->address,
		.who = closeness == SAME_PROCESS ? thread->thread.pid :
						   thread->index,
		.closeness = closeness,
		.is_io = absence->kind == ABSENCE_IO,
		.waker = !!absence->waker + absence->woken_by_peer,
		.length = closeness == SAME_LENGTH ? __builtin_clzll(ns | 1) :
						     0,
	};
}

static void lend(const struct site_guesses *guesses,
		 const struct thread_history *thread, struct absence *absence,
		 enum closeness closeness)
{
	const struct likeness key = likeness_of(thread, absence, closeness);
	const struct lender *lender = MAP_FIND(&guesses->latest, key);

	if (!lender)
		return;
	absence->site = lender->site;
	absence->lock = absence->lock ?: lender->lock;
}

static bool wants_site(const struct absence *absence)
{
	return absence->site && !absence->site->stack && !absence->is_birth &&
	       !absence->for_kernel_lock;
}

void guesses_learn(struct site_guesses *guesses,
		   const struct thread_history *thread, struct absence *absence)
{
	const bool by_stack = absence->lock && !lock_has_word(absence->lock);

	if (wants_site(absence)) {
		lend(guesses, thread, absence, SAME_LENGTH);
		return;
	}
	if (absence->is_birth || absence->is_unfinished)
		return;
	for (size_t closeness = 0; closeness < NR_CLOSENESSES; closeness++) {
		const struct likeness key =
			likeness_of(thread, absence, closeness);

		*MAP_GET(&guesses->latest, key, struct lender) =
			(struct lender){ absence->site,
					 by_stack ? absence->lock : NULL };
	}
}

void guesses_finish(struct site_guesses *guesses, const struct map *threads)
{
	for (size_t t = 0; guesses->latest.nr && t < threads->nr; t++) {
		const struct thread_history *thread = threads->values[t];

		for (size_t i = 0; i < thread->nr; i++)
			for (size_t closeness = 0;
			     closeness < NR_CLOSENESSES &&
			     wants_site(&thread->absences[i]);
			     closeness++)
				lend(guesses, thread, &thread->absences[i],
				     closeness);
	}
	map_free(&guesses->latest, NULL);
}
