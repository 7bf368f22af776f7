/* SPDX-License-Identifier: GPL-2.0 */
/* Making a window from two snapshots. */
#ifndef LOCKSTAT_READER_COMPUTE_SUBTRACT_H
#define LOCKSTAT_READER_COMPUTE_SUBTRACT_H

#include "common/snapshot/snapshot.h"

/* Fill the zeroed @window with what happened between two sets of totals. */
int snapshot_subtract(struct snapshot *window, const struct snapshot *earlier,
		      const struct snapshot *later);

#endif
