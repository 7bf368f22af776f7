// SPDX-License-Identifier: GPL-2.0
#include "tracer/import/input.h"

#include <errno.h>
#include <stdlib.h>

struct input *input_open(int fd, const struct span_log *log)
{
	struct input *input = xcalloc(1, sizeof(*input));

	input->file = gzdopen(fd, "r");
	if (!input->file)
		out_of_memory();
	input->log = log;
	input->next = input->end = input->buffer;
	input->place = (struct place){ 1, 1 };
	return input;
}

size_t input_fill(struct input *input)
{
	int size, status;

	if (input->next != input->end || input->failed)
		return input->end - input->next;
	size = gzread(input->file, input->buffer, sizeof(input->buffer) - 1);
	if (size > 0) {
		input->buffer[size] = '\0';
		input->next = input->buffer;
		input->end = input->buffer + size;
		return size;
	}
	gzerror(input->file, &status);
	input->failed = status != Z_OK;
	if (status == Z_ERRNO)
		set_error("cannot read %s: %s; check the path",
			  input->log->name, strerror(errno));
	else if (input->failed)
		span_log_fail(input->log, (struct place){ input->place.line },
			      "the compressed data %s; copy the file again",
			      status == Z_BUF_ERROR ? "is cut short" :
						      "is damaged");
	return 0;
}

void input_take(struct input *input, size_t nr)
{
	const char *const end = input->next + nr;
	const char *newline;

	while ((newline = memchr(input->next, '\n', end - input->next))) {
		input->place = (struct place){ input->place.line + 1, 1 };
		input->next = newline + 1;
	}
	input->place.column =
		min_u64(input->place.column + (end - input->next), UINT32_MAX);
	input->next = end;
	input->nr_taken += nr;
}

void input_close(struct input *input)
{
	gzclose(input->file);
	free(input);
}
