// SPDX-License-Identifier: GPL-2.0
#include "common/read/fields.h"

#include "common/units.h"
#include "common/util.h"

static const char *skip_to_next(const char *text, const char *separators)
{
	text += strcspn(text, separators);
	return text + !!*text;
}

static bool find_word(const char *text, const char *field, uint64_t *value)
{
	uint64_t position = UINT64_MAX;

	parse_u64(field, &position);
	for (uint64_t word = 0; *text; word++) {
		const char *rest = skip_prefix(text, field);

		if (word == position)
			return scan_u64(&text, value);
		if (rest && *rest == ' ' && position == UINT64_MAX)
			position = word + 1;
		text = skip_to_next(text, " \n");
	}
	return false;
}

/* Without a line's name the sum is zero, not unknown, when there is no key. */
static bool sum_key(const char *text, const char *field, uint64_t *sum)
{
	const char *space = strchr(field, ' ');
	const char *key = space ? space + 1 : field;
	bool found = !space, wanted = false, starts_line = true;

	while (*text) {
		const char *digits = skip_prefix(text, key);
		uint64_t value;

		if (starts_line)
			wanted = !strncmp(text, field, key - field);
		if (wanted && digits) {
			if (!scan_u64(&digits, &value) ||
			    __builtin_add_overflow(*sum, value, sum))
				return false;
			found = true;
		}
		text = skip_to_next(text, " \n");
		starts_line = text[-1] == '\n';
	}
	return found;
}

static bool count_list(const char *text, uint64_t *count, uint64_t *highest)
{
	do {
		uint64_t first, last;

		if (!scan_u64(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!scan_u64(&text, &last))
				return false;
		}
		if (last < first || last > UINT32_MAX)
			return false;
		*count += last - first + 1;
		*highest = last;
	} while (*text++ == ',');
	return true;
}

bool find_field(const char *text, const char *field, uint64_t *value)
{
	uint64_t unused = 0;
	bool found;

	*value = 0;
	if (streq(field, "#"))
		found = count_list(text, value, &unused);
	else if (streq(field, "$"))
		found = count_list(text, &unused, value);
	else if (has_suffix(field, "="))
		found = sum_key(text, field, value);
	else
		found = find_word(text, field, value);
	if (!found)
		*value = 0;
	return found;
}
