/* SPDX-License-Identifier: GPL-2.0 */
/* Running a workload through the queueing model, with one thing changed. */
#ifndef LOCKSTAT_TRACER_MODEL_REPLAY_H
#define LOCKSTAT_TRACER_MODEL_REPLAY_H

#include "tracer/model/clients.h"

enum knob {
	KNOB_CPU,
	KNOB_SLEEP,
	KNOB_LOCK,
	/* With no span log: the time for which a lock was seen to be held. */
	KNOB_HOLD,
	KNOB_FUNCTION,
	KNOB_WORKERS,
	KNOB_QUOTA,
	/* All the waits that are replayed as they were recorded. */
	KNOB_UNMODELLED,
	/* The time between arrivals. */
	KNOB_PACE,
	KNOB_NONE,
};

struct tweak {
	enum knob knob;
	/* The index of the stage, the lock or the pool; or a subject's number. */
	uint32_t target;
	/* What the time, the number of workers or the quota is multiplied by. */
	double factor;
	/* For KNOB_FUNCTION, from mixes_shares(). */
	const float *shares;
	struct retry retry;
};

struct latencies {
	/* By request or wait: the time from end to end, and that in all stages' queues. */
	uint64_t *total_ns, *queue_ns;
	size_t nr;
	/* The time until the command or the last request ended, and the waits a second. */
	double run_ns, rate;
	/* How many threads were on a CPU, on average. */
	double parallelism;
	/* The tries for each request, and the share of the clients that gave up. */
	double amplification, failed_share;
};

/* Fails if the replay deadlocks or would not end. */
int replay(const struct workload *workload, struct tweak tweak,
	   struct latencies *latencies);

#endif
