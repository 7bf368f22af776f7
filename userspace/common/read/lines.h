/* SPDX-License-Identifier: GPL-2.0 */
/* The snapshot format's syntax: lines of a type and key=value pairs. */
#ifndef LOCKSTAT_COMMON_READ_LINES_H
#define LOCKSTAT_COMMON_READ_LINES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SNAPSHOT_MAX_BYTES (1 << 30)
#define SNAPSHOT_MAX_LINE (1 << 16)
#define LINE_MAX_WORDS 128

/* Start with { .file = file }, and free @buffer in the end. */
struct lines {
	FILE *file;
	char *buffer;
	size_t start, end, total, number;
	/* The errno of a failed read. */
	int error;
	/* The current line had no newline. */
	bool unterminated;
	/* Its first is the type. */
	char *words[LINE_MAX_WORDS];
	size_t nr_words;
};

/* Go to the next line that is not blank: 1, 0 at the end, or -1. */
int lines_next(struct lines *lines);
/* The value as it is written, or NULL. */
char *line_find(const struct lines *lines, const char *key);
/* These fail if the key is missing. */
int line_number(const struct lines *lines, const char *key, uint64_t *value);
/* Replaces *@text with a decoded copy. */
int line_text(const struct lines *lines, const char *key, char **text);

#endif
