/* SPDX-License-Identifier: GPL-2.0 */
/* Splitting text into rows and fields: RFC 4180, and what people write instead. */
#ifndef LOCKSTAT_TRACER_IMPORT_CSV_H
#define LOCKSTAT_TRACER_IMPORT_CSV_H

#include "tracer/import/input.h"

/* Without its quotes and the blanks around it. A doubled quote is still two. */
struct csv_field {
	const char *text;
	size_t len;
	bool quoted;
};

/* A copy of this is a bookmark. */
struct csv {
	const char *next, *end;
	/* A space stands for any run of blanks. */
	char separator;
	/* Where the last row began, and where the next will. */
	uint64_t line, next_line;
	/* The last field was the last of its row. */
	bool row_ended;
	/* Why the last field is no good, or NULL. */
	const char *fault;
};

/*
 * Returns all of @input in UTF-8 and with no byte-order mark, for free(). Returns
 * NULL and keeps an error if it is not text.
 */
char *csv_load(struct input *input, size_t *size);
/* Steps to the next line that is not empty. Returns false at the end. */
bool csv_next_row(struct csv *csv);
/* Returns false after the row's last field, or at a fault. */
bool csv_next_field(struct csv *csv, struct csv_field *field);
/* Copies the field's value to @out, which holds its length. Returns the value's. */
size_t csv_unquote(const struct csv_field *field, char *out);

#endif
