// SPDX-License-Identifier: GPL-2.0
#include "tracer/commands/amounts.h"

#include <strings.h>

#include "common/units.h"
#include "common/util.h"
#include "uapi/lockstat_stream.h"

uint64_t parse_size(const char *option, const char *text, uint64_t unit,
		    uint64_t least, uint64_t most, const char *range)
{
	static const char prefixes[] = "kKmMgG";
	const char *rest = text, *prefix;
	uint64_t number = 0;

	if (scan_u64(&rest, &number) && *rest &&
	    (prefix = strchr(prefixes, *rest))) {
		unit = KIB << 10 * ((prefix - prefixes) / 2);
		rest++;
		if (!strcasecmp(rest, "B") || !strcasecmp(rest, "iB"))
			rest = "";
	}
	if (*rest || number > most / unit || number * unit < least)
		die("--%s cannot be '%s'; give a size from %s", option, text,
		    range);
	return number * unit;
}

uint64_t parse_stack_rate(const char *text)
{
	uint64_t rate;

	if (!parse_u64(text, &rate) || !rate || rate > LOCKSTAT_MAX_STACK_RATE)
		die("--stack-rate cannot be '%s'; give stacks a second for each CPU, from 1 to %d",
		    text, LOCKSTAT_MAX_STACK_RATE);
	return rate;
}
