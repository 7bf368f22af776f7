// SPDX-License-Identifier: GPL-2.0
/*
 * A row's counters. They only grow, and any CPU may add to them at any time.
 *
 * A cgroup can have more neighbours than it has seats to name them in. Blame
 * extends a culprit's lease on its seat; blame that finds no seat shortens the
 * weakest lease instead, and takes that seat once the lease runs out. Until then
 * it counts among the others. So the removed and the quiet soon give way, and
 * among the busy the heaviest stay.
 */
#include "totals.h"

#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#define LEASE_PER_NS 64
#define LEASE_MAX (60 * (s64)NSEC_PER_SEC)

#define HISTS_SIZE (LOCKSTAT_NR_METRICS * sizeof(struct lockstat_hist))
/* kmalloc() rounds up to a power of two, and vmalloc() only to a page. */
#define HISTS_FIT_KMALLOC (roundup_pow_of_two(HISTS_SIZE) <= PAGE_ALIGN(HISTS_SIZE))

static atomic_t nr_allocated;

struct lockstat_totals *lockstat_totals_alloc(void)
{
	struct lockstat_totals *totals = kzalloc(sizeof(*totals), GFP_KERNEL);

	/* A byte more would double what the allocator hands out. */
	BUILD_BUG_ON(sizeof(*totals) > 4 * 1024);

	if (!totals)
		return NULL;

	totals->hists = HISTS_FIT_KMALLOC ? kvzalloc(HISTS_SIZE, GFP_KERNEL) :
					    vzalloc(HISTS_SIZE);
	if (!totals->hists) {
		kfree(totals);
		return NULL;
	}
	raw_spin_lock_init(&totals->lock);
	atomic_inc(&nr_allocated);
	return totals;
}

void lockstat_totals_free(struct lockstat_totals *totals)
{
	if (!totals)
		return;

	atomic_dec(&nr_allocated);
	kvfree(totals->hists);
	kfree(totals);
}

size_t lockstat_totals_bytes(void)
{
	return atomic_read(&nr_allocated) *
	       (roundup_pow_of_two(sizeof(struct lockstat_totals)) +
		min_t(size_t, roundup_pow_of_two(HISTS_SIZE), PAGE_ALIGN(HISTS_SIZE)));
}

void lockstat_totals_add(struct lockstat_totals *totals,
			 enum lockstat_metric metric, u32 bucket, u64 count,
			 u64 ns)
{
	struct lockstat_hist *hist = &totals->hists[metric];

	atomic64_add(ns, &hist->sum_ns);
	atomic64_add(count, &hist->buckets[bucket]);
}

static s64 lease_clock(void)
{
	return (get_jiffies_64() - INITIAL_JIFFIES) * TICK_NSEC;
}

static s64 lease_earned(u64 ns)
{
	return min_t(u64, ns, LEASE_MAX / LEASE_PER_NS) * LEASE_PER_NS;
}

static __always_inline void contest_seat(struct lockstat_totals *totals,
					 struct lockstat_seat *set, u64 culprit,
					 struct lockstat_debt debt)
{
	struct lockstat_blame *blame = &totals->blame;
	struct lockstat_seat *weakest = set;
	const s64 now = lease_clock();
	unsigned int way;

#pragma GCC unroll 8
	for (way = 1; way < LOCKSTAT_SEAT_WAYS; way++)
		if (set[way].lease < weakest->lease)
			weakest = &set[way];

	weakest->lease -= lease_earned(debt.ns);
	if (weakest->lease > now) {
		lockstat_debt_add(&blame->unseated[LOCKSTAT_CULPRIT_OTHERS], debt);
		return;
	}

	lockstat_debt_add(&blame->unseated[LOCKSTAT_CULPRIT_EXPIRED], weakest->debt);
	*weakest = (struct lockstat_seat){
		.culprit = culprit,
		.debt = debt,
		.number = ++totals->nr_tenancies,
		.lease = now + lease_earned(debt.ns),
	};
}

static __always_inline void keep_seat(struct lockstat_seat *seat, struct lockstat_debt debt)
{
	const s64 now = lease_clock();

	lockstat_debt_add(&seat->debt, debt);
	seat->lease = min(max(seat->lease, now) + lease_earned(debt.ns),
			  now + LEASE_MAX);
}

static __always_inline void blame_by_name(struct lockstat_totals *totals,
					  u64 culprit, struct lockstat_debt debt)
{
	const u32 nr_set = reciprocal_scale(__hash_32(culprit), LOCKSTAT_SEAT_SETS);
	struct lockstat_seat *set = &totals->blame.seats[nr_set * LOCKSTAT_SEAT_WAYS];
	unsigned int way;

#pragma GCC unroll 8
	for (way = 0; way < LOCKSTAT_SEAT_WAYS; way++)
		if (set[way].culprit == culprit)
			break;

	if (way < LOCKSTAT_SEAT_WAYS)
		keep_seat(&set[way], debt);
	else
		contest_seat(totals, set, culprit, debt);
}

/* @culprit is an enum lockstat_culprit or a row's serial. Needs interrupts off. */
void lockstat_totals_blame(struct lockstat_totals *totals, u64 culprit,
			   struct lockstat_debt debt)
{
	lockdep_assert_irqs_disabled();

	raw_spin_lock(&totals->lock);
	if (culprit < LOCKSTAT_NR_UNSEATED)
		lockstat_debt_add(&totals->blame.unseated[culprit], debt);
	else
		blame_by_name(totals, culprit, debt);
	raw_spin_unlock(&totals->lock);
}

static void fold_hist(struct lockstat_hist *into,
		      const struct lockstat_hist *from)
{
	u32 bucket;

	atomic64_add(atomic64_read(&from->sum_ns), &into->sum_ns);
	for (bucket = 0; bucket < LOCKSTAT_NR_BUCKETS; bucket++) {
		const s64 count = atomic64_read(&from->buckets[bucket]);

		if (count)
			atomic64_add(count, &into->buckets[bucket]);
	}
}

/* Nothing may be adding to @from any more. Its named culprits expire. */
void lockstat_totals_fold(struct lockstat_totals *into,
			  const struct lockstat_totals *from)
{
	struct lockstat_debt named = {};
	unsigned int i;

	for (i = 0; i < LOCKSTAT_NR_METRICS; i++)
		fold_hist(&into->hists[i], &from->hists[i]);

	for (i = 0; i < LOCKSTAT_NR_SEATS; i++)
		lockstat_debt_add(&named, from->blame.seats[i].debt);

	raw_spin_lock_irq(&into->lock);
	for (i = 0; i < LOCKSTAT_NR_UNSEATED; i++)
		lockstat_debt_add(&into->blame.unseated[i], from->blame.unseated[i]);
	lockstat_debt_add(&into->blame.unseated[LOCKSTAT_CULPRIT_EXPIRED], named);
	raw_spin_unlock_irq(&into->lock);
}

/* A copy, so that an eviction cannot show the same time twice. */
void lockstat_totals_read_blame(struct lockstat_totals *totals,
				struct lockstat_blame *copy)
{
	raw_spin_lock_irq(&totals->lock);
	*copy = totals->blame;
	raw_spin_unlock_irq(&totals->lock);
}
