/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a file that may be gzipped, a buffer at a time. */
#ifndef LOCKSTAT_TRACER_IMPORT_INPUT_H
#define LOCKSTAT_TRACER_IMPORT_INPUT_H

#include <zlib.h>

#include "tracer/spans/log.h"

#define UTF8_MARK "\xef\xbb\xbf"

struct input {
	gzFile file;
	const struct span_log *log;
	/* What has been read and not yet taken. A NUL follows it. */
	const char *next, *end;
	/* That of @next. */
	struct place place;
	uint64_t nr_taken;
	/* An error has been kept. */
	bool failed;
	char buffer[(1 << 16) + 1];
};

/* Takes over @fd. */
struct input *input_open(int fd, const struct span_log *log);
/* Returns how many bytes are at @next: 0 at the end, and after a failure. */
size_t input_fill(struct input *input);
void input_take(struct input *input, size_t nr);
void input_close(struct input *input);

#endif
