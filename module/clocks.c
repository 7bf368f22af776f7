// SPDX-License-Identifier: GPL-2.0
/*
 * Where the throttle clocks are kept. A limit gets a clock on a CPU when it
 * first throttles there, and keeps it for as long as its group exists.
 *
 * Only a cgroup that is due a row is due clocks. So the subtree that has too
 * many cgroups loses the timing of its own limits, and never another's.
 */
#include "clocks.h"

#include <linux/rculist.h>
#include <linux/slab.h>

#include "rows.h"

#define SWEEP_PERIOD (5 * HZ)

DEFINE_PER_CPU(struct lockstat_clocks *, lockstat_clocks);
atomic_t lockstat_limits_filter[1 << LOCKSTAT_LIMITS_FILTER_BITS] __read_mostly;
atomic_t lockstat_limits_epoch __read_mostly = ATOMIC_INIT(GOLDEN_RATIO_32);

unsigned int lockstat_clock_bits __read_mostly;

/* Makes this the only one to remove clocks, and to fill the reserves. */
static DEFINE_MUTEX(upkeep_lock);
static struct lockstat_chore upkeep_chore;
static void sweep_workfn(struct work_struct *work);
static DECLARE_DELAYED_WORK(sweep_work, sweep_workfn);

static void next_epoch(void)
{
	/* Pairs with stamp_of(). */
	atomic_add_return_release(GOLDEN_RATIO_32, &lockstat_limits_epoch);
}

/* The cpu controller may be on a version 1 hierarchy, which has no rows. */
static bool is_due_a_clock(struct cgroup_subsys_state *css)
{
	return lockstat_css_is_online(css) &&
	       (css->cgroup->root != &cgrp_dfl_root || lockstat_slot_is_due(css->cgroup));
}

/* Finds or makes the clock of @css. NULL if it is to have none, or none is spare. */
struct lockstat_clock *lockstat_clock_get(struct lockstat_clocks *clocks,
					  struct cgroup_subsys_state *css,
					  u64 now)
{
	const u64 id = cgroup_id(css->cgroup);
	struct lockstat_clock *clock = lockstat_clock_find(clocks, id);

	if (likely(clock && clock->css == css))
		return clock;
	/* A user could pile up the clocks of one cgroup's former groups. */
	if (clock)
		WRITE_ONCE(clocks->stale, true);
	if (READ_ONCE(clocks->nr) >= lockstat_nr_slots || !is_due_a_clock(css))
		return NULL;

	/* The reference comes last: dropping one here could wake a worker. */
	if (!clocks->blank)
		clocks->blank = lockstat_reserve_take(&clocks->spares);
	if (!clocks->blank || !css_tryget(css))
		return NULL;
	lockstat_chore_ask(&upkeep_chore);

	clock = clocks->blank;
	clocks->blank = NULL;
	clock->id = id;
	clock->css = css;
	clock->created_at = now;

	arch_spin_lock(&clocks->lock);
	hlist_add_head_rcu(&clock->by_id, lockstat_clock_chain(clocks, id));
	WRITE_ONCE(clocks->nr, clocks->nr + 1);
	arch_spin_unlock(&clocks->lock);

	atomic_inc(lockstat_limits_filter_of(id));
	next_epoch();
	return clock;
}

static void remove_clock(struct lockstat_clocks *clocks,
			 struct lockstat_clock *clock)
{
	local_irq_disable();
	arch_spin_lock(&clocks->lock);
	hlist_del_rcu(&clock->by_id);
	WRITE_ONCE(clocks->nr, clocks->nr - 1);
	arch_spin_unlock(&clocks->lock);
	local_irq_enable();

	atomic_dec(lockstat_limits_filter_of(clock->id));
	next_epoch();
	/* A css too is freed only after a grace period. */
	css_put(clock->css);
	kfree_rcu(clock, rcu);
}

static bool is_still_due(const struct lockstat_clock *clock)
{
	bool due;

	rcu_read_lock_sched();
	due = is_due_a_clock(clock->css);
	rcu_read_unlock_sched();
	return due;
}

