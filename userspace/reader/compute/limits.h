/* SPDX-License-Identifier: GPL-2.0 */
/* Which CPU limits bind, by the kernel's account and by the module's. */
#ifndef LOCKSTAT_READER_COMPUTE_LIMITS_H
#define LOCKSTAT_READER_COMPUTE_LIMITS_H

#include "common/snapshot/snapshot.h"

/* What the module booked in one cgroup's subtree. */
struct below {
	/* The nearest cgroup on its path whose limit binds, or NULL. */
	const struct cgroup *binder;
	/* Throttled time, and the most that waits under way may add to it. */
	uint64_t held_ns, under_way_ns;
	/* Time queued for a CPU: behind nobody, and in all. */
	uint64_t idle_ns, queued_ns;
	/* The member that was throttled longest, or NULL. */
	const struct cgroup *worst;
};

/* One for each cgroup. The caller frees the array. */
struct below *limits_survey(const struct snapshot *snapshot);

/* Did this cgroup's own limit throttle? */
bool quota_binds(const struct cgroup *cgroup);
/* The quota in CPUs, or 0 for none. */
double quota_cpus(const struct cgroup *cgroup);

/* Throttling that cpu.stat counted, and that the module took for queueing. */
struct unseen {
	/* By each account. Both are 0 if they agree. */
	uint64_t kernel_ns, module_ns;
	/* What the limit's subtree is said to have waited for an idle CPU. */
	uint64_t idle_ns;
	/* The module missed nearly all of it, and not only a part. */
	bool wholly;
};

struct unseen find_unseen(const struct snapshot *snapshot,
			  const struct below *survey,
			  const struct cgroup *limit);
/* A sentence for one that is not zero. The caller frees it. */
char *describe_unseen(const struct snapshot *snapshot, struct unseen unseen);

#endif
