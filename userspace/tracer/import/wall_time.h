/* SPDX-License-Identifier: GPL-2.0 */
/* Times of day, as logs write them. */
#ifndef LOCKSTAT_TRACER_IMPORT_WALL_TIME_H
#define LOCKSTAT_TRACER_IMPORT_WALL_TIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* "1798000000.123", as nanoseconds. Digits beyond those are dropped. */
bool parse_seconds(const char *text, size_t len, uint64_t *ns);
/* RFC 3339: "2026-12-23T04:26:40.123Z", or with an offset for the Z. */
bool parse_date(const char *text, size_t len, uint64_t *ns);

#endif
