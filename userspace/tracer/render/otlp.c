// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/otlp.h"

#include <stdlib.h>
#include <zlib.h>

#include "common/units.h"
#include "tracer/progress.h"
#include "tracer/render/spans.h"
#include "tracer/spans/clocks.h"

/* A viewer shows nothing of a shorter wait but its row. */
#define MIN_WAIT_NS (100 * NSEC_PER_USEC)
/* The collector reads lines of up to 1 MiB. */
#define SPANS_A_LINE 200

struct exporter {
	struct json json;
	const struct recording *recording;
	const struct span_log *log;
	size_t nr_spans, nr_waits;
	/* Of the request being written. */
	char trace[TRACE_ID_DIGITS + 1];
	uint64_t root_id;
	int64_t wall_offset_ns;
	/* The next may be more of the same. */
	struct piece held;
};

static void put_attribute(struct json *json, const char *key, const char *value)
{
	json_object(json, NULL);
	json_string(json, "key", key);
	json_object(json, "value");
	json_string(json, "stringValue", value);
	json_end_object(json);
	json_end_object(json);
}

static void begin_line(struct exporter *exporter)
{
	struct json *json = &exporter->json;

	json_object(json, NULL);
	json_array(json, "resourceSpans");
	json_object(json, NULL);
	json_object(json, "resource");
	json_array(json, "attributes");
	put_attribute(json, "service.name", "lockstat");
	put_attribute(json, "host.name", exporter->recording->head.host);
	json_end_array(json);
	json_end_object(json);
	json_array(json, "scopeSpans");
	json_object(json, NULL);
	json_object(json, "scope");
	json_string(json, "name", "lockstat-trace");
	json_string(json, "version", LOCKSTAT_VERSION);
	json_end_object(json);
	json_array(json, "spans");
}

static void end_line(struct json *json)
{
	/* Objects and arrays alternate down to the list of spans. */
	while (json->depth) {
		json_end_array(json);
		json_end_object(json);
	}
}

/* The same input gives the same ids, so a second export adds nothing new. */
static uint64_t derive_id(uint64_t seed, uint64_t value)
{
	return map_mix(map_mix(seed, value), 0) ?: 1;
}

static void put_id(struct json *json, const char *key, uint64_t id)
{
	char text[17];

	snprintf(text, sizeof(text), "%016" PRIx64, id);
	json_string(json, key, text);
}

/* As a string, since many parsers would round a number. */
static void put_time(struct exporter *exporter, const char *key, uint64_t ns)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, ns + exporter->wall_offset_ns);
	json_string(&exporter->json, key, text);
}

/* It leaves the attributes open. */
static void begin_span(struct exporter *exporter, uint64_t id, uint64_t parent,
		       const char *name, struct interval time)
{
	struct json *json = &exporter->json;

	if (!(exporter->nr_spans++ % SPANS_A_LINE)) {
		end_line(json);
		begin_line(exporter);
	}
	json_object(json, NULL);
	json_string(json, "traceId", exporter->trace);
	put_id(json, "spanId", id);
	if (parent)
		put_id(json, "parentSpanId", parent);
	json_string(json, "name", name);
	json_u64(json, "kind", 1);
	put_time(exporter, "startTimeUnixNano", time.from_ns);
	put_time(exporter, "endTimeUnixNano", time.to_ns);
	json_array(json, "attributes");
}

static void end_span(struct json *json)
{
	json_end_array(json);
	json_end_object(json);
}

static uint64_t id_of(const struct exporter *exporter, const struct span *span)
{
	return span->id ?:
			  derive_id(exporter->root_id,
				    span - span->request->spans);
}

