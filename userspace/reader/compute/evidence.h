/* SPDX-License-Identifier: GPL-2.0 */
/* What speaks for a finding, in words. */
#ifndef LOCKSTAT_READER_COMPUTE_EVIDENCE_H
#define LOCKSTAT_READER_COMPUTE_EVIDENCE_H

#include "reader/compute/finding.h"

void give_evidence(struct finding *finding, const struct diagnosis *diagnosis);
/* Adds nothing if @suspect is NULL. */
void name_suspect(struct texts *texts, const char *label,
		  const struct suspect *suspect);
/* Or else the thread ahead was mostly queued for a CPU. */
bool convoy_is_throttled(const struct diagnosis *d);

#endif
