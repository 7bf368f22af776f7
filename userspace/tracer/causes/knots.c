// SPDX-License-Identifier: GPL-2.0
/*
 * In the graph of who waits for whom, a knot is a strongly connected part that no
 * edge leaves. Nothing outside it can make the program quicker. Real threads all wait
 * for each other a little, so the light edges go first.
 */
#include "tracer/causes/knots.h"

#include <stdlib.h>

#include "tracer/progress.h"

/* A thread that waits for others for less of its life is busy, not held up. */
#define HELD_UP_SHARE 0.2
/* Of a thread's heaviest edge. */
#define LIGHT_SHARE 0.25
/* Of the recording: a knot that is waited for less is not worth a mention. */
#define SLIGHT_SHARE 0.1
#define STUCK_NS NSEC_PER_SEC

struct edge {
	struct vertex *to;
	uint64_t ns;
};

struct vertex {
	/* Of struct edge: the heavy ones. */
	struct map edges;
	uint64_t asleep_ns;
	/* Its own sleeps, and its share of those that lead to it. */
	double flow_ns;
	/* For Tarjan's search. Parts are numbered from 1, and sinks come first. */
	size_t order, low, next_edge, part;
	struct vertex *caller, *below;
};

struct graph {
	struct vertex *vertices, *stack;
	/* In the order of their parts. */
	struct vertex **sorted;
	size_t nr_seen, nr_sorted, nr_parts;
};

static void add_edges(struct graph *graph, const struct thread_history *thread)
{
	struct vertex *vertex = &graph->vertices[thread->index];
	struct map *edges = &vertex->edges;
	uint64_t heaviest = 0;
	bool held_up;

	for (size_t i = 0; i < thread->nr; i++) {
		const struct absence *absence = &thread->absences[i];
		const struct thread_history *waker = absence_awaited(absence);
		const uint64_t ns = absence->runnable_ns - absence->start_ns;
		struct edge *edge;

		if (!waker || !ns)
			continue;
		edge = MAP_GET(edges, waker->index, struct edge);
		edge->to = &graph->vertices[waker->index];
		edge->ns += ns;
		vertex->asleep_ns += ns;
		heaviest = max_u64(heaviest, edge->ns);
	}
	held_up = ratio(vertex->asleep_ns, thread->end_ns - thread->begin_ns) >=
		  HELD_UP_SHARE;
	for (size_t i = edges->nr; i--;) {
		struct edge *edge = edges->values[i];

		if (held_up && ratio(edge->ns, heaviest) >= LIGHT_SHARE)
			continue;
		vertex->asleep_ns -= edge->ns;
		map_remove(edges, edge);
	}
	vertex->flow_ns = (double)vertex->asleep_ns;
}

static struct vertex *enter(struct graph *graph, struct vertex *vertex,
			    struct vertex *caller)
{
	vertex->order = vertex->low = ++graph->nr_seen;
	vertex->caller = caller;
	vertex->below = graph->stack;
	graph->stack = vertex;
	return vertex;
}

static struct vertex *leave(struct graph *graph, const struct vertex *vertex)
{
	struct vertex *caller = vertex->caller;

	graph->nr_parts += vertex->low == vertex->order;
	while (vertex->low == vertex->order && !vertex->part) {
		graph->stack->part = graph->nr_parts;
		graph->sorted[graph->nr_sorted++] = graph->stack;
		graph->stack = graph->stack->below;
	}
	if (caller)
		caller->low = min_u64(caller->low, vertex->low);
	return caller;
}

/* Without recursion, since a chain may be as long as there are threads. */
static void search(struct graph *graph, struct vertex *start)
{
	for (struct vertex *at = enter(graph, start, NULL); at;) {
		const struct edge *edge;

		if (at->next_edge == at->edges.nr) {
			at = leave(graph, at);
			continue;
		}
		edge = at->edges.values[at->next_edge++];
		if (!edge->to->order)
			at = enter(graph, edge->to, at);
		else if (!edge->to->part)
			at->low = min_u64(at->low, edge->to->order);
	}
}

/* Returns the weight of the edges that leave a part, and sends @share of it down them. */
static double pass_on(struct vertex *const *part, size_t nr, double share)
{
	double ns = 0;

	for (size_t v = 0; v < nr; v++) {
		for (size_t i = 0; i < part[v]->edges.nr; i++) {
			const struct edge *edge = part[v]->edges.values[i];

			if (edge->to->part == part[v]->part)
				continue;
			ns += (double)edge->ns;
			edge->to->flow_ns += share * (double)edge->ns;
		}
	}
	return ns;
}

