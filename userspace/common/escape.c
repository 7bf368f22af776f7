// SPDX-License-Identifier: GPL-2.0
#include "common/escape.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/util.h"

struct range {
	uint32_t first, last;
};

/* Controls, surrogates, and what hides itself or reorders its neighbours. */
static const struct range invisible[] = {
	{ 0, 0x1f },	    { 0x7f, 0xa0 },	     { 0xad, 0xad },
	{ 0x61c, 0x61c },   { 0x200b, 0x200f },	     { 0x2028, 0x202f },
	{ 0x2060, 0x206f }, { 0xd800, 0xdfff },	     { 0xfeff, 0xfeff },
	{ 0xfff9, 0xffff }, { 0xe0000, UINT32_MAX },
};

static const struct range wide[] = {
	{ 0x1100, 0x115f }, { 0x2e80, 0xa4cf }, { 0xac00, 0xd7a3 },
	{ 0xf900, 0xfaff }, { 0xff00, 0xff60 }, { 0x1f300, 0x3ffff },
};

static bool within(uint32_t code, const struct range *ranges, size_t nr)
{
	for (size_t i = 0; i < nr && code >= ranges[i].first; i++)
		if (code <= ranges[i].last)
			return true;
	return false;
}

/* Return the length of the first character. A broken one is a byte of code 0. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	const size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7f >> len);

	*code = bytes[0] < 0x80 ? bytes[0] : 0;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 1;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[len])
		return 1;
	*code = value;
	return len;
}

static void escape(char *out, const char *text, bool keep_percent)
{
	while (*text) {
		uint32_t code;
		size_t len;
		bool plain;

		/* Most of an export's labels. */
		if (*text > '%' && *text <= '~') {
			*out++ = *text++;
			continue;
		}
		len = decode(text, &code);
		plain = (keep_percent || code != '%') &&
			!within(code, invisible, ARRAY_SIZE(invisible));

		for (; len; len--, text++) {
			if (plain)
				*out++ = *text;
			else
				out += sprintf(out, "%%%02X",
					       (unsigned char)*text);
		}
	}
	*out = '\0';
}

char *escape_name(const char *name)
{
	char *text = xcalloc(ESCAPED_SIZE(strlen(name)), 1);

	escape(text, name, false);
	return text;
}

void escape_message(char *out, const char *message)
{
	escape(out, message, true);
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

static size_t advance(const char **text)
{
	uint32_t code;

	*text += decode(*text, &code);
	return within(code, wide, ARRAY_SIZE(wide)) ? 2 : 1;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += advance(&text);
	return width;
}

size_t text_fit(const char *text, size_t columns)
{
	const char *end = text, *next = text;
	size_t width = 0;

	while (*next && (width += advance(&next)) <= columns)
		end = next;
	return end - text;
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
