/* SPDX-License-Identifier: GPL-2.0 */
/* What threads were doing during some stretches of time, added up. */
#ifndef LOCKSTAT_TRACER_CAUSES_ACTIVITY_H
#define LOCKSTAT_TRACER_CAUSES_ACTIVITY_H

#include "tracer/spans/pieces.h"

enum activity_kind {
	ACTIVITY_CPU,
	ACTIVITY_ASLEEP,
	ACTIVITY_LOCK,
	ACTIVITY_THROTTLED,
	/* Waiting for a CPU: behind another cgroup, or otherwise. */
	ACTIVITY_NEIGHBOUR,
	ACTIVITY_QUEUED,
	/* No holder is known: a lock is on its way to the next. */
	ACTIVITY_HANDOVER,
	/* The thread is outside the recording, or a request is on no known thread. */
	ACTIVITY_UNKNOWN,
	NR_ACTIVITY_KINDS
};

/* Has no padding. What is not known is NULL, or "". */
struct activity_key {
	uint64_t kind;
	/* The function, call site, lock or cgroup. */
	const char *name;
	/* What kind of sleep it is. */
	const char *detail;
	const struct stack *stack;
	const struct recorded_cgroup *neighbour;
	char process[COMM_SIZE];
};

struct activity {
	struct activity_key key;
	uint64_t ns;
};

/* Start with all zeroes. */
struct activities {
	/* Both of struct activity. @rows has no stacks, and most time first. */
	struct map by_stack, rows;
	/* Of struct running, by process: what is yet to be divided. */
	struct map running;
	uint64_t ns, spinning_ns;
};

/* @thread may be NULL. */
void activities_add(struct activities *activities, enum activity_kind kind,
		    const struct thread_history *thread, uint64_t ns);
/* A piece_fn. */
void activities_add_piece(const struct piece *piece, void *activities);
void activities_add_thread(struct activities *activities,
			   const struct thread_history *thread, uint64_t from,
			   uint64_t to);
/* Divides the time on a CPU as the samples within it are divided. */
void activities_finish(struct activities *activities);
void activities_free(struct activities *activities);

#endif
