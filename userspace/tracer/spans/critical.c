// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/critical.h"

#include <stdlib.h>

#include "tracer/search.h"
#include "tracer/spans/crowd.h"

/*
 * With no parents to go by, what held the request up at any moment is the span that
 * was queued last of those still under way; if none was, the one that had ended last.
 */
static void find_among_peers(struct request *request)
{
	uint64_t cursor = request->end_ns, reach = 0;

	/* Until it is set, each has the latest end so far. */
	for (size_t i = 0; i < request->nr_spans; i++)
		request->spans[i].critical_ns = reach =
			max_u64(reach, request->spans[i].end_ns);
	for (size_t i = request->nr_spans; i--;) {
		struct span *span = &request->spans[i];

		cursor = min_u64(cursor, span->critical_ns);
		span->critical_ns = span->queued_ns;
		if (span->end_ns >= cursor) {
			span->critical_ns = cursor;
			cursor = span->queued_ns;
		}
	}
}

/* By parent, and then the latest end first. */
static int compare_children(const void *a, const void *b)
{
	const struct span *x = *(struct span *const *)a;
	const struct span *y = *(struct span *const *)b;

	return compare_u64((uintptr_t)x->parent, (uintptr_t)y->parent) ?:
		       compare_u64(y->end_ns, x->end_ns)	       ?:
		       compare_u64((uintptr_t)x, (uintptr_t)y);
}

/* A parent waited for the child that ended last, and before that for the last again. */
static void find_in_tree(struct request *request, uint64_t slack_ns)
{
	const size_t nr = request->nr_spans - 1;
	struct span **children = xcalloc(nr, sizeof(void *));
	uint64_t cursor = 0;

	request->spans->critical_ns = request->end_ns;
	for (size_t i = 0; i < nr; i++)
		children[i] = &request->spans[i + 1];
	qsort(children, nr, sizeof(void *), compare_children);
	for (size_t i = 0; i < nr; i++) {
		struct span *span = children[i];

		if (!i || children[i - 1]->parent != span->parent)
			cursor = span->parent->critical_ns;
		span->critical_ns = span->queued_ns;
		if (span->end_ns > cursor + slack_ns ||
		    span->start_ns >= min_u64(cursor, span->end_ns))
			continue;
		span->critical_ns = min_u64(cursor, span->end_ns);
		cursor = span->queued_ns;
	}
	free(children);
}

void find_critical_path(struct request *request, uint64_t slack_ns)
{
	if (request->nr_spans > 1 && request->spans[1].parent)
		find_in_tree(request, slack_ns);
	else
		find_among_peers(request);
}

void walk_worker(const struct span *span, uint64_t from, uint64_t to,
		 piece_fn *visit, void *context)
{
	if (span_thread(span))
		walk_thread(span->worker->history, span, from, to, visit,
			    context);
	else if (span->worker)
		walk_crowd(span->worker->crowd, span, from, to, visit, context);
	else if (from < to)
		visit(&(struct piece){ PART_REMOTE, from, to, span }, context);
}

struct walk {
	uint64_t ns;
	/* The innermost span that is open at @ns, or NULL. */
	const struct span *open;
	piece_fn *visit;
	void *context;
};

static void wait_until(struct walk *walk, const struct span *span,
		       enum part part, uint64_t ns)
{
	ns = min_u64(ns, span->critical_ns);
	if (ns <= walk->ns)
		return;
	walk->visit(&(struct piece){ part, walk->ns, ns, span }, walk->context);
	walk->ns = ns;
}

static void work_until(struct walk *walk, uint64_t ns)
{
	walk_worker(walk->open, walk->ns, ns, walk->visit, walk->context);
	walk->ns = max_u64(walk->ns, ns);
}

static void close_up_to(struct walk *walk, const struct span *ancestor)
{
	for (; walk->open && walk->open != ancestor;
	     walk->open = walk->open->parent)
		work_until(walk, walk->open->critical_ns);
}

void walk_request(const struct request *request, piece_fn *visit, void *context)
{
	struct walk walk = { request->arrival_ns, NULL, visit, context };

	for (size_t i = 0; i < request->nr_spans; i++) {
		const struct span *span = &request->spans[i];

		if (!span_is_on_path(span))
			continue;
		close_up_to(&walk, span->parent);
		if (walk.open)
			work_until(&walk, span->queued_ns);
		wait_until(&walk, span, PART_GAP, span->queued_ns);
		wait_until(&walk, span, PART_QUEUE, span->start_ns);
		walk.open = span;
	}
	close_up_to(&walk, NULL);
}

uint64_t piece_shared_ns(const struct piece *piece)
{
	const struct worker *worker = piece->span->worker;
	uint64_t ns = 0;

	if (!piece->thread)
		return 0;
	for (size_t i = FIRST_ABOVE(worker->shared, worker->nr_shared, to_ns,
				    piece->start_ns);
	     i < worker->nr_shared && worker->shared[i].from_ns < piece->end_ns;
	     i++)
		ns += min_u64(worker->shared[i].to_ns, piece->end_ns) -
		      max_u64(worker->shared[i].from_ns, piece->start_ns);
	return ns;
}

uint64_t piece_throttled_ns(const struct piece *piece)
{
	const struct thread_history *thread = span_thread(piece->span);

	if (piece->part == PART_QUEUE && thread)
		return throttled_between(thread, piece->start_ns,
					 piece->end_ns);
	return piece->part == PART_THROTTLED ? piece_ns(piece) : 0;
}
