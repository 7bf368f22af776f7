// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/build.h"

#include <stdlib.h>

#include "tracer/progress.h"
#include "tracer/spans/clocks.h"
#include "tracer/spans/critical.h"
#include "tracer/spans/crowd.h"
#include "tracer/spans/guess.h"
#include "tracer/spans/match.h"
#include "tracer/spans/nesting.h"
#include "tracer/spans/sections.h"
#include "tracer/spans/trees.h"
#include "tracer/spans/workers.h"

#define FEW_ONE_IN 10

/* Counts each request's spans, and finds its time. */
static size_t measure_requests(const struct drafts *drafts)
{
	const struct map *requests = &drafts->log->requests;
	size_t nr = 0;

	for (size_t i = 0; i < requests->nr; i++)
		((struct request *)requests->values[i])->nr_spans = 0;
	for (size_t i = 0; i < drafts->nr; i++) {
		const struct draft *draft = &drafts->all[i];
		struct request *request = draft->request;

		if (!draft_is_kept(draft) || draft->role == ROLE_SECTION)
			continue;
		nr += !request->nr_spans++;
		if (draft->parent)
			continue;
		if (!request->end_ns ||
		    draft->ns[STAMP_QUEUED] < request->arrival_ns)
			request->arrival_ns = draft->ns[STAMP_QUEUED];
		request->end_ns =
			max_u64(request->end_ns, draft->ns[STAMP_END]);
	}
	return nr;
}

static int leave_out_strays(struct drafts *drafts,
			    const struct recording *recording)
{
	struct span_log *log = drafts->log;
	const struct draft *first = NULL;
	size_t nr_kept;

	for (size_t i = 0; i < drafts->nr; i++) {
		const struct draft *draft = &drafts->all[i];

		if (!draft->is_stray || !draft_is_kept(draft))
			continue;
		draft->request->is_left_out = true;
		log->nr_outside++;
		if (!first || compare_places(draft->place, first->place) < 0)
			first = draft;
	}
	nr_kept = measure_requests(drafts);
	if (!first)
		return 0;
	explain_stray(drafts, first, recording);
	if (!nr_kept)
		return -1;
	span_log_warn(log, "leaving out %zu of the %zu requests: %s",
		      log->nr_outside, log->nr_outside + nr_kept, last_error());
	return 0;
}

/* Those that have no spans go last. */
static int compare_requests(const void *a, const void *b)
{
	const struct request *x = a, *y = b;

	return !x->nr_spans - !y->nr_spans			 ?:
		       compare_u64(x->arrival_ns, y->arrival_ns) ?:
		       strcmp(x->id, y->id);
}

static int compare_drafts(const void *a, const void *b)
{
	const struct draft *x = *(struct draft *const *)a;
	const struct draft *y = *(struct draft *const *)b;

	return compare_u64(x->ns[STAMP_QUEUED], y->ns[STAMP_QUEUED])	   ?:
		       compare_u64(x->depth, y->depth)			   ?:
		       compare_u64(x->ns[STAMP_START], y->ns[STAMP_START]) ?:
		       compare_u64(x->ns[STAMP_END], y->ns[STAMP_END])	   ?:
		       compare_u64(x->id, y->id)			   ?:
		       compare_places(x->place, y->place);
}

/* Gives each request its share of the spans, and returns the draft of each span. */
static struct draft **order_spans(struct drafts *drafts)
{
	struct span_log *log = drafts->log;
	struct draft **order = xcalloc(drafts->nr, sizeof(void *));

	map_sort(&log->requests, compare_requests);
	log->spans = xcalloc(drafts->nr, sizeof(*log->spans));
	for (size_t i = 0; i < log->requests.nr; i++) {
		struct request *request = log->requests.values[i];

		request->spans = log->spans + log->nr_spans;
		log->nr_spans += request->nr_spans;
		request->nr_spans = 0;
	}
	for (size_t i = 0; i < drafts->nr; i++) {
		struct draft *draft = &drafts->all[i];
		struct request *request = draft->request;

		if (draft_is_kept(draft) && draft->role != ROLE_SECTION)
			order[request->spans - log->spans + request->nr_spans++] =
				draft;
	}
	for (size_t i = 0; i < log->requests.nr; i++) {
		const struct request *request = log->requests.values[i];

		qsort(order + (request->spans - log->spans), request->nr_spans,
		      sizeof(void *), compare_drafts);
	}
	return order;
}

static const struct stage *stage_of(struct span_log *log, const char *name)
{
	struct stage *stage =
		map_get(&log->stages, name, strlen(name), sizeof(*stage));

	if (!stage->name)
		*stage = (struct stage){ map_key(stage), log->stages.nr - 1 };
	return stage;
}

static struct worker *worker_of(struct span_log *log, const struct draft *draft)
{
	const struct origin *origin = draft->origin;
	const void *key = draft->thread ?: (const void *)origin;
	struct worker *worker = MAP_GET(&log->workers, key, struct worker);

	if (worker->history)
		return worker;
	worker->history = draft->thread ?: origin->threads[0];
	worker->tid = draft->tid ?: worker->history->thread.tid;
	if (!draft->thread)
		worker->crowd = crowd_new(origin->threads, origin->nr_threads);
	log->slack_ns = max_u64(log->slack_ns, origin->slack_ns);
	return worker;
}

