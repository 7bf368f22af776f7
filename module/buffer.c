// SPDX-License-Identifier: GPL-2.0
/*
 * Per-CPU buffers whose size does not depend on the number of cgroups.
 *
 * Each CPU adds its samples to a direct-mapped cache of counters, with plain
 * stores. A collision spills one of the two into its row's totals. To read,
 * we point every CPU at its other cache, wait for a grace period, and spill the
 * caches that are now idle. Nothing is lost and no CPU is interrupted.
 */
#include "buffer.h"

#include <linux/vmalloc.h>

/* Odd, so as not to keep step with a pair of threads. */
#define MISSES_PER_EVICTION 17

static DEFINE_PER_CPU(struct lockstat_cache *, idle_cache);

void lockstat_spill_counter(struct lockstat_cached_counter *counter)
{
	const struct lockstat_slot *slot;

	BUILD_BUG_ON(LOCKSTAT_NR_COUNTERS > LOCKSTAT_COUNTER_STRIDE);

	if (!counter->count)
		return;

	slot = &lockstat_slots[counter->number / LOCKSTAT_COUNTER_STRIDE];
	lockstat_totals_add(rcu_dereference_sched(slot->totals),
			    counter->number % LOCKSTAT_COUNTER_STRIDE, counter->count, counter->ns);
	counter->count = 0;
	counter->ns = 0;
}

/* Needs interrupts off. */
static __always_inline void spill_blame(u32 victim, u32 handle, struct lockstat_debt debt)
{
	const struct lockstat_slot *slot = lockstat_slot_of_handle(victim);
	u64 culprit = lockstat_handle_culprit(handle);

	/* The cgroups that share the overflow row are not one another. */
	if (slot != lockstat_slots &&
	    (handle == victim || (culprit && culprit == READ_ONCE(slot->serial))))
		culprit = LOCKSTAT_CULPRIT_SELF;

	lockstat_totals_blame(rcu_dereference_sched(slot->totals), culprit, debt);
}

/*
 * A crowded host has more pairs than places, and were each newcomer to take the
 * place, none would stay long enough to be hit. So mostly the newcomer spills.
 */
void lockstat_blame_missed(struct lockstat_cached_blame *place, u32 victim,
			   u32 culprit, u64 ns, u64 squares)
{
	const struct lockstat_cached_blame old = *place;
	struct lockstat_debt debt = { ns, squares };

	if ((ns | squares) <= S32_MAX &&
	    (!old.ns || (old.victim == victim && old.culprit == culprit) ||
	     __this_cpu_inc_return(lockstat_cpu.nr_misses) % MISSES_PER_EVICTION == 0)) {
		*place = (struct lockstat_cached_blame){ victim, culprit, ns, squares };
		victim = old.victim;
		culprit = old.culprit;
		debt = (struct lockstat_debt){ old.ns, old.squares };
	}
	if (debt.ns)
		spill_blame(victim, culprit, debt);
}

static void drain(struct lockstat_cache *cache)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cache->counters); i++) {
		if (!cache->counters[i].count)
			continue;
		rcu_read_lock_sched();
		lockstat_spill_counter(&cache->counters[i]);
		rcu_read_unlock_sched();
	}
	for (i = 0; i < ARRAY_SIZE(cache->blame); i++) {
		struct lockstat_cached_blame *blame = &cache->blame[i];

		if (!blame->ns)
			continue;
		local_irq_disable();
		spill_blame(blame->victim, blame->culprit,
			    (struct lockstat_debt){ blame->ns, blame->squares });
		local_irq_enable();
		blame->ns = 0;
		blame->squares = 0;
	}
}

/*
 * Moves all that was booked before the call into the totals, and waits for a
 * grace period on the way. The caller serialises flushes.
 */
void lockstat_buffer_flush(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct lockstat_cache **idle = per_cpu_ptr(&idle_cache, cpu);

		/* Fully ordered, so the CPU sees its new cache drained. */
		*idle = xchg(per_cpu_ptr(&lockstat_cpu.cache, cpu), *idle);
	}

	synchronize_rcu();

	for_each_possible_cpu(cpu) {
		drain(per_cpu(idle_cache, cpu));
		cond_resched();
	}
}

size_t lockstat_buffer_bytes(void)
{
	return num_possible_cpus() * 2 * sizeof(struct lockstat_cache);
}

static bool alloc_cache(struct lockstat_cache **cache, unsigned int cpu)
{
	*cache = vzalloc_node(sizeof(**cache), cpu_to_node(cpu));
	return *cache;
}

int lockstat_buffer_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (!alloc_cache(per_cpu_ptr(&lockstat_cpu.cache, cpu), cpu) ||
		    !alloc_cache(per_cpu_ptr(&idle_cache, cpu), cpu)) {
			lockstat_buffer_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void lockstat_buffer_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		vfree(per_cpu(lockstat_cpu.cache, cpu));
		vfree(per_cpu(idle_cache, cpu));
	}
}
