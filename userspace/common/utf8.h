/* SPDX-License-Identifier: GPL-2.0 */
/* Which characters a terminal shows, and how wide they are. */
#ifndef LOCKSTAT_COMMON_UTF8_H
#define LOCKSTAT_COMMON_UTF8_H

#include <stdbool.h>
#include <stddef.h>

#define ESCAPED_SIZE(len) (3 * (len) + 1)

/*
 * Copy @text with %XX for each byte that is not visible UTF-8, and for '%' unless
 * @keep_percent. @out holds ESCAPED_SIZE() bytes.
 */
void utf8_escape(char *out, const char *text, bool keep_percent);

/* The terminal columns that escaped text takes. */
size_t text_width(const char *text);
/* The length in bytes of the longest start of @text that fits in @columns. */
size_t text_fit(const char *text, size_t columns);

#endif
