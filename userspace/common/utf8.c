// SPDX-License-Identifier: GPL-2.0
#include "common/utf8.h"

#include <stdint.h>
#include <stdio.h>

/* A list of them is in order, and ends with { 0 }. */
struct range {
	uint32_t first, last;
};

/* Controls, surrogates, and what hides itself or reorders its neighbours. */
static const struct range invisible[] = {
	{ 0, 0x1f },	    { 0x7f, 0xa0 },	     { 0xad, 0xad },
	{ 0x61c, 0x61c },   { 0x200b, 0x200f },	     { 0x2028, 0x202f },
	{ 0x2060, 0x206f }, { 0xd800, 0xdfff },	     { 0xfeff, 0xfeff },
	{ 0xfff9, 0xffff }, { 0xe0000, UINT32_MAX }, { 0 },
};

static const struct range wide[] = {
	{ 0x1100, 0x115f },
	{ 0x2e80, 0xa4cf },
	{ 0xac00, 0xd7a3 },
	{ 0xf900, 0xfaff },
	{ 0xff00, 0xff60 },
	{ 0x1f300, 0x3ffff },
	{ 0 },
};

static bool within(uint32_t code, const struct range *range)
{
	for (; range->last && code >= range->first; range++)
		if (code <= range->last)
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

void utf8_escape(char *out, const char *text, bool keep_percent)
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
			!within(code, invisible);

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

static size_t advance(const char **text)
{
	uint32_t code;

	*text += decode(*text, &code);
	return within(code, wide) ? 2 : 1;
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
