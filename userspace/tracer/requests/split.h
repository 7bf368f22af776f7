/* SPDX-License-Identifier: GPL-2.0 */
/* Where the time of a request, or of the mean of several, went. */
#ifndef LOCKSTAT_TRACER_REQUESTS_SPLIT_H
#define LOCKSTAT_TRACER_REQUESTS_SPLIT_H

#include "tracer/spans/critical.h"

/* The parts that are divided again by name: a lock's, or another service's. */
enum named {
	NAMED_LOCK,
	NAMED_PEER,
	NR_NAMED
};

static inline enum part named_part(enum named named)
{
	return named == NAMED_LOCK ? PART_LOCK : PART_REMOTE;
}

struct named_split {
	const char *name;
	uint64_t ns;
};

struct stage_split {
	const struct stage *stage;
	/* @parts add up to @total_ns. */
	uint64_t total_ns, parts[NR_PARTS];
	/* How much of PART_QUEUE the worker that took the span was throttled. */
	uint64_t queue_throttled_ns;
	/* How much of it the thread had other requests open too, or is not certain. */
	uint64_t shared_ns, inexact_ns;
	/* Of struct named_split by name, most time first. */
	struct map named[NR_NAMED];
};

struct split {
	/* All of them, and those that a quota held. */
	size_t nr_requests, nr_throttled;
	/* The stages' totals add up to it, and so do @parts. */
	uint64_t total_ns, parts[NR_PARTS];
	uint64_t shared_ns, inexact_ns;
	/* Of struct stage_split, in the stages' order. */
	struct map stages;
};

/* @nr is not 0. A mean's parts are rounded, and its totals are their sums. */
void split_requests(struct split *split, const struct request *const requests[],
		    size_t nr);
/* All zeroes if the requests spent no time there. */
const struct stage_split *split_stage(const struct split *split,
				      const struct stage *stage);
uint64_t split_named_ns(const struct stage_split *split, enum named named,
			const char *name);
void split_free(struct split *split);

#endif