static void put_held(struct exporter *exporter)
{
	const struct piece *piece = &exporter->held;
	const char *lock = piece_name(piece);
	uint64_t parent;
	char *name;

	if (piece_ns(piece) < MIN_WAIT_NS)
		return;
	/* A traced span starts after its queue. */
	parent = id_of(exporter,
		       piece->span->parent &&
				       piece->start_ns < piece->span->start_ns ?
			       piece->span->parent :
			       piece->span);
	name = xasprintf("%s%s%s%s", part_label(piece->part), lock ? " " : "",
			 lock ?: "",
			 span_thread(piece->span) ? "" : " (any thread)");
	begin_span(exporter, derive_id(parent, piece->start_ns), parent, name,
		   (struct interval){ piece->start_ns, piece->end_ns });
	put_attribute(&exporter->json, OWN_SPAN_ATTRIBUTE,
		      part_key(piece->part));
	if (piece->span->finding >= FOUND_BY_GUESS)
		put_attribute(&exporter->json, "lockstat.inexact",
			      span_thread(piece->span) ? "thread guessed" :
							 "whole process");
	end_span(&exporter->json);
	exporter->nr_waits++;
	free(name);
}

static void add_wait(struct exporter *exporter, const struct piece *piece)
{
	struct piece *held = &exporter->held;

	if (held->span == piece->span && held->part == piece->part &&
	    held->end_ns == piece->start_ns &&
	    piece_name(held) == piece_name(piece)) {
		held->end_ns = piece->end_ns;
		return;
	}
	put_held(exporter);
	*held = *piece;
}

static void add_queued_piece(const struct piece *piece, void *context)
{
	struct piece wait = *piece;

	wait.part = piece->part == PART_THROTTLED ? PART_THROTTLED : PART_QUEUE;
	add_wait(context, &wait);
}

/* The viewer shows work, sleeps and calls already, as the spans themselves. */
static void add_piece(const struct piece *piece, void *context)
{
	if (piece->part == PART_QUEUE)
		walk_worker(piece->span, piece->start_ns, piece->end_ns,
			    add_queued_piece, context);
	else if (piece->part != PART_GAP && piece->part != PART_CPU &&
		 piece->part != PART_SLEEP && piece->part != PART_REMOTE)
		add_wait(context, piece);
}

/* An id such as nginx's $request_id stays. */
static void name_trace(struct exporter *exporter, const struct request *request)
{
	const char *id = request->id;
	const size_t len = strlen(id);

	exporter->root_id =
		derive_id(crc32(0, (const Bytef *)id, len),
			  request->arrival_ns + exporter->wall_offset_ns);
	if (exporter->log->has_trees ||
	    (len == TRACE_ID_DIGITS && !id[strspn(id, HEX_DIGITS)]))
		memcpy(exporter->trace, id, TRACE_ID_DIGITS);
	else
		snprintf(exporter->trace, sizeof(exporter->trace),
			 "%016" PRIx64 "%016" PRIx64, exporter->root_id,
			 derive_id(exporter->root_id, UINT64_MAX));
}

/* No viewer has the spans of a log that is not a trace. */
static void put_request(struct exporter *exporter,
			const struct request *request)
{
	begin_span(exporter, exporter->root_id, 0, "request",
		   (struct interval){ request->arrival_ns, request->end_ns });
	put_attribute(&exporter->json, OWN_SPAN_ATTRIBUTE, "request");
	put_attribute(&exporter->json, "lockstat.request", request->id);
	end_span(&exporter->json);
	for (size_t i = 0; i < request->nr_spans; i++) {
		const struct span *span = &request->spans[i];

		begin_span(exporter, id_of(exporter, span), exporter->root_id,
			   span->stage->name,
			   (struct interval){ span->queued_ns, span->end_ns });
		put_attribute(&exporter->json, OWN_SPAN_ATTRIBUTE, "stage");
		end_span(&exporter->json);
	}
}

size_t write_otlp(FILE *out, const struct recording *recording,
		  const struct span_log *log,
		  const struct request *const *requests, size_t nr)
{
	struct exporter exporter = { { .out = out }, recording, log };

	progress_begin("writing the waits");
	for (size_t i = 0; i < nr; i++) {
		progress_tick(i, nr);
		exporter.wall_offset_ns =
			wall_offset_at(recording, requests[i]->end_ns);
		name_trace(&exporter, requests[i]);
		if (!log->has_trees)
			put_request(&exporter, requests[i]);
		walk_request(requests[i], add_piece, &exporter);
		put_held(&exporter);
		exporter.held = (struct piece){ 0 };
	}
	if (!exporter.nr_spans)
		begin_line(&exporter);
	end_line(&exporter.json);
	return exporter.nr_waits;
}
