/* SPDX-License-Identifier: GPL-2.0 */
/* A streaming JSON writer. A document is one line. */
#ifndef LOCKSTAT_COMMON_JSON_H
#define LOCKSTAT_COMMON_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start with { .out = file }. */
struct json {
	FILE *out;
	unsigned int depth;
	bool needs_comma;
};

/* @key is NULL for the document itself and for the elements of an array. */
void json_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_array(struct json *json, const char *key);
void json_end_array(struct json *json);
/* Writes escape_name() of @value, or null for NULL. */
void json_string(struct json *json, const char *key, const char *value);
/* The same for a sentence, whose names are escaped already. */
void json_text(struct json *json, const char *key, const char *text);
void json_u64(struct json *json, const char *key, uint64_t value);
void json_i64(struct json *json, const char *key, int64_t value);
void json_u64_or_null(struct json *json, const char *key, bool known,
		      uint64_t value);
/* Writes null for what is not finite. */
void json_double(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
/* Opens the outermost object, with the report's name and the version in it. */
void json_begin_document(struct json *json, const char *report);

#endif
