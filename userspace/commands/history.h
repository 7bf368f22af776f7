/* SPDX-License-Identifier: GPL-2.0 */
/* A folder of saved snapshots, one a minute, and windows made from them. */
#ifndef LOCKSTAT_COMMANDS_HISTORY_H
#define LOCKSTAT_COMMANDS_HISTORY_H

#include "compute/snapshot.h"

#define HISTORY_FOLDER "/var/lib/lockstat/history"

/* Make @folder if need be, and check that it can be written. */
int history_prepare(const char *folder);
/* Has a new minute begun since history_add() last succeeded? */
bool history_is_due(void);
/* Save @totals unless their minute has some, and delete what is too much. */
int history_add(const char *folder, const struct snapshot *totals,
		uint64_t max_bytes);
/* From @since_ns ago to @until_ns ago, or to now if that is zero. */
int history_window(struct snapshot *window, const char *folder,
		   uint64_t since_ns, uint64_t until_ns);

#endif
