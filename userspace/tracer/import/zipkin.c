// SPDX-License-Identifier: GPL-2.0
/* A span of Zipkin's API, version 2. */
#include "common/clock.h"
#include "tracer/import/fields.h"

/* It has no resource: a process's attributes are among each span's tags. */
static int take_tags(struct importer *importer, struct json_object *tags,
		     struct fields *fields)
{
	struct json_object_iter tag;

	if (!json_object_is_type(tags, json_type_object))
		return 0;
	json_object_object_foreachC(tags, tag)
	{
		take_resource_attribute(importer, tag.key, tag.val,
					&fields->identity);
		if (take_span_attribute(importer, tag.key, tag.val, fields))
			return -1;
	}
	return 0;
}

int import_zipkin_span(struct importer *importer, struct json_object *span)
{
	struct json_object *own = member(span, "localEndpoint");
	struct json_object *other = member(span, "remoteEndpoint");
	const size_t first = importer->drafts->nr;
	struct fields fields = { 0 };
	struct draft *draft = &fields.draft;
	struct identity *identity = &fields.identity;

	if (member(span, "binaryAnnotations"))
		return importer_fail(
			importer,
			"this span is in version 1 of Zipkin's format; fetch the traces from /api/v2");
	if (take_ids(importer, span, "traceId", "id", &fields) ||
	    take_id(importer, span, "parentId", &draft->parent_id, 1) ||
	    take_number(importer, span, "timestamp", NSEC_PER_USEC,
			&draft->ns[STAMP_START]) ||
	    take_number(importer, span, "duration", NSEC_PER_USEC,
			&draft->ns[STAMP_END]) ||
	    take_tags(importer, member(span, "tags"), &fields))
		return -1;
	if (member(span, "duration"))
		draft->ns[STAMP_END] += draft->ns[STAMP_START];
	draft->name = text_of(importer, member(span, "name"));
	draft->kind = kind_of_span(member(span, "kind"));
	draft->peer = text_of(importer, member(other, "serviceName")) ?:
			      draft->peer;
	identity->service = text_of(importer, member(own, "serviceName"));
	if (!identity->instance)
		identity->instance = text_of(
			importer, member(own, "ipv4") ?: member(own, "ipv6"));
	if (add_traced_span(importer, &fields))
		return -1;
	set_origin(importer, first, *identity);
	return 0;
}
