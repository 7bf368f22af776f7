// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/workers.h"

#include <stdlib.h>

static int compare_starts(const void *a, const void *b)
{
	const struct span *x = *(struct span *const *)a;
	const struct span *y = *(struct span *const *)b;

	if (x->start_ns != y->start_ns)
		return compare_u64(x->start_ns, y->start_ns);
	/* An empty span is over before the next begins, unless it is within that. */
	if (x->request != y->request || !x->id)
		return compare_u64(x->end_ns, y->end_ns) ?:
			       compare_places(x->place, y->place);
	return compare_u64((uintptr_t)x, (uintptr_t)y);
}

static void add_shared(struct worker *worker, uint64_t from, uint64_t to)
{
	struct interval *last = worker->nr_shared ?
					&worker->shared[worker->nr_shared - 1] :
					NULL;

	if (from >= to)
		return;
	if (last && last->to_ns >= from)
		last->to_ns = max_u64(last->to_ns, to);
	else
		*APPEND(worker->shared, worker->nr_shared) =
			(struct interval){ from, to };
}

static void find_shared(struct worker *worker)
{
	/* The latest end so far, whose it is, and the latest of any other request. */
	const struct request *longest = NULL;
	uint64_t reach = 0, rival_reach = 0;

	for (size_t i = 0; i < worker->nr_spans; i++) {
		const struct span *span = worker->spans[i];
		const bool same = span->request == longest;

		add_shared(worker, span->start_ns,
			   min_u64(span->end_ns, same ? rival_reach : reach));
		if (!same)
			rival_reach = max_u64(rival_reach,
					      min_u64(reach, span->end_ns));
		if (span->end_ns > reach) {
			reach = span->end_ns;
			longest = span->request;
		}
	}
}

static void find_overlap(struct worker *worker, uint64_t slack_ns)
{
	const struct span *open = NULL;

	for (size_t i = 0; i < worker->nr_spans; i++) {
		const struct span *span = worker->spans[i];

		while (open && open != span->parent &&
		       open->end_ns <= span->start_ns + slack_ns)
			open = open->parent && open->parent->worker == worker ?
				       open->parent :
				       NULL;
		if (open && (open != span->parent ||
			     (span->start_ns < open->end_ns &&
			      span->end_ns > open->end_ns + slack_ns))) {
			worker->overlap[0] = open;
			worker->overlap[1] = span;
			return;
		}
		open = span;
	}
}

void workers_index(struct span_log *log)
{
	for (size_t i = 0; i < log->nr_spans; i++) {
		struct span *span = &log->spans[i];
		struct worker *worker = span->worker;

		if (!worker)
			continue;
		worker->spans =
			grow(worker->spans, worker->nr_spans, sizeof(void *));
		worker->spans[worker->nr_spans++] = span;
	}
	for (size_t i = 0; i < log->workers.nr; i++) {
		struct worker *worker = log->workers.values[i];

		worker->index = i;
		qsort(worker->spans, worker->nr_spans, sizeof(void *),
		      compare_starts);
		if (worker->crowd)
			continue;
		find_shared(worker);
		find_overlap(worker, log->has_trees ? log->slack_ns : 0);
	}
}
