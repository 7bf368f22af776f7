// SPDX-License-Identifier: GPL-2.0
#include "common/texts.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"

void say(struct texts *texts, const char *format, ...)
{
	struct text *text = APPEND(texts->list, texts->nr);

	FORMAT_NEW(text->words, format);
}

void say_whole(struct texts *texts, const char *format, ...)
{
	struct text *text = APPEND(texts->list, texts->nr);

	text->whole = true;
	FORMAT_NEW(text->words, format);
}

void say_more(struct texts *texts, const char *format, ...)
{
	struct text *last = &texts->list[texts->nr - 1];
	char *start = last->words, *more;

	FORMAT_NEW(more, format);
	last->words = xasprintf("%s%s", start, more);
	free(start);
	free(more);
}

void texts_free(struct texts *texts)
{
	for (size_t i = 0; i < texts->nr; i++)
		free(texts->list[i].words);
	free(texts->list);
	*texts = (struct texts){ 0 };
}

const char *keep_a_while(char *text)
{
	static char *kept[8];
	static size_t nr;
	char **place = &kept[nr++ % ARRAY_SIZE(kept)];

	free(*place);
	return *place = text;
}

const char *shown(const char *name)
{
	return keep_a_while(escape_name(name));
}

const char *shown_new(char *name)
{
	const char *text = shown(name);

	free(name);
	return text;
}

const char *quoted(const char *word)
{
	return keep_a_while(shell_word(word));
}

void print_texts(FILE *out, size_t indent, const struct texts *texts)
{
	for (size_t i = 0; i < texts->nr; i++) {
		const struct text *text = &texts->list[i];

		if (text->whole)
			fprintf(out, "%*s%s\n", (int)indent, "", text->words);
		else
			print_wrapped(out, indent, "%s", text->words);
	}
}
