/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the unchanged model is good enough to predict with. */
#ifndef LOCKSTAT_TRACER_MODEL_FIT_H
#define LOCKSTAT_TRACER_MODEL_FIT_H

#include "tracer/model/objective.h"

#define MAX_FIT_ERROR 0.2
#define MAX_UNMODELLED_SHARE 0.1

struct fit_check {
	struct objective objective;
	double measured, modelled;
	bool passed;
};

struct fit {
	/* The objective; and p50, p95 and p99 of requests, or the rate of waits. */
	struct fit_check checks[4];
	size_t nr_checks;
	/* The model's value of the objective. */
	double baseline;
	/* That of the unchanged replay. */
	double parallelism;
	/* The median, over the requests, of the relative error of their latency. */
	double request_error;
	/* How much of the worst 1%'s latency, or of the objective, is unmodelled. */
	double unmodelled_share;
	bool reproduces, covers_tail;
};

/* @scratch has room for every request. */
int fit_assess(struct fit *fit, const struct workload *workload,
	       struct objective objective, struct latencies *scratch);

static inline bool fit_is_good(const struct fit *fit)
{
	return fit->reproduces && fit->covers_tail;
}

#endif
