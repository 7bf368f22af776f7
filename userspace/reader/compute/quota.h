/* SPDX-License-Identifier: GPL-2.0 */
/* Why a CPU limit binds, and what would lift it. */
#ifndef LOCKSTAT_READER_COMPUTE_QUOTA_H
#define LOCKSTAT_READER_COMPUTE_QUOTA_H

#include "reader/compute/limits.h"
#include "reader/compute/remedy.h"

enum quota_verdict {
	/* The cgroup wants more than its quota all the time. */
	QUOTA_STEADY,
	/* The quota is ample on average, and bursts drain it. */
	QUOTA_BURSTY,
	/* The limit was not the same throughout. */
	QUOTA_CHANGED,
	/* Totals: cpu.stat counts from another moment than the module does. */
	QUOTA_NEEDS_WINDOW,
};

extern const char *const quota_verdict_names[QUOTA_NEEDS_WINDOW + 1];

struct quota_advice {
	enum quota_verdict verdict;
	struct texts evidence;
	struct unseen unseen;

	/* The rest is zero unless it is steady or bursty. */
	struct remedies remedies;
	/* The mean use, and how many CPUs' worth were held in a throttled period. */
	double used_cpus, wanted_cpus;
	/* A quota for the present period, in three notations. */
	uint64_t quota_usec, percent, millicores;
	/* If not zero, a cpu.max.burst that may do in place of the new quota. */
	uint64_t burst_usec;
	/* If not zero, how many busy threads suit the present quota. */
	uint64_t max_threads;
};

struct quota_advice quota_advise(const struct snapshot *snapshot,
				 const struct below *survey,
				 const struct cgroup *cgroup);
void quota_advice_free(struct quota_advice *advice);

#endif
