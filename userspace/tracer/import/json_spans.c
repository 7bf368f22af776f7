// SPDX-License-Identifier: GPL-2.0
/* Going through a file's documents, and telling the format of each. */
#include "tracer/import/fields.h"
#include "tracer/import/importers.h"

struct node {
	struct importer *importer;
	/* The members that are not streamed. */
	struct json_object *members;
	bool is_wrapper;
};

static int take_node(const char *key, void *context);

static int take_member(const char *key, void *context)
{
	/* What Jaeger's and Tempo's answers put around the traces. */
	static const char *const wrappers[] = { "data", "result", "trace" };
	/* The collector may write all of its signals to one file. */
	static const char *const signals[] = { "resourceMetrics",
					       "resourceLogs",
					       "resourceProfiles" };
	struct node *node = context;
	struct json_stream *stream = &node->importer->stream;
	const int first = json_stream_peek(stream);
	struct json_object *value;

	if (streq(key, "resourceSpans")) {
		node->is_wrapper = true;
		return import_otlp(node->importer);
	}
	if (find_name(wrappers, ARRAY_SIZE(wrappers), key) >= 0 &&
	    (first == '[' || first == '{')) {
		node->is_wrapper = true;
		return take_node(key, node->importer);
	}
	node->is_wrapper |= find_name(signals, ARRAY_SIZE(signals), key) >= 0;
	if (json_stream_value(stream, &value))
		return -1;
	if (json_object_object_add(node->members, key, value))
		out_of_memory();
	return 0;
}

static int take_record(struct importer *importer, struct json_object *record)
{
	if (member(record, "spans"))
		return import_jaeger_trace(importer, record);
	if (member(record, "traceId") && !member(record, "spanId"))
		return import_zipkin_span(importer, record);
	if (member(record, "msec") || member(record, "request_time"))
		return import_nginx_line(importer, record);
	if (!json_object_object_length(record))
		return 0;
	return importer_fail(
		importer, "%s",
		member(record, "resource_spans") ?
			"the names here are protobuf's; write OTLP's JSON, which has resourceSpans and hexadecimal ids" :
		member(record, "context") || member(record, "spanContext") ||
				member(record, "SpanContext") ?
			"this is what an SDK's console exporter prints; use its OTLP exporter, and the collector's file exporter" :
			"this object is none of OTLP's, Jaeger's, Zipkin's or nginx's; see the formats in 'man lockstat-trace'");
}

static int take_node(const char *key, void *context)
{
	struct importer *importer = context;
	struct json_stream *stream = &importer->stream;
	const struct place place = stream->input->place;
	struct node node = { importer };
	int err;

	if (json_stream_peek(stream) == '[')
		return json_stream_array(stream, "this", take_node, importer);
	node.members = json_object_new_object();
	if (!node.members)
		out_of_memory();
	err = json_stream_object(stream, "this", take_member, &node);
	importer->place = place;
	if (!err && !node.is_wrapper)
		err = take_record(importer, node.members);
	json_object_put(node.members);
	return err;
}

bool looks_like_json(const char *text)
{
	const char *second;

	text = skip_prefix(text, UTF8_MARK) ?: text;
	text += strspn(text, BLANKS);
	if (*text != '{' && *text != '[')
		return false;
	second = text + 1 + strspn(text + 1, BLANKS);
	return strchr(*text == '{' ? "\"}" : "{[]", *second);
}

int import_json(struct drafts *drafts, struct input *input,
		const char *tid_attribute)
{
	static const char *const stamp_names[NR_STAMPS] = { "the time",
							    "the start",
							    "the end" };
	struct importer importer = { drafts, .tid_attribute = tid_attribute };
	int err = 0;

	drafts->stamp_names = stamp_names;
	json_stream_open(&importer.stream, input);
	while (!err && json_stream_peek(&importer.stream) != EOF) {
		/* Files that were joined with cat have a mark each. */
		if (skip_prefix(input->next, UTF8_MARK))
			input_take(input, strlen(UTF8_MARK));
		else
			err = take_node(NULL, &importer);
	}
	json_stream_close(&importer.stream);
	if (err || input->failed)
		return -1;
	if (importer.nr_unfinished) {
		span_log_fail(
			drafts->log, importer.first_unfinished,
			"a span has no start or no end; export only finished spans");
		if (!drafts->nr)
			return -1;
		span_log_warn(drafts->log, "leaving out %zu of the spans: %s",
			      importer.nr_unfinished, last_error());
	}
	if (!drafts->nr)
		return fail(
			"%s has no spans; check that the exporter has flushed them",
			drafts->log->name);
	return 0;
}
