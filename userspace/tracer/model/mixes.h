/* SPDX-License-Identifier: GPL-2.0 */
/* How much of each stretch of CPU time was spent in which function. */
#ifndef LOCKSTAT_TRACER_MODEL_MIXES_H
#define LOCKSTAT_TRACER_MODEL_MIXES_H

#include "tracer/threads/traced.h"

/* A stretch that no change of a function shortens. */
#define NO_MIX 0

/* What makes stretches alike, such as the call sites at their two ends. */
struct stretch_kind {
	const void *from, *to;
	uint64_t holds_lock;
};

/* Start with all zeroes but the first. */
struct mixes {
	bool has_samples;
	/* By number, from 1. */
	struct mix *list;
	size_t nr;
	/* Of uint32_t: the numbers of the mixes that stretches share. */
	struct map pools;
	struct mixed_sample *samples;
	size_t nr_samples;
};

/* Returns the mix of the thread's CPU time from @from to @to. */
uint32_t mixes_add(struct mixes *mixes, const struct thread_history *thread,
		   uint64_t from, uint64_t to, struct stretch_kind kind);
/* By mix: its share in @function and its callees. The caller frees it. */
float *mixes_shares(const struct mixes *mixes, const char *function);
void mixes_free(struct mixes *mixes);

#endif
