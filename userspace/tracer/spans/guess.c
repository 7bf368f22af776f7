// SPDX-License-Identifier: GPL-2.0
/*
 * A span that stays on one thread has that thread on a CPU at both of its ends,
 * and few others are. Where spans move between threads, as goroutines do, a
 * thread that fits is mere chance. Many of them then fit none, which gives it away.
 */
#include "tracer/spans/guess.h"

#include <stdlib.h>

#include "tracer/progress.h"

#define UNFIT_ONE_IN 10

/* A thread's time between two waits, widened by the clock's slack. */
struct run {
	uint64_t from_ns, to_ns;
	const struct thread_history *thread;
};

struct sweep {
	/* By start. Those before @nr_live hold the moment, and those from @next are to come. */
	struct run *runs;
	size_t nr, nr_live, next;
};

static int compare_runs(const void *a, const void *b)
{
	const struct run *x = a, *y = b;

	return compare_u64(x->from_ns, y->from_ns);
}

static void list_runs(struct sweep *sweep, const struct origin *origin)
{
	for (size_t t = 0; t < origin->nr_threads; t++) {
		const struct thread_history *thread = origin->threads[t];

		for (size_t i = 0; i <= thread->nr; i++) {
			const uint64_t from =
				i ? thread->absences[i - 1].end_ns :
				    thread->begin_ns;
			const uint64_t to =
				i < thread->nr ? thread->absences[i].start_ns :
						 thread->end_ns;

			if (from < to)
				*APPEND(sweep->runs, sweep->nr) = (struct run){
					sub_saturating(from, origin->slack_ns),
					to + origin->slack_ns, thread
				};
		}
	}
	if (sweep->nr)
		qsort(sweep->runs, sweep->nr, sizeof(struct run), compare_runs);
}

static void sweep_to(struct sweep *sweep, uint64_t ns)
{
	struct run *runs = sweep->runs;

	for (; sweep->next < sweep->nr && runs[sweep->next].from_ns <= ns;
	     sweep->next++)
		runs[sweep->nr_live++] = runs[sweep->next];
	for (size_t i = sweep->nr_live; i--;)
		if (runs[i].to_ns < ns)
			runs[i] = runs[--sweep->nr_live];
}

/* Returns whether any thread fits. It is chosen if the choice cannot matter. */
static bool guess(struct sweep *sweep, struct draft *span)
{
	const struct thread_history *inherited =
		span->parent ? span->parent->thread : NULL;
	const struct thread_history *found = NULL;
	bool several = false, any_waited = false;

	sweep_to(sweep, span->ns[STAMP_START]);
	for (size_t i = 0; i < sweep->nr_live; i++) {
		const struct run *run = &sweep->runs[i];

		if (!was_seen_running(run->thread, span->ns[STAMP_END],
				      span->origin->slack_ns))
			continue;
		if (run->thread == inherited) {
			span->thread = inherited;
			return true;
		}
		several |= found && found != run->thread;
		any_waited |= run->to_ns < span->ns[STAMP_END];
		found = run->thread;
	}
	span->thread = several && any_waited ? NULL : found;
	return found;
}

static void guess_origin(struct draft *const *spans, size_t nr)
{
	const struct origin *origin = spans[0]->origin;
	struct sweep sweep = { 0 };
	size_t nr_unfit = 0;

	if (origin->threads[0]->thread.flags & THREAD_GO)
		return;
	list_runs(&sweep, origin);
	for (size_t i = 0; i < nr; i++) {
		progress_tick(i, nr);
		nr_unfit += !guess(&sweep, spans[i]);
	}
	for (size_t i = 0; i < nr; i++) {
		if (nr_unfit > nr / UNFIT_ONE_IN)
			spans[i]->thread = NULL;
		if (spans[i]->thread)
			spans[i]->finding = FOUND_BY_GUESS;
	}
	free(sweep.runs);
}

static int compare_spans(const void *a, const void *b)
{
	const struct draft *x = *(struct draft *const *)a;
	const struct draft *y = *(struct draft *const *)b;

	return compare_u64((uintptr_t)x->origin, (uintptr_t)y->origin)	   ?:
		       compare_u64(x->ns[STAMP_START], y->ns[STAMP_START]) ?:
		       compare_u64(x->depth, y->depth);
}

void guess_threads(struct drafts *drafts)
{
	struct draft **spans = xcalloc(drafts->nr, sizeof(void *));
	size_t nr = 0;

	/* One that has an id, and yet no thread, is known to have moved. */
	for (size_t i = 0; i < drafts->nr; i++)
		if (drafts->all[i].finding == FOUND_NONE && !drafts->all[i].tid)
			spans[nr++] = &drafts->all[i];
	qsort(spans, nr, sizeof(void *), compare_spans);
	for (size_t first = 0, next = 0; first < nr; first = next) {
		while (next < nr && spans[next]->origin == spans[first]->origin)
			next++;
		guess_origin(spans + first, next - first);
	}
	free(spans);
}
