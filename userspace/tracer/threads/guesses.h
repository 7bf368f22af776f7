/* SPDX-License-Identifier: GPL-2.0 */
/* Lending a call site to the sleeps that were not chosen for a stack. */
#ifndef LOCKSTAT_TRACER_THREADS_GUESSES_H
#define LOCKSTAT_TRACER_THREADS_GUESSES_H

#include "tracer/threads/absences.h"

/* Start with all zeroes. */
struct site_guesses {
	/* Of struct lender, by struct likeness. */
	struct map latest;
};

/* Takes each thread's sleeps in order, and may change the site. */
void guesses_learn(struct site_guesses *guesses,
		   const struct thread_history *thread,
		   struct absence *absence);
/* Gives the others the nearest likeness that there is, and frees @guesses. */
void guesses_finish(struct site_guesses *guesses, const struct map *threads);

#endif
