// SPDX-License-Identifier: GPL-2.0
#include "common/json.h"

#include <inttypes.h>
#include <math.h>

#include "common/escape.h"

#define JSON_VERSION 1

static FILE *member(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc(',', json->out);
	json->needs_comma = true;
	if (key) {
		put_quoted(json->out, key);
		putc(':', json->out);
	}
	return json->out;
}

static void begin(struct json *json, const char *key, char bracket)
{
	putc(bracket, member(json, key));
	json->needs_comma = false;
	json->depth++;
}

static void end(struct json *json, char bracket)
{
	putc(bracket, json->out);
	json->needs_comma = --json->depth;
	if (!json->depth)
		putc('\n', json->out);
}

void json_object(struct json *json, const char *key)
{
	begin(json, key, '{');
}

void json_end_object(struct json *json)
{
	end(json, '}');
}

void json_array(struct json *json, const char *key)
{
	begin(json, key, '[');
}

void json_end_array(struct json *json)
{
	end(json, ']');
}

void json_string(struct json *json, const char *key, const char *value)
{
	if (value)
		put_quoted(member(json, key), value);
	else
		json_null(json, key);
}

void json_text(struct json *json, const char *key, const char *text)
{
	if (text)
		put_quoted_text(member(json, key), text);
	else
		json_null(json, key);
}

void json_u64(struct json *json, const char *key, uint64_t value)
{
	fprintf(member(json, key), "%" PRIu64, value);
}

void json_i64(struct json *json, const char *key, int64_t value)
{
	fprintf(member(json, key), "%" PRId64, value);
}

void json_u64_or_null(struct json *json, const char *key, bool known,
		      uint64_t value)
{
	if (known)
		json_u64(json, key, value);
	else
		json_null(json, key);
}

void json_double(struct json *json, const char *key, double value)
{
	if (isfinite(value))
		fprintf(member(json, key), "%.9g", value);
	else
		json_null(json, key);
}

void json_bool(struct json *json, const char *key, bool value)
{
	fputs(value ? "true" : "false", member(json, key));
}

void json_null(struct json *json, const char *key)
{
	fputs("null", member(json, key));
}

void json_begin_document(struct json *json, const char *report)
{
	json_object(json, NULL);
	json_string(json, "report", report);
	json_u64(json, "version", JSON_VERSION);
}
