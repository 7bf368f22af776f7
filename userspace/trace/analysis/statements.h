/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's sleeps by cgroup, for 'lockstat diagnose'. */
#ifndef LOCKSTAT_TRACE_ANALYSIS_STATEMENTS_H
#define LOCKSTAT_TRACE_ANALYSIS_STATEMENTS_H

#include "compute/testimony.h"
#include "trace/recording/reader.h"

/* For a recording of only the chosen waits. */
void testimony_build(struct testimony *testimony, struct recording *recording);

#endif
