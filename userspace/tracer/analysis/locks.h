/* SPDX-License-Identifier: GPL-2.0 */
/* Making a lock report from a recording. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_LOCKS_H
#define LOCKSTAT_TRACER_ANALYSIS_LOCKS_H

#include "tracer/analysis/finder.h"

void lock_report_build(struct lock_report *report, struct recording *recording);

/* Adds every wait to the report that the finder was made for. */
void lock_report_fill(struct lock_finder *finder, struct recording *recording);

#endif
