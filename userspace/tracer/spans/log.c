// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/log.h"

#include <ctype.h>
#include <stdlib.h>

struct span_log *span_log_new(const char *name)
{
	struct span_log *log = xcalloc(1, sizeof(*log));

	log->name = name;
	return log;
}

const struct request *span_log_find(const struct span_log *log, const char *id)
{
	const size_t digits = min_u64(strcspn(id, "/"), TRACE_ID_DIGITS);
	const struct request *request;
	char *whole;

	if (!log->has_trees)
		return map_find(&log->requests, id, strlen(id));
	whole = xasprintf("%*s%s", (int)(TRACE_ID_DIGITS - digits), "", id);
	for (char *next = whole; *next; next++)
		*next = (char)(*next == ' ' ? '0' :
					      tolower((unsigned char)*next));
	request = map_find(&log->requests, whole, strlen(whole));
	free(whole);
	return request;
}

struct place_text format_place(struct place place)
{
	struct place_text words;
	const int len = snprintf(words.text, sizeof(words.text),
				 "line %" PRIu32, place.line);

	if (place.column)
		snprintf(words.text + len, sizeof(words.text) - len,
			 ", column %" PRIu32, place.column);
	return words;
}

int span_log_fail(const struct span_log *log, struct place place,
		  const char *format, ...)
{
	char *message;

	FORMAT_NEW(message, format);
	set_error("%s, %s: %s", log->name, format_place(place).text, message);
	free(message);
	return -1;
}

void span_log_warn(struct span_log *log, const char *format, ...)
{
	char **warning = APPEND(log->warnings, log->nr_warnings);

	FORMAT_NEW(*warning, format);
}
