/* SPDX-License-Identifier: GPL-2.0 */
/* What limits a subtree. docs/commands.md gives the rules. */
#ifndef LOCKSTAT_READER_COMPUTE_DIAGNOSIS_H
#define LOCKSTAT_READER_COMPUTE_DIAGNOSIS_H

#include "common/snapshot/testimony.h"
#include "reader/compute/limits.h"

enum verdict {
	QUOTA_BOUND,
	NEIGHBOUR_BOUND,
	CPU_BOUND,
	LOCK_BOUND,
	LOCK_CONVOY,
	MEMORY_PRESSURE,
	IO_BOUND,
	RESOURCE_BOUND,
	PAUSE_BOUND,
	BUDGET_BOUND,
	STOPPED,
	FROZEN,
	NR_CAUSES,
	NOTHING_FOUND = NR_CAUSES,
	TOO_LITTLE_DATA,
};

/* NULL for TOO_LITTLE_DATA, which is the lack of a verdict. */
extern const char *const verdict_names[TOO_LITTLE_DATA + 1];

/* A double is NAN where it is not known. "Threads" are means over the span. */
struct diagnosis {
	const struct snapshot *snapshot;
	const struct cgroup *cgroup;
	/* The whole subtree's. */
	struct samples samples;
	uint64_t span_ns;
	const struct testimony *testimony;
	/* Empty if no stacks were taken. */
	struct evidence evidence;

	/* The CPUs that it may run on, and the threads that ran. */
	uint64_t cpus;
	double running;
	/* Threads in waits that ended, and at least in those that have not. */
	double threads[LOCKSTAT_NR_METRICS], under_way[NR_WAITING];
	/* The nearest cgroups with a quota and with a memory limit, or NULL. */
	const struct cgroup *quota_owner, *memory_owner;
	/* The limit above or within it that throttled longest, or NULL. */
	const struct cgroup *binder;
	/* Summed over those limits. */
	struct unseen unseen;
	struct below *survey;
	/* How many it had at the end, if the module counts them. */
	uint64_t nr_threads;

	/* Threads that each cause held. No time is counted under two. */
	double held[NR_CAUSES];
	/* Queued threads that no cause has: on an idle CPU, and behind the reader. */
	double on_idle_cpu, behind_reader;
	/* The share of its queueing that blame does not explain. */
	double unexplained;
	/* Those that ran or were held. */
	double active;
	/* Worst first: the causes that matter, and then those that are minor. */
	enum verdict findings[NR_CAUSES];
	size_t nr_findings, nr_minor;
	enum verdict verdict;

	/* It hardly ran or waited, and nothing is known to have stopped it. */
	bool idle;
	/* It uses nearly all of its CPUs. */
	bool saturated;
	/* Its lock waits are mostly for the kernel's locks, not for futexes. */
	bool kernel_locks;
	/* Parks may hide lock contention. */
	bool busy_parks;
	/* A lock wait outlasts the span, in which no other on that lock ended. */
	bool deadlocked;
	/* By stacks, the lock with most threads and the deadlocked one; or NULL. */
	const struct suspect *lock, *stuck_lock;
	/* The age of the oldest wait for any lock, by stacks. */
	uint64_t oldest_lock_ns;
};

static inline bool has_stacks(const struct diagnosis *diagnosis)
{
	return diagnosis->testimony->duration_ns;
}

void diagnose(struct diagnosis *diagnosis, const struct snapshot *snapshot,
	      const struct testimony *testimony, const struct cgroup *cgroup);
void diagnosis_free(struct diagnosis *diagnosis);

/* The cgroup whose own threads lose most time; the root if none loses any. */
const struct cgroup *worst_cgroup(const struct snapshot *snapshot,
				  const struct testimony *testimony);

/* Has it been in that state for long enough to tell? */
bool has_lasted(const struct diagnosis *diagnosis, enum waiting_state state);
/* The lower of memory.high and memory.max, or 0 for none. */
uint64_t memory_limit(const struct cgroup *cgroup);

#endif
