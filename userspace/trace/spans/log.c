// SPDX-License-Identifier: GPL-2.0
#include "trace/spans/log.h"

#include <stdarg.h>
#include <stdlib.h>

#include "common/units.h"
#include "trace/progress.h"
#include "trace/spans/clocks.h"
#include "trace/spans/rows.h"

#define FEW_ONE_IN 10

int span_log_fail(const struct span_log *log, uint64_t line, const char *format,
		  ...)
{
	char message[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return fail("%s, line %" PRIu64 ": %s", log->name, line, message);
}

static void leave_out(struct span_log *log, const struct recording *recording,
		      const struct row *row, enum stamp stamp)
{
	if (!log->why_outside) {
		char *why = explain_outside(recording, row->ns[stamp]);

		log->why_outside = xasprintf(
			"%s, line %" PRIu32 ": %s %" PRIu64 " %s", log->name,
			row->line, stamp_name(stamp), row->ns[stamp], why);
		free(why);
	}
	log->nr_outside += !row->request->outside;
	row->request->outside = true;
}

static void measure_requests(struct span_log *log, const struct rows *rows,
			     const struct recording *recording)
{
	for (size_t i = 0; i < rows->nr; i++) {
		const struct row *row = &rows->rows[i];
		struct request *request = row->request;

		for (size_t s = 0; s < NR_STAMPS; s++)
			if (!is_recorded(recording, row->ns[s]))
				leave_out(log, recording, row, s);
		if (row->is_lock)
			continue;
		if (!request->nr_spans++ ||
		    row->ns[STAMP_QUEUED] < request->arrival_ns)
			request->arrival_ns = row->ns[STAMP_QUEUED];
		request->end_ns = max_u64(request->end_ns, row->ns[STAMP_END]);
	}
}

/* Those that are left out go last. */
static int compare_requests(const void *a, const void *b)
{
	const struct request *x = a, *y = b;

	return x->outside - y->outside				 ?:
		       compare_u64(x->arrival_ns, y->arrival_ns) ?:
		       strcmp(x->id, y->id);
}

/* Gives each request that is kept its share of one array, as yet unfilled. */
static void place_requests(struct span_log *log)
{
	const size_t nr = log->requests.nr - log->nr_outside;
	struct span *next;

	map_sort(&log->requests, compare_requests);
	for (size_t i = 0; i < nr; i++)
		log->nr_spans +=
			((struct request *)log->requests.values[i])->nr_spans;
	next = log->spans = xcalloc(log->nr_spans, sizeof(*log->spans));
	for (size_t i = 0; i < nr; i++) {
		struct request *request = log->requests.values[i];

		request->spans = next;
		next += request->nr_spans;
		request->nr_spans = 0;
		log->end_ns = max_u64(log->end_ns, request->end_ns);
	}
	log->start_ns = ((struct request *)log->requests.values[0])->arrival_ns;
}

static int add_span(struct span_log *log, const struct row *row,
		    struct worker *worker)
{
	struct stage *stage = map_get(&log->stages, row->name,
				      strlen(row->name), sizeof(*stage));
	struct request *request = row->request;

	stage->name = map_key(stage);
	if (log->stages.nr > MAX_STAGES)
		return span_log_fail(
			log, row->line,
			"there are over %d stages; keep ids out of their names",
			MAX_STAGES);
	for (size_t i = 0; i < request->nr_spans; i++)
		if (request->spans[i].stage == stage)
			return span_log_fail(
				log, row->line,
				"duplicate id: request %s has had stage %s already, on line %" PRIu32
				"; give each request its own id, and a retry or each branch of a fan-out its own stage",
				request->id, stage->name,
				request->spans[i].line);
	request->spans[request->nr_spans++] = (struct span){
		row->ns[STAMP_QUEUED], row->ns[STAMP_START], row->ns[STAMP_END],
		.stage = stage,	       .request = request,   .worker = worker,
		.line = row->line,
	};
	return 0;
}

static void add_section(struct span_log *log, const struct row *row,
			struct worker *worker)
{
	struct named_lock *lock = map_get(&log->locks, row->name,
					  strlen(row->name), sizeof(*lock));

	if (!lock->name)
		*lock = (struct named_lock){ map_key(lock), log->locks.nr - 1 };
	*APPEND(log->sections, log->nr_sections) = (struct section){
		row->ns[STAMP_QUEUED],
		row->ns[STAMP_START],
		row->ns[STAMP_END],
		lock,
		row->request,
		worker,
		row->line,
	};
}

static int add_rows(struct span_log *log, const struct rows *rows)
{
	for (size_t i = 0; i < rows->nr; i++) {
		const struct row *row = &rows->rows[i];
		struct worker *worker;

		progress_tick(i, rows->nr);
		if (row->request->outside)
			continue;
		worker = MAP_GET(&log->workers, row->tid, struct worker);
		worker->tid = row->tid;
		if (row->is_lock)
			add_section(log, row, worker);
		else if (add_span(log, row, worker))
			return -1;
	}
	for (size_t i = 0; i < log->nr_outside; i++)
		map_remove(&log->requests,
			   log->requests.values[log->requests.nr - 1]);
	return 0;
}

static int compare_starts(const struct span *x, const struct span *y)
{
	return compare_u64(x->start_ns, y->start_ns)	 ?:
		       compare_u64(x->end_ns, y->end_ns) ?:
		       compare_u64(x->line, y->line);
}

static int compare_queued(const void *a, const void *b)
{
	const struct span *x = a, *y = b;

	return compare_u64(x->queued_ns, y->queued_ns) ?: compare_starts(x, y);
}

/*
 * Walks back from the request's end. What held the request up at any moment is
 * the span that was queued last of those still under way; if none was, it is
 * the one that had ended last.
 */
static void find_critical_path(struct request *request)
{
	uint64_t reach[MAX_STAGES], cursor = request->end_ns;

	for (size_t i = 0; i < request->nr_spans; i++)
		reach[i] =
			max_u64(i ? reach[i - 1] : 0, request->spans[i].end_ns);
	for (size_t i = request->nr_spans; i--;) {
		struct span *span = &request->spans[i];

		cursor = min_u64(cursor, reach[i]);
		span->critical_ns = span->queued_ns;
		if (span->end_ns >= cursor) {
			span->critical_ns = cursor;
			cursor = span->queued_ns;
		}
	}
}

static int compare_stages(const void *a, const void *b)
{
	const struct stage *x = a, *y = b;

	return compare_u64(x->index, y->index);
}

static void order_spans(struct span_log *log)
{
	uint32_t nr_met = 0;

	for (size_t i = 0; i < log->requests.nr; i++) {
		struct request *request = log->requests.values[i];

		qsort(request->spans, request->nr_spans, sizeof(struct span),
		      compare_queued);
		find_critical_path(request);
	}

	for (size_t i = 0; i < log->nr_spans; i++) {
		struct span *span = &log->spans[i];
		struct stage *stage = (struct stage *)span->stage;

		stage->index = stage->index ?: ++nr_met;
		*APPEND(span->worker->spans, span->worker->nr_spans) = span;
	}
	map_sort(&log->stages, compare_stages);
	for (size_t i = 0; i < log->stages.nr; i++)
		((struct stage *)log->stages.values[i])->index = i;
}

static int compare_on_thread(const void *a, const void *b)
{
	return compare_starts(*(struct span *const *)a,
			      *(struct span *const *)b);
}

static int order_worker(const struct span_log *log, struct worker *worker)
{
	if (worker->nr_spans)
		qsort(worker->spans, worker->nr_spans, sizeof(void *),
		      compare_on_thread);
	for (size_t i = 1; i < worker->nr_spans; i++) {
		const struct span *first = worker->spans[i - 1];
		const struct span *second = worker->spans[i];

		if (second->start_ns >= first->end_ns)
			continue;
		return span_log_fail(
			log, second->line,
			"stages overlap on thread %" PRIu32
			": %s of request %s starts before %s of request %s, on line %" PRIu32
			", has ended; %s",
			worker->tid, second->stage->name, second->request->id,
			first->stage->name, first->request->id, first->line,
			first->request == second->request ?
				"stages do not nest, so log only the inner ones" :
				"an asynchronous worker's time cannot be split among requests, so log only the stretches in which it serves one");
	}
	return 0;
}

static int compare_sections(const void *a, const void *b)
{
	const struct section *x = a, *y = b;

	return compare_u64(x->worker->index, y->worker->index) ?:
		       compare_u64(x->queued_ns, y->queued_ns) ?:
		       compare_u64(x->start_ns, y->start_ns)   ?:
		       compare_u64(y->end_ns, x->end_ns)       ?:
		       compare_u64(x->line, y->line);
}

static bool encloses(const struct span *span, const struct section *section)
{
	return span->request == section->request &&
	       span->start_ns <= section->queued_ns &&
	       span->end_ns >= section->end_ns;
}

static int attach_sections(struct span_log *log)
{
	size_t at = 0;

	if (log->nr_sections)
		qsort(log->sections, log->nr_sections, sizeof(struct section),
		      compare_sections);
	for (size_t i = 0; i < log->nr_sections; i++) {
		const struct section *section = &log->sections[i];
		const struct worker *worker = section->worker;
		const bool follows = i && section[-1].worker == worker;

		at = follows ? at : 0;
		while (at < worker->nr_spans &&
		       !encloses(worker->spans[at], section))
			at++;
		if (at == worker->nr_spans)
			return span_log_fail(
				log, section->line,
				LOCK_PREFIX
				"%s is in no stage of request %s on thread %" PRIu32
				"; a critical section must lie between a stage's start_ns and end_ns",
				section->lock->name, section->request->id,
				worker->tid);
		if (follows && section[-1].lock == section->lock &&
		    section[-1].end_ns > section->queued_ns)
			return span_log_fail(
				log, section->line,
				"duplicate section: thread %" PRIu32
				" holds " LOCK_PREFIX
				"%s already, on line %" PRIu32
				"; log only the outermost hold",
				worker->tid, section->lock->name,
				section[-1].line);
		if (!worker->spans[at]->nr_sections++)
			worker->spans[at]->sections = section;
	}
	return 0;
}

static int index_rows(struct span_log *log, const struct rows *rows,
		      const struct recording *recording)
{
	measure_requests(log, rows, recording);
	if (log->nr_outside == log->requests.nr)
		return fail("%s", log->why_outside);
	place_requests(log);
	if (add_rows(log, rows))
		return -1;
	order_spans(log);
	for (size_t i = 0; i < log->workers.nr; i++) {
		struct worker *worker = log->workers.values[i];

		worker->index = i;
		if (order_worker(log, worker))
			return -1;
	}
	return attach_sections(log);
}

struct span_log *span_log_read(FILE *file, const char *name,
			       const struct recording *recording)
{
	struct span_log *log = xcalloc(1, sizeof(*log));
	struct rows rows;
	int err;

	log->name = name;
	progress_begin("reading the span log");
	err = rows_parse(&rows, log, file);
	progress_begin("ordering the spans");
	if (!err)
		log->clock_doubt = move_to_host_clock(&rows, recording);
	err = err ?: index_rows(log, &rows, recording);
	rows_free(&rows);
	if (!err)
		return log;
	span_log_free(log);
	return NULL;
}

static const struct span *first_span(const struct span_log *log, size_t request)
{
	return ((const struct request *)log->requests.values[request])->spans;
}

/* A request that lacks its first rows looks fast, and nothing else shows it. */
int span_log_check_beginnings(const struct span_log *log)
{
	const size_t nr = log->requests.nr;
	size_t counts[MAX_STAGES] = { 0 }, usual = 0, odd = 0;

	for (size_t i = 0; i < nr; i++) {
		const size_t stage = first_span(log, i)->stage->index;

		usual = ++counts[stage] > counts[usual] ? stage : usual;
	}
	if (counts[usual] == nr || nr - counts[usual] > nr / FEW_ONE_IN)
		return 0;
	while (first_span(log, odd)->stage->index == usual)
		odd++;
	return span_log_fail(
		log, first_span(log, odd)->line,
		"request %s begins with %s, though %zu of the %zu begin with %s; check that no row is missing or misspelt",
		first_span(log, odd)->request->id,
		first_span(log, odd)->stage->name, counts[usual], nr,
		((const struct stage *)log->stages.values[usual])->name);
}

static void release_worker(void *value)
{
	free(((struct worker *)value)->spans);
}

void span_log_free(struct span_log *log)
{
	map_free(&log->requests, NULL);
	map_free(&log->stages, NULL);
	map_free(&log->locks, NULL);
	map_free(&log->workers, release_worker);
	free(log->spans);
	free(log->sections);
	free(log->why_outside);
	free(log->clock_doubt);
	free(log);
}
