/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a service is made of pools of threads and plain locks, and which. */
#ifndef LOCKSTAT_TRACER_MODEL_TOPOLOGY_H
#define LOCKSTAT_TRACER_MODEL_TOPOLOGY_H

#include "common/clock.h"
#include "tracer/model/workload.h"

#define MAX_STAGES 256
/* More than passing something on can take. */
#define HANDOVER_NS (100 * NSEC_PER_USEC)
/* A thread slower than this to fill a queue was held up, which is a wait. */
#define MAX_NOTICE_NS NSEC_PER_MSEC

/* The outermost spans of a worker, in order. They do not overlap. */
struct shift {
	const struct span **spans;
	size_t nr;
};

struct topology {
	/* By stage. */
	uint32_t pools[MAX_STAGES];
	/* The worker of the stage before always goes straight on to this one. */
	bool continues[MAX_STAGES];
	/* By section: its end, or the next holder's start if that is earlier. */
	uint64_t *released_ns;
	/* By worker. */
	struct shift *shifts;
	size_t nr_shifts;
};

/* Fills in the workload's pools and locks too. Call topology_free() either way. */
int topology_infer(struct topology *topology, struct workload *workload);
void topology_free(struct topology *topology);

/* For how long the span's worker was not merely waiting for a CPU or a lock. */
uint64_t activity_ns(const struct span *span, uint64_t from, uint64_t to);
/* Did the worker, busy from @start to @end, do real work after @handover? */
bool works_on(const struct span *span, uint64_t start, uint64_t handover,
	      uint64_t end);

/* It is part of its parent's job: on the same thread, or on another host. */
static inline bool is_nested(const struct span *span)
{
	const struct span *parent = span->parent;

	return parent && (!span->worker || (span->worker == parent->worker &&
					    (parent->parent ||
					     span->start_ns < parent->end_ns)));
}

static inline const struct span *outermost(const struct span *span)
{
	while (is_nested(span))
		span = span->parent;
	return span;
}

static inline bool continues(const struct topology *topology,
			     const struct span *span)
{
	return span != span->request->spans && !span->parent &&
	       topology->continues[span->stage->index];
}

#endif