static void add_part(struct knots *knots, const struct traced_threads *traced,
		     const struct graph *graph, struct vertex *const *part,
		     size_t nr)
{
	const double leaving_ns = pass_on(part, nr, 0);
	struct knot *knot;
	double flow_ns = 0;

	for (size_t v = 0; v < nr; v++)
		flow_ns += part[v]->flow_ns;
	if (leaving_ns > 0)
		pass_on(part, nr, flow_ns / leaving_ns);
	if (leaving_ns > 0 ||
	    flow_ns <= SLIGHT_SHARE * (double)recording_ns(traced->recording))
		return;

	knot = APPEND(knots->list, knots->nr);
	*knot = (struct knot){ xcalloc(nr, sizeof(void *)), nr,
			       round_u64(flow_ns) };
	for (size_t v = 0; v < nr; v++) {
		const struct thread_history *thread =
			traced->threads.values[part[v] - graph->vertices];

		knot->threads[nr - 1 - v] = thread;
		activities_add_thread(&knot->activities, thread,
				      thread->begin_ns, thread->end_ns);
	}
	activities_finish(&knot->activities);
}

static int compare_knots(const void *a, const void *b)
{
	const struct knot *x = a, *y = b;

	return compare_u64(y->waited_ns, x->waited_ns) ?:
		       compare_u64(x->threads[0]->index, y->threads[0]->index);
}

static void find_knots(struct knots *knots, const struct traced_threads *traced)
{
	const size_t nr = traced->threads.nr;
	struct graph graph = { xcalloc(nr, sizeof(struct vertex)),
			       .sorted = xcalloc(nr, sizeof(void *)) };

	for (size_t t = 0; t < nr; t++) {
		progress_tick(t, nr);
		add_edges(&graph, traced->threads.values[t]);
	}
	for (size_t t = 0; t < nr; t++)
		if (!graph.vertices[t].order)
			search(&graph, &graph.vertices[t]);
	for (size_t end = nr, first = nr; end; end = first) {
		while (first && graph.sorted[first - 1]->part ==
					graph.sorted[end - 1]->part)
			first--;
		add_part(knots, traced, &graph, graph.sorted + first,
			 end - first);
	}
	if (knots->nr)
		qsort(knots->list, knots->nr, sizeof(struct knot),
		      compare_knots);
	for (size_t t = 0; t < nr; t++)
		map_free(&graph.vertices[t].edges, NULL);
	free(graph.vertices);
	free(graph.sorted);
}

/* Of its finished sleeps at @site; or with NULL, of all that any thread ended. */
static const struct thread_history *
only_waker(const struct thread_history *thread, const char *site)
{
	const struct thread_history *waker = NULL;

	for (size_t i = 0; i + 1 < thread->nr; i++) {
		const struct absence *sleep = &thread->absences[i];

		if (site ? !sleep->site || sleep->site->name != site ||
				    sleep->is_birth :
			   !absence_awaited(sleep) || sleep->lock)
			continue;
		if (!sleep->waker || (waker && sleep->waker != waker))
			return NULL;
		waker = sleep->waker;
	}
	return waker;
}

/* A thread that polls, or waits for work, may be woken by anyone. */
static const struct thread_history *
only_hope(const struct thread_history *thread)
{
	const struct absence *last;

	if (!thread->nr)
		return NULL;
	last = &thread->absences[thread->nr - 1];
	if (!last->is_unfinished || last->runnable_ns != last->end_ns ||
	    last->end_ns - last->start_ns < STUCK_NS || !last->site ||
	    !last->site->stack || last->site->meaning == MEANING_IDLE ||
	    (last->site->kind && streq(last->site->kind, "poll")))
		return NULL;
	/* A reader that never read has not woken its writer there, but may have elsewhere. */
	return only_waker(thread, last->site->name) ?:
		       last->site->is_sending	    ? only_waker(thread, NULL) :
						      NULL;
}

static void find_circles(struct knots *knots,
			 const struct traced_threads *traced)
{
	const size_t nr = traced->threads.nr;
	const struct thread_history **hopes = xcalloc(nr, sizeof(void *));
	size_t *walk_of = xcalloc(nr, sizeof(*walk_of));

	for (size_t t = 0; t < nr; t++)
		hopes[t] = only_hope(traced->threads.values[t]);
	for (size_t walk = 1; walk <= nr; walk++) {
		const struct thread_history *at =
			traced->threads.values[walk - 1];
		struct circle *circle;

		for (; at && !walk_of[at->index]; at = hopes[at->index])
			walk_of[at->index] = walk;
		if (!at || walk_of[at->index] != walk)
			continue;
		circle = APPEND(knots->circles, knots->nr_circles);
		do {
			circle->threads = grow(circle->threads, circle->nr,
					       sizeof(void *));
			circle->threads[circle->nr++] = at;
			at = hopes[at->index];
		} while (at != circle->threads[0]);
	}
	free(hopes);
	free(walk_of);
}

void knots_find(struct knots *knots, const struct traced_threads *traced)
{
	*knots = (struct knots){ 0 };
	progress_begin("finding the knots");
	find_knots(knots, traced);
	find_circles(knots, traced);
}

void knots_free(struct knots *knots)
{
	for (size_t i = 0; i < knots->nr; i++) {
		free(knots->list[i].threads);
		activities_free(&knots->list[i].activities);
	}
	for (size_t i = 0; i < knots->nr_circles; i++)
		free(knots->circles[i].threads);
	free(knots->list);
	free(knots->circles);
}
