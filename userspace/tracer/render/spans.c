// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/spans.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "tracer/render/heading.h"

static const struct {
	const char *label, *key, *duration_key;
} parts[NR_PARTS] = {
#define PART(label, key) { label, key, key "_ns" }
	[PART_GAP] = PART("gap before it", "gap"),
	[PART_QUEUE] = PART("queue wait", "queue"),
	[PART_CPU] = PART("on CPU", "cpu"),
	[PART_LOCK] = PART("lock", "lock"),
	[PART_HANDOFF] = PART("run queue, handoff", "handoff"),
	[PART_RUNQUEUE] = PART("run queue", "runqueue"),
	[PART_THROTTLED] = PART("throttled", "throttled"),
	[PART_IO] = PART("I/O", "io"),
	[PART_SLEEP] = PART("other sleep", "sleep"),
	[PART_REMOTE] = PART("waiting for", "remote"),
#undef PART
};

const char *part_label(enum part part)
{
	return parts[part].label;
}

const char *part_key(enum part part)
{
	return parts[part].key;
}

struct figure format_part(uint64_t ns)
{
	return ns ? format_duration(ns) : (struct figure){ "-" };
}

/* For free(); NULL if every span's thread is known. */
static char *explain_inexact(const struct span_log *log)
{
	const size_t guessed = log->nr_found[FOUND_BY_GUESS];
	const size_t none = log->nr_found[FOUND_NONE];
	char *guesses, *crowds, *text;

	if (!guessed && !none)
		return NULL;
	guesses = xasprintf(
		"; for %s it is taken to be the one thread of the process that was on a CPU at both ends",
		format_count(guessed).text);
	crowds = xasprintf(
		"; for %s each moment counts as the worst that any thread of the process suffered",
		format_count(none).text);
	text = xasprintf(
		"this is not an exact split, since the thread of %s spans is not known%s%s; set the attribute thread.os_id, as 'man lockstat-trace' describes",
		format_count(guessed + none).text, guessed ? guesses : "",
		none ? crowds : "");
	free(guesses);
	free(crowds);
	return text;
}

void print_span_heading(FILE *out, const struct recording *recording,
			const struct span_log *log)
{
	char *name = escape_name(log->name), *inexact = explain_inexact(log);

	print_recording(out, recording);
	print_wrapped(out, 0, "%s: %s request%s in %s", name,
		      format_count(log->requests.nr).text,
		      log->requests.nr == 1 ? "" : "s",
		      format_duration(log->end_ns - log->start_ns).text);
	free(name);
	if (span_log_is_coarse(log))
		fputs("Its times are whole milliseconds, so each request's may be off by one.\n",
		      out);
	if (inexact)
		print_wrapped(out, 0, "Warning: %s.", inexact);
	free(inexact);
}

void warn_if_inexact(const struct span_log *log)
{
	char *inexact = explain_inexact(log);

	if (inexact)
		warning("%s", inexact);
	free(inexact);
}

void json_begin_span_report(struct json *json, const char *report,
			    const struct recording *recording,
			    const struct span_log *log)
{
	json_begin_document(json, report);
	json_recording(json, "recording", recording);
	json_object(json, "spans");
	json_u64(json, "requests", log->requests.nr);
	json_u64(json, "spans", log->nr_spans);
	json_u64(json, "critical_sections", log->nr_sections);
	json_u64(json, "requests_outside", log->nr_outside);
	json_u64(json, "start_ns", log->start_ns);
	json_u64(json, "duration_ns", log->end_ns - log->start_ns);
	json_bool(json, "whole_milliseconds", span_log_is_coarse(log));
	json_object(json, "threads");
	json_u64(json, "by_id", log->nr_found[FOUND_BY_ID]);
	json_u64(json, "by_name", log->nr_found[FOUND_BY_NAME]);
	json_u64(json, "guessed", log->nr_found[FOUND_BY_GUESS]);
	json_u64(json, "whole_process", log->nr_found[FOUND_NONE]);
	json_end_object(json);
	json_end_object(json);
	warn_if_inexact(log);
}

static void json_parts(struct json *json, const uint64_t ns[NR_PARTS],
		       bool has_throttle)
{
	json_object(json, "parts");
	for (size_t part = 0; part < NR_PARTS; part++)
		json_u64_or_null(json, parts[part].duration_key,
				 part != PART_THROTTLED || has_throttle,
				 ns[part]);
	json_end_object(json);
}

static void json_named(struct json *json, const char *key,
		       const char *duration_key, const struct map *all)
{
	json_array(json, key);
	for (size_t i = 0; i < all->nr; i++) {
		const struct named_split *named = all->values[i];

		json_object(json, NULL);
		json_string(json, "name", named->name);
		json_u64(json, duration_key, named->ns);
		json_end_object(json);
	}
	json_end_array(json);
}

static void json_stage(struct json *json, const struct stage_split *stage,
		       bool has_throttle)
{
	json_object(json, NULL);
	json_string(json, "name", stage->stage->name);
	json_u64(json, "total_ns", stage->total_ns);
	json_parts(json, stage->parts, has_throttle);
	json_u64_or_null(json, "queue_throttled_ns", has_throttle,
			 stage->queue_throttled_ns);
	json_named(json, "locks", "asleep_ns", &stage->named[NAMED_LOCK]);
	json_named(json, "services", "remote_ns", &stage->named[NAMED_PEER]);
	json_u64(json, "shared_ns", stage->shared_ns);
	json_u64(json, "inexact_ns", stage->inexact_ns);
	json_end_object(json);
}

void print_shared_note(FILE *out, uint64_t shared_ns)
{
	if (shared_ns)
		print_wrapped(
			out, 0,
			"Shared: the thread had other requests open too. What it did then, on a CPU or asleep, may have been for any of them.");
}

void json_split_members(struct json *json, const struct recording *recording,
			const struct split *split)
{
	const bool has_throttle =
		!(recording->head.flags & RECORDING_NO_THROTTLE);

	json_u64(json, "total_ns", split->total_ns);
	json_parts(json, split->parts, has_throttle);
	json_u64(json, "shared_ns", split->shared_ns);
	json_u64(json, "inexact_ns", split->inexact_ns);
	json_array(json, "stages");
	for (size_t i = 0; i < split->stages.nr; i++)
		json_stage(json, split->stages.values[i], has_throttle);
	json_end_array(json);
}

void json_request_members(struct json *json, const struct recording *recording,
			  const struct request *request)
{
	struct split split;

	split_requests(&split, &request, 1);
	json_string(json, "id", request->id);
	json_u64(json, "arrival_ns", request->arrival_ns);
	json_split_members(json, recording, &split);
	split_free(&split);
}
