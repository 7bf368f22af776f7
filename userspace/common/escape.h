/* SPDX-License-Identifier: GPL-2.0 */
/* Names are anybody's bytes. These keep them text. */
#ifndef LOCKSTAT_COMMON_ESCAPE_H
#define LOCKSTAT_COMMON_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/*
 * The form of a name on a terminal, in JSON and in labels: visible UTF-8 stays,
 * and '%' and every other byte become %XX, so no two names look the same.
 * The caller frees the result.
 */
char *escape_name(const char *name);
/* Write escape_name() in double quotes, as JSON and Prometheus both want it. */
void put_quoted(FILE *out, const char *name);
/* These two are for text whose names are escaped already. */
void put_quoted_text(FILE *out, const char *text);
void put_markdown(FILE *out, const char *text);
/* Write a value of the snapshot format. */
void put_encoded(FILE *out, const char *value);
/* Undo any of these in place. False for a bad escape or an escaped NUL. */
bool unescape(char *text);

/* One word for bash, in printable ASCII with no '%'. The caller frees it. */
char *shell_word(const char *text);

#endif
