/* SPDX-License-Identifier: GPL-2.0 */
/* Times of day, as people type and read them. lockstat(1) lists the forms. */
#ifndef LOCKSTAT_COMMON_PERIOD_H
#define LOCKSTAT_COMMON_PERIOD_H

#include "common/units.h"

/* In nanoseconds since 1970. */
struct period {
	uint64_t from_ns, to_ns;
};

/* From --since and --until, which may be NULL. It ends at @now_ns at the latest. */
int period_parse(struct period *period, const char *since, const char *until,
		 uint64_t now_ns);

/* In the local zone, by strftime()'s @format. */
struct figure format_local(uint64_t since_1970_ns, const char *format);
/* "2026-01-31 13:00:00 +0100 CET", or "2026-01-31 12:00:00 UTC" */
struct figure format_moment(uint64_t since_1970_ns);
/* "--since TIME --until TIME", for a shell in any zone. The caller frees it. */
char *period_options(struct period period);

#endif
