// SPDX-License-Identifier: GPL-2.0
/*
 * A row is all that a stage spent in one way, so a stage that was preempted a
 * thousand times still takes a few rows. JSON has every piece.
 */
#include "trace/render/waterfall.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "trace/render/doubt.h"
#include "trace/render/heading.h"
#include "trace/render/spans.h"

#define BAR_COLUMNS 50

struct bar {
	const struct span *span;
	enum part part;
	const char *lock;
	uint64_t first_ns, total_ns;
	/* How much of each column it fills, from 0 to 1. */
	double filled[BAR_COLUMNS];
};

static void add_piece(const struct piece *piece, void *context)
{
	const struct request *request = piece->span->request;
	const char *lock = piece->part == PART_LOCK ? piece->lock : NULL;
	const uint64_t key[] = { piece->span->stage->index, piece->part,
				 (uintptr_t)lock };
	struct bar *bar = MAP_GET(context, key, struct bar);
	const double scale = ratio(BAR_COLUMNS, request_ns(request));
	const double from =
		(double)(piece->start_ns - request->arrival_ns) * scale;
	const double to = from + (double)piece_ns(piece) * scale;

	if (!bar->span)
		*bar = (struct bar){ piece->span, piece->part, lock,
				     piece->start_ns - request->arrival_ns };
	bar->total_ns += piece_ns(piece);
	for (int c = (int)from; c < BAR_COLUMNS && c < to; c++)
		bar->filled[c] +=
			(to < c + 1 ? to : c + 1) - (from > c ? from : c);
}

static void add_bar(struct table *table, const struct bar *bar)
{
	char *lock = escape_name(bar->lock ?: "");
	char text[BAR_COLUMNS + 1] = "";

	for (size_t c = 0; c < BAR_COLUMNS; c++)
		text[c] = " .#"[(bar->filled[c] > 0) + (bar->filled[c] >= 0.5)];
	table_cell(table, "  %s%s%s", part_label(bar->part), *lock ? " " : "",
		   lock);
	table_cell(table, "%s", format_duration(bar->first_ns).text);
	table_cell(table, "%s", format_duration(bar->total_ns).text);
	table_cell(table, "|%s|", text);
	free(lock);
}

static void add_span(struct table *table, const struct span *span,
		     const struct map *bars)
{
	char *name = escape_name(span->stage->name);
	uint64_t total_ns = 0, first_ns = UINT64_MAX;

	for (size_t i = 0; i < bars->nr; i++) {
		const struct bar *bar = bars->values[i];

		if (bar->span == span) {
			total_ns += bar->total_ns;
			first_ns = min_u64(first_ns, bar->first_ns);
		}
	}
	first_ns =
		min_u64(first_ns, span->queued_ns - span->request->arrival_ns);
	table_cell(table, "%s, thread %" PRIu32, name, span->worker->tid);
	table_cell(table, "%s", format_duration(first_ns).text);
	table_cell(table, "%s", format_part(total_ns).text);
	if (span->critical_ns < span->end_ns)
		table_cell(
			table, "and %s off the critical path",
			format_duration(span->end_ns - span->critical_ns).text);
	else
		table_cell(table, "%s", "");
	free(name);

	for (size_t i = 0; i < bars->nr; i++)
		if (((const struct bar *)bars->values[i])->span == span)
			add_bar(table, bars->values[i]);
}

static size_t count_slower(const struct span_log *log,
			   const struct request *request)
{
	size_t nr = 0;

	for (size_t i = 0; i < log->requests.nr; i++)
		nr += request_ns(log->requests.values[i]) > request_ns(request);
	return nr;
}

void print_waterfall(FILE *out, const struct recording *recording,
		     const struct span_log *log, const struct request *request)
{
	struct table *table = table_new((const char *[]){
		"STAGE", ">FROM", ">TIME", "WATERFALL", NULL });
	char *id = escape_name(request->id);
	struct map bars = { 0 };

	print_span_heading(out, recording, log);
	print_lock_doubt(out, log, request);
	print_wrapped(
		out, 0,
		"Request %s arrived at %.6fs and took %s; %s took longer.", id,
		ratio(request->arrival_ns - log->start_ns, NSEC_PER_SEC),
		format_duration(request_ns(request)).text,
		format_count(count_slower(log, request)).text);
	putc('\n', out);
	walk_request(request, add_piece, &bars);
	for (size_t i = 0; i < request->nr_spans; i++)
		add_span(table, &request->spans[i], &bars);
	table_print(table, out);
	fprintf(out,
		"A column is %s: # is at least half of it, and . is less.\n",
		format_duration(request_ns(request) / BAR_COLUMNS).text);
	print_gaps(out, recording);
	map_free(&bars, NULL);
	free(id);
}

static void json_piece(const struct piece *piece, void *context)
{
	struct json *json = context;

	json_object(json, NULL);
	json_string(json, "stage", piece->span->stage->name);
	json_string(json, "part", part_key(piece->part));
	json_string(json, "lock", piece->lock);
	json_u64(json, "start_ns", piece->start_ns);
	json_u64(json, "duration_ns", piece_ns(piece));
	json_end_object(json);
}

void json_waterfall(FILE *out, const struct recording *recording,
		    const struct span_log *log, const struct request *request)
{
	struct json json = { .out = out };

	json_begin_span_report(&json, "request", recording, log);
	json_lock_doubt(&json, log, request);
	json_request_members(&json, recording, request);
	json_array(&json, "pieces");
	walk_request(request, json_piece, &json);
	json_end_array(&json);
	json_end_object(&json);
}
