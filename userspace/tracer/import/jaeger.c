// SPDX-License-Identifier: GPL-2.0
/* A trace as Jaeger's interface and its /api/traces give it. */
#include "common/clock.h"
#include "tracer/import/fields.h"

static struct identity identify(struct importer *importer,
				struct json_object *process)
{
	struct json_object *tags = member(process, "tags");
	struct identity identity = { 0 };

	for (size_t i = 0; i < count_elements(tags); i++) {
		struct json_object *tag = json_object_array_get_idx(tags, i);

		take_resource_attribute(importer, string_at(tag, "key"),
					member(tag, "value"), &identity);
	}
	identity.service = text_of(importer, member(process, "serviceName"));
	return identity;
}

/* Nothing waits for a span that merely follows from it. */
static int find_parent(struct importer *importer, struct json_object *span,
		       struct fields *fields)
{
	struct json_object *references = member(span, "references");
	uint64_t trace[2];

	for (size_t i = 0; i < count_elements(references); i++) {
		struct json_object *reference =
			json_object_array_get_idx(references, i);

		if (take_id(importer, reference, "traceID", trace, 2))
			return -1;
		if (streq(string_at(reference, "refType"), "CHILD_OF") &&
		    !memcmp(trace, fields->trace, sizeof(trace)))
			return take_id(importer, reference, "spanID",
				       &fields->draft.parent_id, 1);
	}
	return take_id(importer, span, "parentSpanID", &fields->draft.parent_id,
		       1);
}

static int add_span(struct importer *importer, struct json_object *span,
		    struct json_object *processes)
{
	struct json_object *tags = member(span, "tags");
	struct json_object *process =
		member(span, "process") ?:
			member(processes, string_at(span, "processID"));
	const size_t first = importer->drafts->nr;
	struct fields fields = { 0 };
	struct draft *draft = &fields.draft;

	if (take_ids(importer, span, "traceID", "spanID", &fields) ||
	    find_parent(importer, span, &fields) ||
	    take_number(importer, span, "startTime", NSEC_PER_USEC,
			&draft->ns[STAMP_START]) ||
	    take_number(importer, span, "duration", NSEC_PER_USEC,
			&draft->ns[STAMP_END]))
		return -1;
	if (!process)
		return importer_fail(
			importer,
			"span %016" PRIx64
			" names the process '%.60s', which its trace does not have; give the JSON as it was exported",
			draft->id, string_at(span, "processID"));
	draft->ns[STAMP_END] += draft->ns[STAMP_START];
	draft->name = text_of(importer, member(span, "operationName"));
	for (size_t i = 0; i < count_elements(tags); i++) {
		struct json_object *tag = json_object_array_get_idx(tags, i);
		const char *key = string_at(tag, "key");

		if (streq(key, "span.kind"))
			draft->kind = kind_of_span(member(tag, "value"));
		else if (take_span_attribute(importer, key,
					     member(tag, "value"), &fields))
			return -1;
	}
	if (add_traced_span(importer, &fields))
		return -1;
	set_origin(importer, first, identify(importer, process));
	return 0;
}

int import_jaeger_trace(struct importer *importer, struct json_object *trace)
{
	struct json_object *spans = member(trace, "spans");

	for (size_t i = 0; i < count_elements(spans); i++)
		if (add_span(importer, json_object_array_get_idx(spans, i),
			     member(trace, "processes")))
			return -1;
	return 0;
}
