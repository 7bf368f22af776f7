/* SPDX-License-Identifier: GPL-2.0 */
/* What the importers of JSON share: ids, numbers, and the meaning of attributes. */
#ifndef LOCKSTAT_TRACER_IMPORT_FIELDS_H
#define LOCKSTAT_TRACER_IMPORT_FIELDS_H

#include "tracer/import/json_stream.h"
#include "tracer/spans/draft.h"

struct importer {
	struct drafts *drafts;
	struct json_stream stream;
	const char *tid_attribute;
	/* Where the span being read begins, or the trace that it is in. */
	struct place place;
	/* Spans that have no times. */
	size_t nr_unfinished;
	struct place first_unfinished;
};

#define importer_fail(importer, ...)                                           \
	span_log_fail((importer)->drafts->log, (importer)->place, __VA_ARGS__)

/* A span of a trace, as it is gathered. Start with all zeroes. */
struct fields {
	/* Its high and its low half. */
	uint64_t trace[2];
	struct draft draft;
	struct identity identity;
	size_t peer_rank;
	/* It is one that 'requests --otlp' wrote. */
	bool is_ours;
};

/* Each is NULL or 0 if @object is no object, or has no such member. */
struct json_object *member(struct json_object *object, const char *key);
size_t count_elements(struct json_object *array);
/* Likewise, but "". A number is given as it was written. */
const char *string_at(struct json_object *object, const char *key);
/* The log's own copy of a string or a number. */
const char *text_of(struct importer *importer, struct json_object *value);

/* It may be a string. One that is missing or empty is 0. */
bool to_number(struct json_object *value, uint64_t *number);
/* These read the member @key. One that is missing or empty is 0. */
int take_number(struct importer *importer, struct json_object *object,
		const char *key, uint64_t unit, uint64_t *value);
int take_id(struct importer *importer, struct json_object *object,
	    const char *key, uint64_t *id, size_t nr_words);
/* The same for the trace's id and the span's, which must be there. */
int take_ids(struct importer *importer, struct json_object *span,
	     const char *trace_key, const char *span_key,
	     struct fields *fields);

/* 2, "SERVER", "server" or "SPAN_KIND_SERVER" */
enum span_kind kind_of_span(struct json_object *value);
void take_resource_attribute(struct importer *importer, const char *key,
			     struct json_object *value,
			     struct identity *identity);
int take_span_attribute(struct importer *importer, const char *key,
			struct json_object *value, struct fields *fields);
/* Adds a draft, unless the span is to be passed over. It has no origin yet. */
int add_traced_span(struct importer *importer, const struct fields *fields);
/* For the drafts from @first on. */
void set_origin(struct importer *importer, size_t first,
		struct identity identity);

/* The value of "resourceSpans" is next in the stream. */
int import_otlp(struct importer *importer);
int import_jaeger_trace(struct importer *importer, struct json_object *trace);
int import_zipkin_span(struct importer *importer, struct json_object *span);
int import_nginx_line(struct importer *importer, struct json_object *line);

#endif
