/* SPDX-License-Identifier: GPL-2.0 */
/* Runs at several numbers of workers, and the wait that grows with them. */
#ifndef LOCKSTAT_TRACER_SCALING_RUNS_H
#define LOCKSTAT_TRACER_SCALING_RUNS_H

#include "common/snapshot/snapshot.h"
#include "tracer/scaling/law.h"

enum growing_wait {
	GROWING_LOCK,
	GROWING_KERNEL_LOCK,
	GROWING_RUNQUEUE,
	GROWING_THROTTLED,
	/* Mostly threads with nothing to do, but also locks that only a stack reveals. */
	GROWING_PARK,
	NR_GROWING
};

struct run {
	struct trial trial;
	/* NULL if there is none. */
	const char *window;
	/* For each operation. NAN if it was not measured. */
	double wait_ns[NR_GROWING];
};

/* From the fewest workers that have a window, to the most. */
struct growth {
	/* Both 0 unless two sizes have one. */
	double from_workers, to_workers;
	/* What a worker's time for an operation grew by, and each wait. */
	double time_ns, wait_ns[NR_GROWING];
	/* The time hardly grew. */
	bool is_slight;
	/* NR_GROWING if no wait explains it. */
	enum growing_wait cause;
};

struct scaling {
	/* In order of workers, once scaling_fit() has run. */
	struct run *runs;
	size_t nr;
	struct law law;
	struct growth growth;
};

/* Takes WORKERS=THROUGHPUT[:WINDOW], which must outlast @run. */
int run_parse(struct run *run, const char *text);
/* Sets the waits, from the subtree of @root. */
int run_measure(struct run *run, const struct snapshot *window,
		const struct cgroup *root);
int scaling_fit(struct scaling *scaling);

#endif
