/* SPDX-License-Identifier: GPL-2.0 */
/* Time off the CPU, summed by stack and reason: the leaves of a flame graph. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_LEAVES_H
#define LOCKSTAT_TRACER_ANALYSIS_LEAVES_H

#include "tracer/recording/reader.h"

/* Has no padding. What it points to is constant, or the recording's. */
struct leaf_key {
	char process[COMM_SIZE];
	const char *reason;
	/* Each of these may be NULL. */
	const struct stack *stack;
	const struct recorded_cgroup *cgroup;
	const struct symbol *lock;
	const char *sleep_kind;
};

struct leaf {
	const struct leaf_key *key;
	uint64_t ns;
	/* A wait that is split among leaves counts only in the first. */
	double waits;
};

struct leaves {
	/* Of struct leaf, longest first. */
	struct map map;
	/* Some waits stand for others, which were not chosen for a stack. */
	bool estimated;
};

/* Without @all, only the time that wait_delay_ns() counts. */
void leaves_build(struct leaves *leaves, struct recording *recording, bool all);
void leaves_free(struct leaves *leaves);

#endif
