/* SPDX-License-Identifier: GPL-2.0 */
/* The history at a glance: how many threads each kind of wait held, and when. */
#ifndef LOCKSTAT_READER_COMPUTE_CHART_H
#define LOCKSTAT_READER_COMPUTE_CHART_H

#include "reader/compute/course.h"

enum wait_kind {
	KIND_QUOTA,
	KIND_NEIGHBOURS,
	KIND_CPU,
	KIND_BUDGET,
	KIND_LOCKS,
	KIND_MEMORY,
	KIND_IO,
	NR_WAIT_KINDS
};

extern const char *const wait_kind_names[NR_WAIT_KINDS];

struct interval {
	struct period period;
	/* Means, as diagnose counts them; NAN if not measured, or if no cgroup was there. */
	double threads[NR_WAIT_KINDS];
	/* The history has nothing between the interval before and this one. */
	bool after_gap;
	bool is_worst;
};

/* Start with { 0 }. */
struct chart {
	/* Oldest first, once it is finished. */
	struct interval *intervals;
	size_t nr;
	/* Of the latest window. */
	char *host;
	/* The paths that were selected in any. */
	struct texts selected;
	/* The kinds that are worth a column, and the longest bar. */
	bool shows[NR_WAIT_KINDS];
	double most;

	/* NULL if nothing waited much. */
	const struct interval *worst;
	double worst_threads;
	enum wait_kind worst_kind;
	/* The cgroup for diagnose to judge, and the command for that. */
	char *worst_path, *command;
	struct texts blind_spots;

	/* For chart.c. */
	double worst_rank;
	size_t worst_index, nr_dropping, nr_without_throttle;
};

/* Latest first. @subtrees is empty if none of the selected existed then. */
void chart_add(struct chart *chart, const struct snapshot *window,
	       const struct subtrees *subtrees);
/*
 * Joins intervals into steps of @step_ns by the clock, but for the worst one.
 * With 0 it joins none. @folder is --history, or NULL.
 */
void chart_finish(struct chart *chart, uint64_t step_ns, const char *folder);
/* A step that makes it fit a screen. */
uint64_t chart_usual_step(const struct chart *chart);
void chart_free(struct chart *chart);

#endif
