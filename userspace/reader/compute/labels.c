// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/labels.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/utf8.h"
#include "common/util.h"

/* An escape at most triples a byte, so a path that is cut is longer than both. */
#define HEAD_BYTES 96
#define TAIL_BYTES 80

size_t label_size(const char *label)
{
	char *text = escape_name(label);
	size_t size = 0;

	for (const char *c = text; *c; c++)
		size += *c == '"' || *c == '\\' ? 2 : 1;
	free(text);
	return size;
}

/*
 * No path holds "//" and no two share a row, so no two labels are the same. A
 * hash would let a tenant choose names that collide, and so spoil the file.
 */
char *label_of(const char *path, uint64_t row)
{
	const size_t len = strlen(path);

	if (ESCAPED_SIZE(len) <= LABEL_MAX ||
	    (len <= LABEL_MAX && label_size(path) <= LABEL_MAX))
		return xstrdup(path);
	return xasprintf("%.*s//row=%" PRIu64 "//%s", HEAD_BYTES, path, row,
			 path + len - TAIL_BYTES);
}
