/* SPDX-License-Identifier: GPL-2.0 */
/* What the reports on a span log have in common. */
#ifndef LOCKSTAT_TRACER_RENDER_SPANS_H
#define LOCKSTAT_TRACER_RENDER_SPANS_H

#include "common/json.h"
#include "common/units.h"
#include "tracer/requests/split.h"

/* For people, and for JSON. */
const char *part_label(enum part part);
const char *part_key(enum part part);
/* A duration, or "-" for none. */
struct figure format_part(uint64_t ns);

/* The recording's line, and the log's. */
void print_span_heading(FILE *out, const struct recording *recording,
			const struct span_log *log);
/* For a report that has neither that heading nor the JSON below. */
void warn_if_inexact(const struct span_log *log);
/* Explains the word, if a table has used it. */
void print_shared_note(FILE *out, uint64_t shared_ns);
/* Opens the document, with "recording" and "spans" in it. */
void json_begin_span_report(struct json *json, const char *report,
			    const struct recording *recording,
			    const struct span_log *log);
/* The members that every split has. */
void json_split_members(struct json *json, const struct recording *recording,
			const struct split *split);
/* The members that describe a request, with its split. */
void json_request_members(struct json *json, const struct recording *recording,
			  const struct request *request);

#endif
