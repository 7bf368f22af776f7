/* SPDX-License-Identifier: GPL-2.0 */
/* What stacks say about a window's sleeps, as 'lockstat-trace witness' tells it. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_TESTIMONY_H
#define LOCKSTAT_COMMON_SNAPSHOT_TESTIMONY_H

#include "common/snapshot/snapshot.h"

#define WITNESS_READY "lockstat-witness 1\n"

#define GO_LOCKS_UNSEEN                                                        \
	"Go's sync.Mutex cannot be seen: it parks goroutines, not threads. Use Go's mutex profile (runtime.SetMutexProfileFraction)."

enum sleep_cause {
	SLEEP_LOCK,
	SLEEP_KERNEL_LOCK,
	SLEEP_RESOURCE,
	SLEEP_PAUSE,
	/* No rule explains it. Idle threads are left out altogether. */
	SLEEP_OTHER,
	NR_SLEEP_CAUSES
};

extern const char *const sleep_cause_names[NR_SLEEP_CAUSES];

/* One cgroup's sleeps for one thing, at one call site. */
struct statement {
	uint64_t row;
	enum sleep_cause cause;
	/* @site is "" if unknown. */
	char *name, *site, *process;
	/* An estimate of their time asleep within the window. */
	uint64_t ns;
	/* How many another thread was seen to end, and the age of a lock's oldest waiter. */
	uint64_t ended, oldest_ns;
};

/* Start with all zeroes. */
struct testimony {
	/* 0 if there is none; @absence then says why. */
	uint64_t duration_ns;
	char *absence;
	/* It is of the subtree in question alone. */
	bool scoped;
	/* Some waits or stacks were lost, so its figures may be too low. */
	bool has_gaps;
	struct statement *statements;
	size_t nr;
	/* The rows of the cgroups that run Go programs. */
	uint64_t *go_rows;
	size_t nr_go_rows;
};

/* The statements on one thing, summed. Its strings belong to the testimony. */
struct suspect {
	/* The longest of them. */
	const struct statement *main;
	double threads;
	uint64_t ended, oldest_ns;
};

/* What a testimony says about one subtree. */
struct evidence {
	double threads[NR_SLEEP_CAUSES];
	/* Most threads first. */
	struct suspect *suspects;
	size_t nr;
	bool has_go;
};

void testimony_free(struct testimony *testimony);

/* The caller frees @suspects. */
struct evidence evidence_on(const struct testimony *testimony,
			    const struct snapshot *snapshot,
			    const struct cgroup *root);
/* NULL if there is none. */
const struct suspect *worst_suspect(const struct evidence *evidence,
				    enum sleep_cause cause);

#endif
