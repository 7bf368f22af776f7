// SPDX-License-Identifier: GPL-2.0
#include "tracer/import/json_stream.h"

#include "tracer/progress.h"

#define MAX_VALUE_MIB 32

void json_stream_open(struct json_stream *stream, struct input *input)
{
	*stream = (struct json_stream){ input,
					json_tokener_new_ex(JSON_MAX_DEPTH) };
	if (!stream->tokener)
		out_of_memory();
}

void json_stream_close(struct json_stream *stream)
{
	json_tokener_free(stream->tokener);
}

int json_stream_peek(struct json_stream *stream)
{
	struct input *input = stream->input;

	while (input_fill(input)) {
		input_take(input, strspn(input->next, BLANKS));
		if (input->next != input->end)
			return (unsigned char)*input->next;
	}
	return EOF;
}

static int refuse(struct json_stream *stream, const char *why)
{
	struct input *input = stream->input;
	const bool ended = !input_fill(input);

	if (input->failed)
		return -1;
	if (ended)
		return span_log_fail(
			input->log, input->place,
			"the JSON is cut short; let its writer finish, or remove the last line");
	return span_log_fail(input->log, input->place,
			     "bad JSON: %s; export the traces again", why);
}

int json_stream_value(struct json_stream *stream, struct json_object **value)
{
	struct input *input = stream->input;
	enum json_tokener_error status = json_tokener_continue;
	const struct place place = input->place;
	const uint64_t first = input->nr_taken;

	*value = NULL;
	json_tokener_reset(stream->tokener);
	while (status == json_tokener_continue && input_fill(input)) {
		if (input->nr_taken - first > MAX_VALUE_MIB << 20)
			return span_log_fail(
				input->log, place,
				"this value is over %d MiB long; remove it",
				MAX_VALUE_MIB);
		*value = json_tokener_parse_ex(stream->tokener, input->next,
					       (int)(input->end - input->next));
		status = json_tokener_get_error(stream->tokener);
		input_take(input, stream->tokener->char_offset);
	}
	progress_tick(input->nr_taken, 0);
	if (status != json_tokener_success)
		return refuse(stream, json_tokener_error_desc(status));
	return 0;
}

int json_stream_skip(struct json_stream *stream)
{
	struct json_object *value;
	const int err = json_stream_value(stream, &value);

	json_object_put(value);
	return err;
}

static bool accept_byte(struct json_stream *stream, char byte)
{
	if (json_stream_peek(stream) != byte)
		return false;
	input_take(stream->input, 1);
	return true;
}

static int take_member(struct json_stream *stream, json_item_fn *take,
		       void *context)
{
	struct json_object *key;
	int err;

	if (json_stream_peek(stream) != '"')
		return refuse(stream, "a quoted name was expected");
	if (json_stream_value(stream, &key))
		return -1;
	err = accept_byte(stream, ':') ? 0 : refuse(stream, "':' was expected");
	json_stream_peek(stream);
	err = err ?: take(json_object_get_string(key), context);
	json_object_put(key);
	return err;
}

static int take_items(struct json_stream *stream, const char brackets[2],
		      const char *what, json_item_fn *take, void *context)
{
	const bool is_object = brackets[0] == '{';
	const int first = json_stream_peek(stream);

	if (first == 'n' || first == EOF)
		return json_stream_skip(stream);
	if (!accept_byte(stream, brackets[0]))
		return span_log_fail(
			stream->input->log, stream->input->place,
			"%s is not an %s; give the JSON as it was exported",
			what, is_object ? "object" : "array");
	if (accept_byte(stream, brackets[1]))
		return 0;
	if (++stream->depth > JSON_MAX_DEPTH)
		return refuse(stream, "nesting too deep");
	do {
		json_stream_peek(stream);
		if (is_object ? take_member(stream, take, context) :
				take(NULL, context))
			return -1;
	} while (accept_byte(stream, ','));
	stream->depth--;
	if (!accept_byte(stream, brackets[1]))
		return refuse(stream, is_object ? "',' or '}' was expected" :
						  "',' or ']' was expected");
	return 0;
}

int json_stream_object(struct json_stream *stream, const char *what,
		       json_item_fn *take, void *context)
{
	return take_items(stream, "{}", what, take, context);
}

int json_stream_array(struct json_stream *stream, const char *what,
		      json_item_fn *take, void *context)
{
	return take_items(stream, "[]", what, take, context);
}
