/* SPDX-License-Identifier: GPL-2.0 */
/* What speaks against a finding, and how sure it can then be. */
#ifndef LOCKSTAT_READER_COMPUTE_DOUBTS_H
#define LOCKSTAT_READER_COMPUTE_DOUBTS_H

#include "reader/compute/finding.h"

/* A doubt, or else a blind spot. It is said once only if the words are the same. */
#define STACKS_LOST                                                            \
	"Some stacks were lost, so locks, resources and pauses may hold more threads."

void raise_doubts(struct finding *finding, const struct diagnosis *diagnosis);
/* Were enough waits dropped to cast doubt on any finding? */
bool has_notable_drops(const struct snapshot *snapshot);

#endif
