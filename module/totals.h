/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_TOTALS_H
#define _LOCKSTAT_TOTALS_H

#include <linux/atomic.h>
#include <linux/spinlock.h>

#include "uapi/lockstat.h"

#define LOCKSTAT_SEAT_SETS 7
#define LOCKSTAT_SEAT_WAYS 8
#define LOCKSTAT_NR_SEATS (LOCKSTAT_SEAT_SETS * LOCKSTAT_SEAT_WAYS)

struct lockstat_hist {
	atomic64_t sum_ns;
	atomic64_t buckets[LOCKSTAT_NR_BUCKETS];
};

/*
 * Culprits that need no seat. Any higher number is a row's serial. The causes
 * of convoys are kept the same way, but are no part of blame.
 */
enum lockstat_culprit {
	LOCKSTAT_CULPRIT_UNKNOWN,
	LOCKSTAT_CULPRIT_SELF,
	LOCKSTAT_CULPRIT_IDLE,
	LOCKSTAT_CULPRIT_EXPIRED,
	LOCKSTAT_CULPRIT_OTHERS,
	LOCKSTAT_CULPRIT_BUDGET,
	LOCKSTAT_CULPRIT_CONVOY_THROTTLED,
	LOCKSTAT_CULPRIT_CONVOY_PREEMPTED,
	LOCKSTAT_NR_UNSEATED,
};

/**
 * struct lockstat_debt - Time that is blamed on someone
 * @ns: How much
 * @squares: Bounds its variance, in the unit of LOCKSTAT_SQUARES_SHIFT
 */
struct lockstat_debt {
	u64 ns;
	u64 squares;
};

static inline void lockstat_debt_add(struct lockstat_debt *sum, struct lockstat_debt debt)
{
	sum->ns += debt.ns;
	sum->squares += debt.squares;
}

/**
 * struct lockstat_seat - The blame of one named culprit
 * @culprit: The serial of the culprit's row
 * @debt: Time blamed on it since it took the seat
 * @number: Tells this tenancy from every other in the same totals
 * @lease: Until when the culprit keeps the seat against a newcomer
 */
struct lockstat_seat {
	u64 culprit;
	struct lockstat_debt debt;
	u64 number;
	s64 lease;
};

struct lockstat_blame {
	struct lockstat_debt unseated[LOCKSTAT_NR_UNSEATED];
	struct lockstat_seat seats[LOCKSTAT_NR_SEATS];
};

enum lockstat_waiting {
	LOCKSTAT_WAITING_RUNNABLE,
	LOCKSTAT_WAITING_LOCK,
	LOCKSTAT_WAITING_STOPPED,
	LOCKSTAT_WAITING_FROZEN,
	LOCKSTAT_WAITING_BLOCKED,
	LOCKSTAT_NR_WAITING,
};

/* The threads that census @number found, and the waits that were under way. */
struct lockstat_census {
	u64 number;
	u64 realtime_ns;
	u64 oldest_ns[LOCKSTAT_NR_WAITING];
	u32 threads[LOCKSTAT_NR_WAITING];
	u32 nr_threads;
};

/**
 * struct lockstat_totals - All that has left the per-CPU buffers for one row
 * @hists: One for each metric. Allocated apart, so that neither part is
 *	rounded up by much.
 * @lock: Guards @blame and @nr_tenancies; nests inside run-queue locks
 * @nr_tenancies: The last seat number given out
 * @blame: Wakeup and preempt time, by culprit
 * @census: Belongs to census.c
 * @heir: The totals that these are to be added to. Belongs to cgroups.c.
 * @link: Among those that have an heir. Likewise.
 */
struct lockstat_totals {
	struct lockstat_hist *hists;
	raw_spinlock_t lock;
	u64 nr_tenancies;
	struct lockstat_blame blame;
	struct lockstat_census census;
	struct lockstat_totals *heir;
	struct list_head link;
};

struct lockstat_totals *lockstat_totals_alloc(void);
void lockstat_totals_free(struct lockstat_totals *totals);
size_t lockstat_totals_bytes(void);

void lockstat_totals_add(struct lockstat_totals *totals,
			 enum lockstat_metric metric, u32 bucket, u64 count,
			 u64 ns);
void lockstat_totals_blame(struct lockstat_totals *totals, u64 culprit,
			   struct lockstat_debt debt);
void lockstat_totals_fold(struct lockstat_totals *into,
			  const struct lockstat_totals *from);
void lockstat_totals_read_blame(struct lockstat_totals *totals,
				struct lockstat_blame *copy);

#endif /* _LOCKSTAT_TOTALS_H */
