// SPDX-License-Identifier: GPL-2.0
/* A row's counters. They only grow, and any CPU may add to them at any time. */
#include "totals.h"

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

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

void lockstat_totals_add(struct lockstat_totals *totals, u32 counter, u64 count, u64 ns)
{
	if (likely(counter < LOCKSTAT_FIRST_CONVOY_COUNTER)) {
		struct lockstat_hist *hist = &totals->hists[counter / LOCKSTAT_NR_BUCKETS];

		atomic64_add(ns, &hist->sum_ns);
		atomic64_add(count, &hist->buckets[counter % LOCKSTAT_NR_BUCKETS]);
	} else {
		atomic64_add(ns, &totals->convoy_ns[counter - LOCKSTAT_FIRST_CONVOY_COUNTER]);
	}
}

/* @culprit is an enum lockstat_culprit or a row's serial. Needs interrupts off. */
void lockstat_totals_blame(struct lockstat_totals *totals, u64 culprit,
			   struct lockstat_debt debt)
{
	lockdep_assert_irqs_disabled();

	raw_spin_lock(&totals->lock);
	lockstat_seats_add(&totals->blame, culprit, debt);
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

/* Nothing may be adding to @from any more. */
void lockstat_totals_fold(struct lockstat_totals *into,
			  const struct lockstat_totals *from)
{
	unsigned int i;

	for (i = 0; i < LOCKSTAT_NR_METRICS; i++)
		fold_hist(&into->hists[i], &from->hists[i]);
	for (i = 0; i < LOCKSTAT_NR_CONVOY_CAUSES; i++)
		atomic64_add(atomic64_read(&from->convoy_ns[i]), &into->convoy_ns[i]);

	raw_spin_lock_irq(&into->lock);
	lockstat_seats_fold(&into->blame, &from->blame);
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
