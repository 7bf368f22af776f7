/* SPDX-License-Identifier: GPL-2.0 */
/* How a histogram changed, and whether its samples can support saying so. */
#ifndef LOCKSTAT_READER_COMPUTE_CHANGE_H
#define LOCKSTAT_READER_COMPUTE_CHANGE_H

#include <stdbool.h>
#include <stddef.h>

#include "common/snapshot/hist.h"

enum statistic {
	/* Waits, and nanoseconds lost, for each second or operation. */
	STAT_RATE,
	STAT_TOTAL,
	/* In the order of percentiles[]. */
	STAT_P50,
	STAT_P99,
	STAT_P999,
	NR_STATISTICS
};

extern const char *const statistic_names[NR_STATISTICS];

struct observation {
	struct hist hist;
	/* Seconds or operations; above zero. */
	double exposure;
};

struct change {
	/* A percentile of no waits does not exist. Gates take it for zero. */
	double before, after;
	bool lacks_before, lacks_after;
	/* The range of the baselines' own figures. */
	double spread;
	/* 1 if it rose, -1 if it fell, 0 if the data cannot tell. */
	int direction;
};

/* The first @nr_baselines of @windows are pooled, and compared with the next. */
void measure_changes(struct change changes[NR_STATISTICS],
		     const struct observation *windows, size_t nr_baselines);
/* As a share of the figure before; INFINITY for a rise from zero. */
double relative_change(const struct change *change);
/* Did the median fall while the tail rose? */
bool tail_traded(const struct change changes[NR_STATISTICS]);

#endif
