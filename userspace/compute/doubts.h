/* SPDX-License-Identifier: GPL-2.0 */
/* What speaks against a finding, and how sure it can then be. */
#ifndef LOCKSTAT_COMPUTE_DOUBTS_H
#define LOCKSTAT_COMPUTE_DOUBTS_H

#include "compute/finding.h"

void raise_doubts(struct finding *finding, const struct diagnosis *diagnosis);
/* Were enough waits dropped to cast doubt on any finding? */
bool has_notable_drops(const struct snapshot *snapshot);

#endif
