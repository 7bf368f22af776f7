// SPDX-License-Identifier: GPL-2.0
/* A line of nginx's access log, as JSON whose keys are the names of its variables. */
#include "common/units.h"
#include "tracer/import/fields.h"
#include "tracer/import/wall_time.h"

/* Anyone can send the header, and another host's clock may be far off. */
#define MAX_QUEUE_NS (60 * NSEC_PER_SEC)
#define REMEDY "; use the log_format in 'man lockstat-trace'"

static int take_seconds(struct importer *importer, struct json_object *line,
			const char *name, uint64_t *ns)
{
	const char *text = string_at(line, name);

	if (parse_seconds(text, strlen(text), ns))
		return 0;
	return importer_fail(importer,
			     "%s '%.60s' is not a number of seconds" REMEDY,
			     name, text);
}

/* Load balancers write seconds, or whole milliseconds, microseconds or nanoseconds. */
static uint64_t sent_ns(const char *header, uint64_t start_ns)
{
	uint64_t ns;

	header = skip_prefix(header, "t=") ?: header;
	if (strchr(header, '.') ? !parse_seconds(header, strlen(header), &ns) :
				  !parse_u64(header, &ns) || !ns)
		return start_ns;
	while (ns && ns < start_ns / 100)
		ns *= 1000;
	return ns < start_ns && start_ns - ns < MAX_QUEUE_NS ? ns : start_ns;
}

int import_nginx_line(struct importer *importer, struct json_object *line)
{
	struct drafts *drafts = importer->drafts;
	const char *id = string_at(line, "request_id");
	uint64_t end_ns, length_ns, pid;
	struct draft *draft;

	if (drafts->log->has_trees)
		return importer_fail(
			importer,
			"a line of nginx's follows traces; give one or the other");
	if (take_seconds(importer, line, "msec", &end_ns) ||
	    take_seconds(importer, line, "request_time", &length_ns))
		return -1;
	if (!*id || !to_number(member(line, "pid"), &pid) || !pid ||
	    pid > INT32_MAX)
		return importer_fail(importer, "the line has no %s" REMEDY,
				     *id ? "pid" : "request_id");
	draft = drafts_add(drafts, id, strnlen(id, MAX_NAME), importer->place);
	draft->origin = drafts_origin(drafts, (struct identity){ 0 });
	draft->name = text_of(importer, member(line, "stage")) ?: "nginx";
	/* A worker is a process of one thread. */
	draft->tid = pid;
	draft->clock = SPAN_CLOCK_WALL;
	draft->ns[STAMP_END] = end_ns;
	draft->ns[STAMP_START] = sub_saturating(end_ns, length_ns);
	draft->ns[STAMP_QUEUED] =
		sent_ns(string_at(line, "http_x_request_start"),
			draft->ns[STAMP_START]);
	return 0;
}
