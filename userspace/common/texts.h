/* SPDX-License-Identifier: GPL-2.0 */
/* Lists of finished sentences, in which names are escaped already. */
#ifndef LOCKSTAT_COMMON_TEXTS_H
#define LOCKSTAT_COMMON_TEXTS_H

#include <stdio.h>

#include "common/util.h"

/* Start with { 0 }. */
struct texts {
	struct text {
		char *words;
		/* It is there to be searched for or pasted, and is never wrapped. */
		bool whole;
	} *list;
	size_t nr;
};

PRINTF_LIKE(2) void say(struct texts *texts, const char *format, ...);
PRINTF_LIKE(2) void say_whole(struct texts *texts, const char *format, ...);
/* Continue the last one. */
PRINTF_LIKE(2) void say_more(struct texts *texts, const char *format, ...);
void print_texts(FILE *out, size_t indent, const struct texts *texts);
void texts_free(struct texts *texts);

/*
 * escape_name() and shell_word(), as arguments for those. A result lasts until
 * eight more have been made.
 */
const char *shown(const char *name);
const char *quoted(const char *word);
/* These two take over their arguments. */
const char *shown_new(char *name);
const char *keep_a_while(char *text);

#endif
