// SPDX-License-Identifier: GPL-2.0
#include "tracer/import/fields.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "common/units.h"

struct json_object *member(struct json_object *object, const char *key)
{
	struct json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value;
}

const char *string_at(struct json_object *object, const char *key)
{
	return json_object_get_string(member(object, key)) ?: "";
}

size_t count_elements(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ?
		       json_object_array_length(array) :
		       0;
}

const char *text_of(struct importer *importer, struct json_object *value)
{
	return drafts_text(importer->drafts,
			   json_object_get_string(value) ?: "", MAX_NAME);
}

/* A tool that holds numbers as doubles writes 1.798e+18. That is within 128 ns. */
bool to_number(struct json_object *value, uint64_t *number)
{
	const char *text = json_object_get_string(value) ?: "";
	double real;
	char *end;

	*number = 0;
	if (!*text || parse_u64(text, number))
		return true;
	real = strtod(text, &end);
	*number = round_u64(real);
	return !*end && real >= 0;
}

int take_number(struct importer *importer, struct json_object *object,
		const char *key, uint64_t unit, uint64_t *value)
{
	struct json_object *field = member(object, key);
	const bool is_number = to_number(field, value);

	if (!is_number || *value >= INT64_MAX / 2 / unit)
		return importer_fail(importer, "%s '%.60s' is %s; write %s",
				     key, json_object_get_string(field),
				     is_number ? "too large" : "no number",
				     unit == 1 ? "nanoseconds since 1970" :
						 "microseconds");
	*value *= unit;
	return 0;
}

int take_id(struct importer *importer, struct json_object *object,
	    const char *key, uint64_t *id, size_t nr_words)
{
	const char *text = string_at(object, key);
	const size_t len = strlen(text);

	if (len > 16 * nr_words || text[strspn(text, HEX_DIGITS "ABCDEF")])
		return importer_fail(
			importer,
			"%s '%.60s' is not an id; write up to %zu hexadecimal digits%s",
			key, text, 16 * nr_words,
			has_suffix(text, "=") ? ", and not base64" : "");
	memset(id, 0, nr_words * sizeof(*id));
	for (size_t i = 0; i < len; i++) {
		uint64_t *word = &id[nr_words - 1 - (len - 1 - i) / 16];

		*word = *word << 4 |
			(strchr(HEX_DIGITS, tolower((unsigned char)text[i])) -
			 HEX_DIGITS);
	}
	return 0;
}

int take_ids(struct importer *importer, struct json_object *span,
	     const char *trace_key, const char *span_key, struct fields *fields)
{
	if (take_id(importer, span, trace_key, fields->trace, 2) ||
	    take_id(importer, span, span_key, &fields->draft.id, 1))
		return -1;
	if (fields->draft.id && (fields->trace[0] || fields->trace[1]))
		return 0;
	return importer_fail(
		importer,
		"a span's %s is missing or zero; give the JSON as it was exported",
		fields->draft.id || !(fields->trace[0] || fields->trace[1]) ?
			trace_key :
			span_key);
}

enum span_kind kind_of_span(struct json_object *value)
{
	static const char *const names[NR_SPAN_KINDS] = {
		"internal", "server", "client", "producer", "consumer",
	};
	const char *name = json_object_get_string(value) ?: "";
	uint64_t number;

	if (to_number(value, &number) && number && number <= NR_SPAN_KINDS)
		return number - 1;
	name = skip_prefix(name, "SPAN_KIND_") ?: name;
	for (int kind = 0; kind < NR_SPAN_KINDS; kind++)
		if (!strcasecmp(name, names[kind]))
			return kind;
	return SPAN_INTERNAL;
}

void take_resource_attribute(struct importer *importer, const char *key,
			     struct json_object *value,
			     struct identity *identity)
{
	if (streq(key, "service.name"))
		identity->service = text_of(importer, value);
	else if (streq(key, "service.instance.id"))
		identity->instance = text_of(importer, value);
	else if (streq(key, "host.name") || streq(key, "hostname"))
		identity->host = text_of(importer, value);
	else if (streq(key, "k8s.pod.name"))
		identity->pod = text_of(importer, value);
	else if (streq(key, "container.id"))
		identity->container = text_of(importer, value);
	else if (streq(key, "process.pid") && !to_number(value, &identity->pid))
		identity->pid = 0;
}

int take_span_attribute(struct importer *importer, const char *key,
			struct json_object *value, struct fields *fields)
{
	/* What may name the other side of a call, the best last. */
	static const char *const peers[] = {
		"net.peer.name",  "server.address", "db.system",
		"db.system.name", "peer.service",   "service.peer.name",
	};
	const size_t rank = find_name(peers, ARRAY_SIZE(peers), key) + 1;
	uint64_t tid;

	if (streq(key, importer->tid_attribute)) {
		if (!to_number(value, &tid) || tid > INT32_MAX)
			return importer_fail(
				importer,
				"%s '%.60s' is no thread id; write what gettid() returns",
				key, json_object_get_string(value));
		fields->draft.tid = tid;
	} else if (streq(key, "thread.name")) {
		fields->draft.thread_name = text_of(importer, value);
	} else if (streq(key, OWN_SPAN_ATTRIBUTE)) {
		fields->is_ours = true;
	} else if (rank > fields->peer_rank) {
		fields->peer_rank = rank;
		fields->draft.peer = text_of(importer, value);
	}
	return 0;
}

int add_traced_span(struct importer *importer, const struct fields *fields)
{
	struct drafts *drafts = importer->drafts;
	struct draft *draft, filled = fields->draft;
	char trace[TRACE_ID_DIGITS + 1];

	if (drafts->nr && !drafts->log->has_trees)
		return importer_fail(
			importer,
			"a trace follows nginx's lines; give one or the other");
	drafts->log->has_trees = true;
	if (fields->is_ours)
		return 0;
	if (!filled.ns[STAMP_START] || !filled.ns[STAMP_END]) {
		if (!importer->nr_unfinished++)
			importer->first_unfinished = importer->place;
		return 0;
	}
	snprintf(trace, sizeof(trace), "%016" PRIx64 "%016" PRIx64,
		 fields->trace[0], fields->trace[1]);
	draft = drafts_add(drafts, trace, sizeof(trace) - 1, importer->place);
	filled.request = draft->request;
	filled.place = draft->place;
	filled.clock = SPAN_CLOCK_WALL;
	filled.ns[STAMP_QUEUED] = filled.ns[STAMP_START];
	filled.name = filled.name ?: "(unnamed)";
	if (filled.kind != SPAN_CLIENT)
		filled.peer = NULL;
	*draft = filled;
	return 0;
}

void set_origin(struct importer *importer, size_t first,
		struct identity identity)
{
	struct drafts *drafts = importer->drafts;
	struct origin *origin =
		first < drafts->nr ? drafts_origin(drafts, identity) : NULL;

	for (size_t i = first; i < drafts->nr; i++)
		drafts->all[i].origin = origin;
}
