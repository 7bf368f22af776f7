/* SPDX-License-Identifier: GPL-2.0 */
/*
 * JSON that is too large to hold. The caller steps through the outer objects and
 * arrays, and json-c parses each value that it asks for.
 */
#ifndef LOCKSTAT_TRACER_IMPORT_JSON_STREAM_H
#define LOCKSTAT_TRACER_IMPORT_JSON_STREAM_H

#include <json-c/json.h>

#include "tracer/import/input.h"

/* Of the outer levels, and again within a value. */
#define JSON_MAX_DEPTH 64

struct json_stream {
	struct input *input;
	struct json_tokener *tokener;
	unsigned int depth;
};

/* It must take one value. In an array, @key is NULL. */
typedef int json_item_fn(const char *key, void *context);

void json_stream_open(struct json_stream *stream, struct input *input);
void json_stream_close(struct json_stream *stream);

/* Steps over blanks to the next byte, which it returns; EOF if there is none. */
int json_stream_peek(struct json_stream *stream);
/* The caller puts *@value, which is NULL for null. */
int json_stream_value(struct json_stream *stream, struct json_object **value);
int json_stream_skip(struct json_stream *stream);
/* These take null for an empty one. @what is for a message, if it is neither. */
int json_stream_object(struct json_stream *stream, const char *what,
		       json_item_fn *take, void *context);
int json_stream_array(struct json_stream *stream, const char *what,
		      json_item_fn *take, void *context);

#endif
