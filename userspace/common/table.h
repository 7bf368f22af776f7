/* SPDX-License-Identifier: GPL-2.0 */
/* Aligned tables and wrapped prose, within PAGE_COLUMNS. */
#ifndef LOCKSTAT_COMMON_TABLE_H
#define LOCKSTAT_COMMON_TABLE_H

#include <stdio.h>

#include "common/util.h"

#define PAGE_COLUMNS 100

struct table;

/*
 * @titles ends with NULL. A title that starts with '>' aligns its column to the
 * right. Only the first column may hold text of any length: a cell that would
 * push the others off the page gets lines of its own. Nothing is ever cut.
 */
struct table *table_new(const char *const titles[]);
/* Add the next cell, which must be text already. Rows end by themselves. */
PRINTF_LIKE(2) void table_cell(struct table *table, const char *format, ...);
/* The same, with nothing to format. */
void table_text(struct table *table, const char *text);
/* Leave the rest of the row empty. */
void table_end_row(struct table *table);
/* Add a cell that holds anybody's bytes. */
void table_name(struct table *table, const char *name);
/* Between rows, add a line that starts at the second column. */
PRINTF_LIKE(2) void table_note(struct table *table, const char *format, ...);
/* Print the table and free it. */
void table_print(struct table *table, FILE *out);
/* Likewise, for one without notes. */
void table_print_markdown(struct table *table, FILE *out);

/* Print a paragraph, each of whose lines is indented. */
PRINTF_LIKE(3)
void print_wrapped(FILE *out, size_t indent, const char *format, ...);
/* The same, when the first line's indent has been filled already. */
void print_hanging(FILE *out, size_t indent, const char *text);

#endif
