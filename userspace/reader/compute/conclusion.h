/* SPDX-License-Identifier: GPL-2.0 */
/* All that is to be said of a diagnosis. Text, JSON and Markdown only print it. */
#ifndef LOCKSTAT_READER_COMPUTE_CONCLUSION_H
#define LOCKSTAT_READER_COMPUTE_CONCLUSION_H

#include "reader/compute/course.h"
#include "reader/compute/finding.h"
#include "reader/compute/resources.h"

extern const char *const confidence_names[NR_CONFIDENCES];

/* How the diagnosis was asked for. */
struct inquiry {
	/* Options that give the next report the same past, each after a space. */
	char *same_window;
	/* No cgroup was selected, so the worst one was taken. */
	bool chosen_for_user;
};

struct conclusion {
	const struct diagnosis *diagnosis;
	struct resources resources;
	struct peak peak;
	/*
	 * The verdict, then the other causes that matter, then the minor ones.
	 * The verdict is no cause if the diagnosis has no findings.
	 */
	struct finding findings[NR_CAUSES + 1];
	size_t nr_major, nr;
	struct texts unexamined, blind_spots;
	/* What gives this diagnosis again; NULL if nothing can. */
	char *same_command;
};

void conclude(struct conclusion *conclusion, const struct diagnosis *diagnosis,
	      const struct inquiry *inquiry);
void conclusion_free(struct conclusion *conclusion);

#endif
