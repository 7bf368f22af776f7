/* SPDX-License-Identifier: GPL-2.0 */
/* Sums of waits, which may be estimates, as text and as JSON. */
#ifndef LOCKSTAT_TRACER_RENDER_SUMS_H
#define LOCKSTAT_TRACER_RENDER_SUMS_H

#include "common/footnotes.h"
#include "common/json.h"
#include "common/table.h"
#include "common/units.h"
#include "tracer/analysis/sums.h"

/* Which marks a report has used, so that only those are explained. */
struct sum_marks {
	struct marks percentiles;
	bool estimate;
};

/* What goes before a figure: the mark of an estimate, or "". */
const char *estimate_mark(bool estimated, struct sum_marks *marks);
/* Adds two cells: the time, and the number of waits. */
void table_sum(struct table *table, const struct wait_sum *sum,
	       struct sum_marks *marks);
void table_p99(struct table *table, const struct wait_sum *sum,
	       struct sum_marks *marks);
/* Adds a note if the estimate under the column @title is a rough one. */
void note_error(struct table *table, const char *title,
		const struct wait_sum *sum);
void print_sum_marks(FILE *out, const struct sum_marks *marks);

/* What json_hist() writes, and more. */
void json_sum(struct json *json, const char *key, const struct wait_sum *sum);

#endif
