// SPDX-License-Identifier: GPL-2.0
/* OTLP's JSON encoding of TracesData, a span at a time. */
#include "tracer/import/fields.h"

struct resource {
	struct importer *importer;
	struct identity identity;
};

/* An AnyValue that is no list has one of these. */
static struct json_object *value_of(struct json_object *attribute)
{
	struct json_object *any = member(attribute, "value");

	return member(any, "stringValue")      ?:
		       member(any, "intValue") ?:
						 member(any, "doubleValue");
}

static int add_span(struct importer *importer, struct json_object *span)
{
	struct json_object *attributes = member(span, "attributes");
	struct fields fields = { 0 };
	struct draft *draft = &fields.draft;

	if (take_ids(importer, span, "traceId", "spanId", &fields) ||
	    take_id(importer, span, "parentSpanId", &draft->parent_id, 1) ||
	    take_number(importer, span, "startTimeUnixNano", 1,
			&draft->ns[STAMP_START]) ||
	    take_number(importer, span, "endTimeUnixNano", 1,
			&draft->ns[STAMP_END]))
		return -1;
	draft->name = text_of(importer, member(span, "name"));
	draft->kind = kind_of_span(member(span, "kind"));
	for (size_t i = 0; i < count_elements(attributes); i++) {
		struct json_object *attribute =
			json_object_array_get_idx(attributes, i);

		if (take_span_attribute(importer, string_at(attribute, "key"),
					value_of(attribute), &fields))
			return -1;
	}
	return add_traced_span(importer, &fields);
}

static int take_span(const char *key, void *context)
{
	struct importer *importer = context;
	struct json_object *span;
	int err;

	importer->place = importer->stream.input->place;
	err = json_stream_value(&importer->stream, &span);
	err = err ?: add_span(importer, span);
	json_object_put(span);
	return err;
}

static int take_scope_member(const char *key, void *context)
{
	struct importer *importer = context;

	if (streq(key, "spans"))
		return json_stream_array(&importer->stream, key, take_span,
					 importer);
	return json_stream_skip(&importer->stream);
}

static int take_scope(const char *key, void *context)
{
	struct importer *importer = context;

	return json_stream_object(&importer->stream, "an item of scopeSpans",
				  take_scope_member, importer);
}

static int take_resource_member(const char *key, void *context)
{
	struct resource *resource = context;
	struct importer *importer = resource->importer;
	struct json_object *value, *attributes;

	/* The second is its name before OTLP 0.15. */
	if (streq(key, "scopeSpans") ||
	    streq(key, "instrumentationLibrarySpans"))
		return json_stream_array(&importer->stream, key, take_scope,
					 importer);
	if (json_stream_value(&importer->stream, &value))
		return -1;
	attributes = streq(key, "resource") ? member(value, "attributes") :
					      NULL;
	for (size_t i = 0; i < count_elements(attributes); i++) {
		struct json_object *attribute =
			json_object_array_get_idx(attributes, i);

		take_resource_attribute(importer, string_at(attribute, "key"),
					value_of(attribute),
					&resource->identity);
	}
	json_object_put(value);
	return 0;
}

/* The resource may come after its spans. */
static int take_resource(const char *key, void *context)
{
	struct resource resource = { context };
	struct importer *importer = context;
	const size_t first = importer->drafts->nr;

	if (json_stream_object(&importer->stream, "an item of resourceSpans",
			       take_resource_member, &resource))
		return -1;
	set_origin(importer, first, resource.identity);
	return 0;
}

int import_otlp(struct importer *importer)
{
	return json_stream_array(&importer->stream, "resourceSpans",
				 take_resource, importer);
}
