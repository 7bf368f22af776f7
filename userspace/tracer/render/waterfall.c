// SPDX-License-Identifier: GPL-2.0
/*
 * A row is all that a stage spent in one way, so a stage that was preempted a
 * thousand times still takes a few rows. JSON has every piece.
 */
#include "tracer/render/waterfall.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "tracer/render/doubt.h"
#include "tracer/render/heading.h"
#include "tracer/render/spans.h"

#define BAR_COLUMNS 50

struct bar {
	const struct span *span;
	enum part part;
	const char *name;
	uint64_t first_ns, total_ns, shared_ns, throttled_ns;
	/* How much of each column it fills, from 0 to 1. */
	double filled[BAR_COLUMNS];
};

static void add_piece(const struct piece *piece, void *context)
{
	const struct request *request = piece->span->request;
	const char *name = piece_name(piece);
	const uint64_t key[] = { (uintptr_t)piece->span, piece->part,
				 (uintptr_t)name };
	struct bar *bar = MAP_GET(context, key, struct bar);
	const double scale = ratio(BAR_COLUMNS, request_ns(request));
	const double from =
		(double)(piece->start_ns - request->arrival_ns) * scale;
	const double to = from + (double)piece_ns(piece) * scale;

	if (!bar->span)
		*bar = (struct bar){ piece->span, piece->part, name,
				     piece->start_ns - request->arrival_ns };
	bar->total_ns += piece_ns(piece);
	bar->shared_ns += piece_shared_ns(piece);
	bar->throttled_ns += piece_throttled_ns(piece);
	for (int c = (int)from; c < BAR_COLUMNS && c < to; c++)
		bar->filled[c] +=
			(to < c + 1 ? to : c + 1) - (from > c ? from : c);
}

static void add_remark(struct table *table, const char *label, uint64_t ns)
{
	if (!ns)
		return;
	table_text(table, label);
	table_text(table, "");
	table_text(table, format_duration(ns).text);
	table_end_row(table);
}

static void add_bar(struct table *table, const struct bar *bar)
{
	char *name = escape_name(bar->name ?: "");
	char text[BAR_COLUMNS + 1] = "";

	for (size_t c = 0; c < BAR_COLUMNS; c++)
		text[c] = " .#"[(bar->filled[c] > 0) + (bar->filled[c] >= 0.5)];
	table_cell(table, "  %s%s%s", part_label(bar->part), *name ? " " : "",
		   name);
	table_cell(table, "%s", format_duration(bar->first_ns).text);
	table_cell(table, "%s", format_duration(bar->total_ns).text);
	table_cell(table, "|%s|", text);
	free(name);
	if (bar->part == PART_QUEUE)
		add_remark(table, "    of which throttled", bar->throttled_ns);
}

static void add_title(struct table *table, const struct span *span)
{
	char *name = escape_name(span->worker ? span->stage->name : span->peer);

	if (!span->worker)
		table_cell(table, "%s, on another host", name);
	else if (!span_thread(span))
		table_cell(table, "%s, any thread", name);
	else
		table_cell(table, "%s, %sthread %" PRIu32, name,
			   span->finding == FOUND_BY_GUESS ? "probably " : "",
			   span->worker->tid);
	free(name);
}

/* Returns how much of its time is shared. */
static uint64_t add_span(struct table *table, const struct span *span,
			 const struct map *bars, uint64_t slack_ns)
{
	uint64_t total_ns = 0, shared_ns = 0, first_ns = UINT64_MAX;

	for (size_t i = 0; i < bars->nr; i++) {
		const struct bar *bar = bars->values[i];

		if (bar->span == span) {
			total_ns += bar->total_ns;
			shared_ns += bar->shared_ns;
			first_ns = min_u64(first_ns, bar->first_ns);
		}
	}
	first_ns =
		min_u64(first_ns, span->queued_ns - span->request->arrival_ns);
	add_title(table, span);
	table_cell(table, "%s", format_duration(first_ns).text);
	table_cell(table, "%s", format_part(total_ns).text);
	if (span->critical_ns + (span->parent ? slack_ns : 0) < span->end_ns)
		table_cell(
			table, "and %s off the critical path",
			format_duration(span->end_ns - span->critical_ns).text);
	else
		table_cell(table, "%s", "");

	for (size_t i = 0; i < bars->nr; i++)
		if (((const struct bar *)bars->values[i])->span == span)
			add_bar(table, bars->values[i]);
	add_remark(table, "  of all that, shared", shared_ns);
	return shared_ns;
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
	uint64_t shared_ns = 0;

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
		shared_ns += add_span(table, &request->spans[i], &bars,
				      log->slack_ns);
	table_print(table, out);
	fprintf(out,
		"A column is %s: # is at least half of it, and . is less.\n",
		format_duration(request_ns(request) / BAR_COLUMNS).text);
	print_shared_note(out, shared_ns);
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
	json_string(json, "service",
		    piece->part == PART_REMOTE ? piece->span->peer : NULL);
	json_u64(json, "start_ns", piece->start_ns);
	json_u64(json, "duration_ns", piece_ns(piece));
	json_u64(json, "shared_ns", piece_shared_ns(piece));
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
