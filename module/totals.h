/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_TOTALS_H
#define _LOCKSTAT_TOTALS_H

#include <linux/atomic.h>
#include <linux/spinlock.h>

#include "seats.h"
#include "uapi/lockstat.h"

struct lockstat_hist {
	atomic64_t sum_ns;
	atomic64_t buckets[LOCKSTAT_NR_BUCKETS];
};

/* Why the thread ahead of a lock's waiter could not run. */
enum lockstat_convoy_cause {
	LOCKSTAT_CONVOY_THROTTLED,
	LOCKSTAT_CONVOY_PREEMPTED,
	LOCKSTAT_NR_CONVOY_CAUSES,
};

/* A row's counters are numbered: each metric's buckets, and then the causes of convoys. */
#define LOCKSTAT_FIRST_CONVOY_COUNTER (LOCKSTAT_NR_METRICS * LOCKSTAT_NR_BUCKETS)
#define LOCKSTAT_NR_COUNTERS (LOCKSTAT_FIRST_CONVOY_COUNTER + LOCKSTAT_NR_CONVOY_CAUSES)

enum lockstat_waiting {
	LOCKSTAT_WAITING_RUNNABLE,
	LOCKSTAT_WAITING_LOCK,
	LOCKSTAT_WAITING_STOPPED,
	LOCKSTAT_WAITING_FROZEN,
	LOCKSTAT_WAITING_BLOCKED,
	LOCKSTAT_NR_WAITING,
};

/* The threads that ongoing.c found in its @walk, and the waits that were under way. */
struct lockstat_thread_counts {
	u64 walk;
	u64 realtime_ns;
	u64 oldest_ns[LOCKSTAT_NR_WAITING];
	u32 threads[LOCKSTAT_NR_WAITING];
	u32 nr_threads;
};

/**
 * struct lockstat_totals - All that has left the per-CPU buffers for one row
 * @hists: One for each metric. Allocated apart, so that neither part is
 *	rounded up by much.
 * @convoy_ns: Lock wait time that was spent behind a thread that could not run
 * @lock: Guards @blame; nests inside run-queue locks
 * @blame: Wakeup and preempt time, by culprit
 * @counts: Belongs to ongoing.c
 * @heir: The totals that these are to be added to. Belongs to cgroups.c.
 * @link: Among those that have an heir. Likewise.
 */
struct lockstat_totals {
	struct lockstat_hist *hists;
	atomic64_t convoy_ns[LOCKSTAT_NR_CONVOY_CAUSES];
	raw_spinlock_t lock;
	struct lockstat_blame blame;
	struct lockstat_thread_counts counts;
	struct lockstat_totals *heir;
	struct list_head link;
};

struct lockstat_totals *lockstat_totals_alloc(void);
void lockstat_totals_free(struct lockstat_totals *totals);
size_t lockstat_totals_bytes(void);

void lockstat_totals_add(struct lockstat_totals *totals, u32 counter, u64 count, u64 ns);
void lockstat_totals_blame(struct lockstat_totals *totals, u64 culprit,
			   struct lockstat_debt debt);
void lockstat_totals_fold(struct lockstat_totals *into,
			  const struct lockstat_totals *from);
void lockstat_totals_read_blame(struct lockstat_totals *totals,
				struct lockstat_blame *copy);

#endif /* _LOCKSTAT_TOTALS_H */
