/* SPDX-License-Identifier: GPL-2.0 */
/* Windows from the history. Times are by the wall clock as it is now. */
#ifndef LOCKSTAT_READER_HISTORY_SEARCH_H
#define LOCKSTAT_READER_HISTORY_SEARCH_H

#include "reader/compute/course.h"

struct history_search {
	/* NULL for the usual one. */
	const char *folder;
	struct period period;
	/* No --until was given. */
	bool to_now;
};

/* It may take the window over, and leave it zeroed. */
typedef void history_visitor(struct snapshot *window, void *data);

/* Visits the window between each two snapshots, latest first, across reloads. */
int history_walk(const struct history_search *search, history_visitor *visit,
		 void *data);
/* One window for all of the period, or for its part after the last reload. */
int history_window(struct snapshot *window, struct course *course,
		   const struct history_search *search);

#endif
