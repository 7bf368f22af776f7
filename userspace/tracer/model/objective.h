/* SPDX-License-Identifier: GPL-2.0 */
/* What a fix is meant to lower, or for a rate to raise. */
#ifndef LOCKSTAT_TRACER_MODEL_OBJECTIVE_H
#define LOCKSTAT_TRACER_MODEL_OBJECTIVE_H

#include "tracer/model/replay.h"

enum objective_kind {
	OBJECTIVE_P50,
	OBJECTIVE_P95,
	OBJECTIVE_P99,
	OBJECTIVE_QUEUE_P99,
	OBJECTIVE_RUN_TIME,
	OBJECTIVE_RATE,
	OBJECTIVE_RETRIES,
	OBJECTIVE_MISS,
};

struct objective {
	enum objective_kind kind;
	/* For OBJECTIVE_MISS. */
	uint64_t deadline_ns;
};

bool objective_parse(struct objective *objective, const char *text);
/* Without the deadline. */
const char *objective_name(struct objective objective);
/* Nanoseconds, a rate, tries for each request, or a share of misses. Reorders the latencies. */
double objective_value(struct objective objective, struct latencies *latencies);

/* By how much @value is better than @baseline. */
static inline double objective_gain(struct objective objective, double baseline,
				    double value)
{
	return objective.kind == OBJECTIVE_RATE ? value - baseline :
						  baseline - value;
}

#endif
