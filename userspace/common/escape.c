// SPDX-License-Identifier: GPL-2.0
#include "common/escape.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/utf8.h"
#include "common/util.h"

char *escape_name(const char *name)
{
	char *text = xcalloc(ESCAPED_SIZE(strlen(name)), 1);

	utf8_escape(text, name, false);
	return text;
}

void put_quoted_text(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	for (const char *c = text; *c; c++) {
		if (*c == '"' || *c == '\\')
			putc_unlocked('\\', out);
		putc_unlocked(*c, out);
	}
	putc_unlocked('"', out);
}

void put_quoted(FILE *out, const char *name)
{
	char *text = escape_name(name);

	put_quoted_text(out, text);
	free(text);
}

void put_markdown(FILE *out, const char *text)
{
	for (const char *c = text; *c; c++) {
		const bool in_word = c > text &&
				     isalnum((unsigned char)c[-1]) &&
				     isalnum((unsigned char)c[1]);

		if (strchr("\\`*[]<>|&~$", *c) || (*c == '_' && !in_word))
			putc('\\', out);
		putc(*c, out);
	}
}

void put_encoded(FILE *out, const char *value)
{
	for (; *value; value++) {
		const unsigned char c = *value;

		if (c > ' ' && c <= '~' && c != '%')
			putc_unlocked(c, out);
		else
			fprintf(out, "%%%02X", c);
	}
}

static int hex_digit(unsigned char c)
{
	if (!isxdigit(c))
		return -1;
	return isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
}

bool unescape(char *text)
{
	char *out = strchr(text, '%');

	if (!out)
		return true;
	for (const char *in = out; *in; in++) {
		int high, low;

		if (*in != '%') {
			*out++ = *in;
			continue;
		}
		high = hex_digit(*++in);
		low = high < 0 ? -1 : hex_digit(*++in);
		if (low < 0 || !(high | low))
			return false;
		*out++ = (char)(high << 4 | low);
	}
	*out = '\0';
	return true;
}

char *shell_word(const char *text)
{
	char *word = xcalloc(4 * strlen(text) + 4, 1), *end = word;
	bool plain = true, printable = true;

	for (const char *c = text; *c; c++) {
		const char lower = (char)(*c | 0x20);

		printable &= *c >= ' ' && *c <= '~' && !strchr("'%", *c);
		plain &= (lower >= 'a' && lower <= 'z') ||
			 strchr("0123456789/.-_@:", *c);
	}
	end = stpcpy(end, plain ? "" : printable ? "'" : "$'");
	for (const char *c = text; *c; c++) {
		if (printable ||
		    (*c >= ' ' && *c <= '~' && !strchr("'%\\", *c)))
			*end++ = *c;
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*c);
	}
	*end = plain ? '\0' : '\'';
	return word;
}