static struct lockstat_clock *clock_at(struct hlist_node __rcu **link)
{
	return hlist_entry_safe(rcu_dereference_check(*link, lockdep_is_held(&upkeep_lock)),
				struct lockstat_clock, by_id);
}

static void sweep(struct lockstat_clocks *clocks, bool all)
{
	struct lockstat_clock *clock, *next;
	unsigned int i;

	for (i = 0; READ_ONCE(clocks->nr) && i < 1U << lockstat_clock_bits; i++) {
		for (clock = clock_at(&hlist_first_rcu(&clocks->chains[i])); clock; clock = next) {
			next = clock_at(&hlist_next_rcu(&clock->by_id));
			if (all || !is_still_due(clock))
				remove_clock(clocks, clock);
		}
		cond_resched();
	}
}

static void *make_clock(void)
{
	return kzalloc(sizeof(struct lockstat_clock), GFP_KERNEL);
}

/* Sweeps the tables that hold more than @crowd clocks, and fills the reserves. */
static int keep_up(unsigned int crowd)
{
	unsigned int cpu;
	int err = 0;

	mutex_lock(&upkeep_lock);
	for_each_possible_cpu(cpu) {
		struct lockstat_clocks *clocks = per_cpu(lockstat_clocks, cpu);

		err = lockstat_reserve_fill(&clocks->spares, make_clock) ?: err;
		if (READ_ONCE(clocks->nr) > crowd || READ_ONCE(clocks->stale)) {
			WRITE_ONCE(clocks->stale, false);
			sweep(clocks, false);
		}
	}
	mutex_unlock(&upkeep_lock);
	return err;
}

static void upkeep_workfn(struct work_struct *work)
{
	keep_up((lockstat_max_cgroups + lockstat_nr_slots) / 2);
}

static void sweep_workfn(struct work_struct *work)
{
	keep_up(0);
	queue_delayed_work(lockstat_wq, &sweep_work, SWEEP_PERIOD);
}

static size_t table_size(void)
{
	return sizeof(struct lockstat_clocks) + (sizeof(struct hlist_head) << lockstat_clock_bits);
}

size_t lockstat_clocks_bytes(void)
{
	size_t bytes = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		bytes += table_size() + roundup_pow_of_two(sizeof(struct lockstat_clock)) *
			 (LOCKSTAT_RESERVE + READ_ONCE(per_cpu(lockstat_clocks, cpu)->nr));
	return bytes;
}

int lockstat_clocks_init(void)
{
	unsigned int cpu;

	lockstat_clock_bits = ilog2(lockstat_nr_slots / 4);
	lockstat_chore_init(&upkeep_chore, upkeep_workfn);

	for_each_possible_cpu(cpu) {
		struct lockstat_clocks *clocks =
			kvzalloc_node(table_size(), GFP_KERNEL, cpu_to_node(cpu));

		if (!clocks)
			goto fail;
		seqcount_init(&clocks->seq);
		clocks->lock = (arch_spinlock_t)__ARCH_SPIN_LOCK_UNLOCKED;
		per_cpu(lockstat_clocks, cpu) = clocks;
	}
	if (keep_up(0))
		goto fail;

	queue_delayed_work(lockstat_wq, &sweep_work, SWEEP_PERIOD);
	return 0;
fail:
	lockstat_clocks_exit();
	return -ENOMEM;
}

void lockstat_clocks_exit(void)
{
	struct lockstat_clock *spare;
	unsigned int cpu;

	lockstat_chore_cancel(&upkeep_chore);
	cancel_delayed_work_sync(&sweep_work);

	mutex_lock(&upkeep_lock);
	for_each_possible_cpu(cpu) {
		struct lockstat_clocks *clocks = per_cpu(lockstat_clocks, cpu);

		if (!clocks)
			break;
		sweep(clocks, true);
		while ((spare = lockstat_reserve_take(&clocks->spares)))
			kfree(spare);
		kfree(clocks->blank);
		kvfree(clocks);
	}
	mutex_unlock(&upkeep_lock);
}
