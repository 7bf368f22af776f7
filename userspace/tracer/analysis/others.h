/* SPDX-License-Identifier: GPL-2.0 */
/* The sleeps that are not known to be for a lock, added up by call site. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_OTHERS_H
#define LOCKSTAT_TRACER_ANALYSIS_OTHERS_H

#include "tracer/analysis/runtimes.h"
#include "tracer/analysis/sums.h"

/* One program's, that mean the same and have one name or else one call site. */
struct other_sleeps {
	enum meaning meaning;
	char *name;
	/* As from wait_sleep_kind(), or "futex"; NULL if unknown. */
	const char *kind;
	char process[COMM_SIZE];
	struct wait_sum waits;
};

/* Start with all zeroes. */
struct others {
	/* Of struct other_sleeps, none of them idle; once finished, longest first. */
	struct map rows;
	struct wait_sum idle;
	/* No rule explains some sleep, or it has no stack. */
	bool has_unknown;
};

/* @weight is 0 for a sleep that others stand for. @kind may be NULL. */
void others_add(struct others *others, const struct wait *wait,
		const struct reading *site, const char *kind, double weight,
		bool estimated);
void others_finish(struct others *others);
void others_free(struct others *others);

#endif
