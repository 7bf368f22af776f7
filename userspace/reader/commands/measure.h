/* SPDX-License-Identifier: GPL-2.0 */
/* Getting the snapshot or window that the shared options ask for. */
#ifndef LOCKSTAT_READER_COMMANDS_MEASURE_H
#define LOCKSTAT_READER_COMMANDS_MEASURE_H

#include <stdio.h>

#include "reader/compute/subtrees.h"

/* Prints a report on @subtrees, and returns the exit status. */
typedef int report_fn(FILE *out, const struct snapshot *snapshot,
		      const struct subtrees *subtrees);

/*
 * Call @report once, or with --watch after each interval. @extent is what it
 * needs of cgroupfs. Exits on an error.
 */
int measure_and_report(report_fn *report, enum extent extent);
/* Have @function called before each live window, with what is selected then. */
void before_each_window(void (*function)(const struct subtrees *subtrees));

#endif
