// SPDX-License-Identifier: GPL-2.0
#include "common/read/lines.h"

#include <errno.h>
#include <stdlib.h>

#include "common/escape.h"
#include "common/units.h"
#include "common/util.h"
#include "uapi/lockstat.h"

#define BUFFER_SIZE (2 * SNAPSHOT_MAX_LINE)

static int refill(struct lines *lines)
{
	const size_t kept = lines->end - lines->start;
	size_t got;

	memmove(lines->buffer, lines->buffer + lines->start, kept);
	got = fread(lines->buffer + kept, 1, BUFFER_SIZE - kept, lines->file);
	if (ferror(lines->file)) {
		lines->error = errno;
		return fail("%s", strerror(errno));
	}
	lines->start = 0;
	lines->end = kept + got;
	lines->total += got;
	if (lines->total > SNAPSHOT_MAX_BYTES)
		return fail("it is larger than the limit of %d MiB",
			    SNAPSHOT_MAX_BYTES >> 20);
	return 0;
}

static int split(struct lines *lines, char *line)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	char *rest;

	if (lines->number == 1 && skip_prefix(line, byte_order_mark))
		line += strlen(byte_order_mark);
	for (char *word = strtok_r(line, BLANKS, &rest); word;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		if (lines->nr_words == LINE_MAX_WORDS)
			return fail("the line has over %d words",
				    LINE_MAX_WORDS);
		lines->words[lines->nr_words++] = word;
	}
	return 0;
}

int lines_next(struct lines *lines)
{
	if (!lines->buffer)
		lines->buffer = xcalloc(BUFFER_SIZE + 1, 1);
	lines->nr_words = 0;
	while (!lines->nr_words) {
		char *line = lines->buffer + lines->start;
		const size_t left = lines->end - lines->start;
		const char *newline = memchr(line, '\n', left);
		const size_t len = newline ? (size_t)(newline - line) : left;

		if (!newline && len <= SNAPSHOT_MAX_LINE &&
		    !feof(lines->file)) {
			if (refill(lines))
				return -1;
			continue;
		}
		if (!left)
			return 0;
		lines->number++;
		if (memchr(line, '\0', len))
			return fail(
				"it holds NUL bytes, as compressed and UTF-16 files do");
		if (!newline && lines->number == 1 && len > 1 &&
		    memchr(line, '\r', len - 1))
			return fail("its lines end in CR alone");
		if (len > SNAPSHOT_MAX_LINE)
			return fail(
				"the line is longer than the limit of %d bytes",
				SNAPSHOT_MAX_LINE);
		line[len] = '\0';
		lines->unterminated = !newline;
		lines->start += len + !!newline;
		if (split(lines, line))
			return -1;
	}
	return 1;
}

char *line_find(const struct lines *lines, const char *key)
{
	const size_t len = strlen(key);

	for (size_t i = 1; i < lines->nr_words; i++)
		if (*lines->words[i] == *key &&
		    !strncmp(lines->words[i], key, len) &&
		    lines->words[i][len] == '=')
			return lines->words[i] + len + 1;
	return NULL;
}

int line_number(const struct lines *lines, const char *key, uint64_t *value)
{
	const char *text = line_find(lines, key);

	if (!text)
		return fail("'%s' is missing", key);
	if (!parse_u64(text, value))
		return fail("%s=%.40s is not a whole number of 64 bits", key,
			    text);
	return 0;
}

int line_text(const struct lines *lines, const char *key, char **text)
{
	const char *value = line_find(lines, key);

	if (!value)
		return fail("'%s' is missing", key);
	free(*text);
	*text = xstrdup(value);
	if (!unescape(*text))
		return fail("'%s' has a bad %% escape", key);
	if (strlen(*text) >= LOCKSTAT_PATH_MAX)
		return fail("'%s' is longer than the limit of %d bytes", key,
			    LOCKSTAT_PATH_MAX - 1);
	return 0;
}