static void add_span(struct span_log *log, struct draft *draft, uint32_t index)
{
	struct span *span = &log->spans[index];

	draft->index = index;
	*span = (struct span){
		.queued_ns = draft->ns[STAMP_QUEUED],
		.start_ns = draft->ns[STAMP_START],
		.end_ns = draft->ns[STAMP_END],
		.id = draft->id,
		.request = draft->request,
		.parent = draft->parent ? &log->spans[draft->parent->index] :
					  NULL,
		.peer = draft->peer,
		.finding = draft->finding,
		.place = draft->place,
	};
	if (draft->role == ROLE_REMOTE && span->parent) {
		span->stage = span->parent->stage;
		return;
	}
	span->stage = stage_of(log, draft->name);
	span->worker = worker_of(log, draft);
	log->nr_found[span->finding]++;
}

/* With no ids of spans, nothing else shows that two requests were given one id. */
static int check_repeats(const struct span_log *log)
{
	const struct span **last = xcalloc(log->stages.nr, sizeof(void *));
	int err = 0;

	for (size_t i = 0; !err && i < log->nr_spans; i++) {
		const struct span *span = &log->spans[i];
		const struct span *before = last[span->stage->index];

		last[span->stage->index] = span;
		if (before && before->request == span->request)
			err = span_log_fail(
				log, span->place,
				"duplicate id: request %s has had stage %s already, on %s; give each request its own id, and a retry or each branch of a fan-out its own stage",
				span->request->id, span->stage->name,
				format_place(before->place).text);
	}
	free(last);
	return err;
}

static const struct span *first_span(const struct span_log *log, size_t request)
{
	return ((const struct request *)log->requests.values[request])->spans;
}

/* Nor that a request lacks its first rows, and so looks fast. */
static void check_beginnings(struct span_log *log)
{
	const size_t nr = log->requests.nr;
	size_t *counts = xcalloc(log->stages.nr, sizeof(*counts));
	size_t usual = 0, odd = 0, nr_usual;

	for (size_t i = 0; i < nr; i++) {
		const size_t stage = first_span(log, i)->stage->index;

		usual = ++counts[stage] > counts[usual] ? stage : usual;
	}
	nr_usual = counts[usual];
	free(counts);
	if (nr_usual == nr || nr - nr_usual > nr / FEW_ONE_IN ||
	    log->nr_spans == nr)
		return;
	while (first_span(log, odd)->stage->index == usual)
		odd++;
	span_log_fail(
		log, first_span(log, odd)->place,
		"request %s begins with %s, though %zu of the %zu begin with %s; check that no row is missing or misspelt",
		first_span(log, odd)->request->id,
		first_span(log, odd)->stage->name, nr_usual, nr,
		((const struct stage *)log->stages.values[usual])->name);
	span_log_warn(log, "%s", last_error());
}

static void finish_requests(struct span_log *log)
{
	struct map *requests = &log->requests;

	while (!((struct request *)requests->values[requests->nr - 1])->nr_spans)
		map_remove(requests, requests->values[requests->nr - 1]);
	log->start_ns = ((struct request *)requests->values[0])->arrival_ns;
	for (size_t i = 0; i < requests->nr; i++) {
		struct request *request = requests->values[i];

		progress_tick(i, requests->nr);
		if (log->has_trees)
			settle_nesting(request, log->slack_ns);
		find_critical_path(request, log->slack_ns);
		log->end_ns = max_u64(log->end_ns, request->end_ns);
	}
}

static int add_spans(struct drafts *drafts)
{
	struct span_log *log = drafts->log;
	struct draft **order;
	int err;

	progress_begin("ordering the spans");
	order = order_spans(drafts);
	for (size_t i = 0; i < log->nr_spans; i++)
		add_span(log, order[i], i);
	err = log->has_trees ? 0 : check_repeats(log);
	err = err ?: sections_attach(drafts, order);
	free(order);
	return err;
}

int span_log_build(struct drafts *drafts, const struct traced_threads *traced,
		   const struct span_choice *choice)
{
	struct span_log *log = drafts->log;

	if (clocks_convert(drafts, traced->recording) ||
	    origins_locate(drafts, traced, choice) ||
	    (log->has_trees && trees_link(drafts)) ||
	    leave_out_strays(drafts, traced->recording) ||
	    match_threads(drafts))
		return -1;
	guess_threads(drafts);
	if (add_spans(drafts))
		return -1;
	finish_requests(log);
	workers_index(log);
	if (!log->has_trees)
		check_beginnings(log);
	return 0;
}

static void release_worker(void *value)
{
	struct worker *worker = value;

	free(worker->spans);
	free(worker->shared);
	crowd_free(worker->crowd);
}

void span_log_free(struct span_log *log)
{
	map_free(&log->requests, NULL);
	map_free(&log->stages, NULL);
	map_free(&log->locks, NULL);
	map_free(&log->workers, release_worker);
	map_free(&log->texts, NULL);
	free(log->spans);
	free(log->sections);
	while (log->nr_warnings)
		free(log->warnings[--log->nr_warnings]);
	free(log->warnings);
	free(log);
}
