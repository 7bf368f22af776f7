// SPDX-License-Identifier: GPL-2.0
#include "tracer/import/wall_time.h"

#include <ctype.h>
#include <time.h>

#include "common/units.h"
#include "common/util.h"

#define MAX_SECONDS (INT64_MAX / NSEC_PER_SEC - 1)

/* Returns what follows. */
static const char *add_fraction(const char *text, uint64_t *ns)
{
	uint64_t unit = NSEC_PER_SEC;

	if (*text != '.')
		return text;
	while (isdigit((unsigned char)*++text))
		*ns += (*text - '0') * (unit /= 10);
	return text;
}

bool parse_seconds(const char *text, size_t len, uint64_t *ns)
{
	const char *const end = text + len;

	if (!scan_u64(&text, ns) || *ns > MAX_SECONDS)
		return false;
	*ns *= NSEC_PER_SEC;
	return add_fraction(text, ns) == end;
}

bool parse_date(const char *text, size_t len, uint64_t *ns)
{
	const char *const end = text + len;
	struct tm time = { 0 }, zone = { 0 };
	int64_t seconds;

	*ns = 0;
	text = strptime(text, "%Y-%m-%d", &time);
	if (!text || (*text != 'T' && *text != ' '))
		return false;
	text = strptime(text + 1, "%H:%M:%S", &time);
	if (!text || strptime(add_fraction(text, ns), "%z", &zone) != end)
		return false;
	seconds = timegm(&time) - zone.tm_gmtoff;
	*ns += (uint64_t)seconds * NSEC_PER_SEC;
	return seconds > 0 && seconds <= (int64_t)MAX_SECONDS;
}
