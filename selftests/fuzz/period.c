// SPDX-License-Identifier: GPL-2.0
/* A period that is accepted lies in the past, and reads the same as it is printed. */
#include "common/period.h"

#include "fuzz.h"

#define NOW_NS (UINT64_C(1798600000) * NSEC_PER_SEC)

FUZZ_TEXT(text)
{
	struct period period, again;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	period_parse(&period, "3d", text, NOW_NS);
	if (period_parse(&period, text, NULL, NOW_NS)) {
		assert(strstr(last_error(), "; "));
		return;
	}
	assert(period.from_ns < NOW_NS && period.to_ns == NOW_NS);
	/* The local clock's first day began before 1970 did in UTC. */
	if (period.from_ns < 86400 * NSEC_PER_SEC)
		return;
	assert(!period_parse(&again, format_moment(period.from_ns).text, NULL,
			     NOW_NS));
	assert(again.from_ns / NSEC_PER_SEC == period.from_ns / NSEC_PER_SEC);
}
