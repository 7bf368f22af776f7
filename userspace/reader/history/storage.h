/* SPDX-License-Identifier: GPL-2.0 */
/* Adding to the history, and deciding what it can spare. */
#ifndef LOCKSTAT_READER_HISTORY_STORAGE_H
#define LOCKSTAT_READER_HISTORY_STORAGE_H

#include "common/snapshot/snapshot.h"

struct history_limits {
	uint64_t bytes, age_ns;
};

/* Make @folder if need be, and check that it can be written. */
int history_prepare(const char *folder);
/* Has a new minute begun since history_add() last succeeded? */
bool history_is_due(void);
/* Save @totals unless their minute has some, and delete what is too much. */
int history_add(const char *folder, const struct snapshot *totals,
		struct history_limits limits);

#endif
