/* SPDX-License-Identifier: GPL-2.0 */
/* Putting spans' times on their recording's clock, or saying why they are not. */
#ifndef LOCKSTAT_TRACER_SPANS_CLOCKS_H
#define LOCKSTAT_TRACER_SPANS_CLOCKS_H

#include "tracer/spans/draft.h"

/* Converts each draft or marks it as stray, and sets each origin's slack. */
int clocks_convert(struct drafts *drafts, const struct recording *recording);
/* Keeps an error with the draft's place, the cause and a remedy. Returns -1. */
int explain_stray(const struct drafts *drafts, const struct draft *draft,
		  const struct recording *recording);
/* What to add to a time near @ns, to have it on the wall clock. */
int64_t wall_offset_at(const struct recording *recording, uint64_t ns);

#endif
