/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's sleeps by cgroup, for 'lockstat diagnose'. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_STATEMENTS_H
#define LOCKSTAT_TRACER_ANALYSIS_STATEMENTS_H

#include "common/snapshot/testimony.h"
#include "tracer/recording/reader.h"

/* For a recording of only the chosen waits. */
void testimony_build(struct testimony *testimony, struct recording *recording);

#endif
