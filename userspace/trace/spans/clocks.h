/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a span log's times on its recording's clock, or saying why they are not. */
#ifndef LOCKSTAT_TRACE_SPANS_CLOCKS_H
#define LOCKSTAT_TRACE_SPANS_CLOCKS_H

#include "trace/recording/reader.h"
#include "trace/spans/rows.h"

static inline bool is_recorded(const struct recording *recording, uint64_t ns)
{
	return ns >= recording->head.start_ns &&
	       ns <= recording->progress.end_ns;
}

/*
 * A program in a time namespace may or may not have taken its offset off. This
 * does so if only then a row lies within the recording. Returns NULL, or a
 * warning for free() if the rows fit either way and were left as they are.
 */
char *move_to_host_clock(struct rows *rows, const struct recording *recording);
/* "is ...; remedy", for free(). */
char *explain_outside(const struct recording *recording, uint64_t value);

#endif
