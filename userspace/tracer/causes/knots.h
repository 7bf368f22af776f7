/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that others end up waiting for, and those that wait in a circle. */
#ifndef LOCKSTAT_TRACER_CAUSES_KNOTS_H
#define LOCKSTAT_TRACER_CAUSES_KNOTS_H

#include "tracer/causes/activity.h"

/* Threads that wait for each other or for nobody, but for no thread outside. */
struct knot {
	const struct thread_history **threads;
	size_t nr;
	/* The sleeps that lead to it, its own threads' included. */
	uint64_t waited_ns;
	/* Of its threads, over their lives. */
	struct activities activities;
};

/* Each thread is still asleep, and by its past only the next one would wake it. */
struct circle {
	const struct thread_history **threads;
	size_t nr;
};

struct knots {
	/* The most waited for first. */
	struct knot *list;
	struct circle *circles;
	size_t nr, nr_circles;
};

void knots_find(struct knots *knots, const struct traced_threads *traced);
void knots_free(struct knots *knots);

#endif
