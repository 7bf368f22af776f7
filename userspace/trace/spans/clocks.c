// SPDX-License-Identifier: GPL-2.0
#include "trace/spans/clocks.h"

#include <math.h>

#include "common/units.h"

#define DAY_NS (86400.0 * NSEC_PER_SEC)
#define REMEDY "write nanoseconds on CLOCK_MONOTONIC"

static const struct {
	const char *name;
	double ns;
} units[] = {
	{ "nanoseconds", 1 },
	{ "microseconds", 1e3 },
	{ "milliseconds", 1e6 },
	{ "seconds", 1e9 },
};

static bool any_recorded(const struct rows *rows,
			 const struct recording *recording, uint64_t offset)
{
	for (size_t i = 0; i < rows->nr; i++)
		if (is_recorded(recording,
				rows->rows[i].ns[STAMP_END] - offset))
			return true;
	return false;
}

char *move_to_host_clock(struct rows *rows, const struct recording *recording)
{
	const uint64_t offset = (uint64_t)recording->head.clock_offset_ns;

	if (!offset || !any_recorded(rows, recording, offset))
		return NULL;
	if (any_recorded(rows, recording, 0))
		return xasprintf(
			"the span log fits both the host's clock and the recorded time namespace's, and is read as the host's; if it is not, subtract %" PRId64
			" from each time",
			recording->head.clock_offset_ns);
	for (size_t i = 0; i < rows->nr; i++)
		for (size_t s = 0; s < NR_STAMPS; s++)
			rows->rows[i].ns[s] -= offset;
	return NULL;
}

char *explain_outside(const struct recording *recording, uint64_t value)
{
	const uint64_t start = recording->head.start_ns;
	const uint64_t end = recording->progress.end_ns;
	const bool early = value < start;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		const double ns = (double)value * units[i].ns;

		if (recording->head.realtime_ns > 1000 * DAY_NS &&
		    fabs(ns - (double)recording->head.realtime_ns) < DAY_NS)
			return xasprintf(
				"looks like %s on another clock, CLOCK_REALTIME; " REMEDY,
				units[i].name);
		/* The log may well begin a little earlier or later. */
		if (i && ns > (double)start / 2 && ns < (double)end * 2)
			return xasprintf("looks like another unit, %s; " REMEDY,
					 units[i].name);
	}
	return xasprintf(
		"is outside the recording, %s %s; record while the log is written, on the same host, and use CLOCK_MONOTONIC, less the offset of any time namespace",
		format_duration(early ? start - value : value - end).text,
		early ? "before its start" : "after its end");
}
