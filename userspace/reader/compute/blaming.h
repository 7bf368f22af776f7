/* SPDX-License-Identifier: GPL-2.0 */
/* The blame report: who waited for whom, and what to change. */
#ifndef LOCKSTAT_READER_COMPUTE_BLAMING_H
#define LOCKSTAT_READER_COMPUTE_BLAMING_H

#include "reader/compute/contest.h"
#include "reader/compute/view.h"

struct blaming {
	/* Its first @nr_victims entries waited; @nr_shown are reported on. */
	struct view view;
	size_t nr_victims, nr_shown;
	/* One for each shown entry. No two of them undo each other. */
	struct contest_advice *advice;
	/* A quota held one of those. */
	bool throttled;
	struct texts blind_spots;
};

void blaming_build(struct blaming *blaming, const struct snapshot *snapshot,
		   const struct subtrees *subtrees, uint64_t depth, size_t top);
void blaming_free(struct blaming *blaming);

#endif
