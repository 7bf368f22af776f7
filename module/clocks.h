/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CLOCKS_H
#define _LOCKSTAT_CLOCKS_H

#include <linux/rculist.h>
#include <linux/seqlock.h>

#include "chores.h"
#include "slots.h"

/* As many as keep a clock within 512 bytes. */
#define LOCKSTAT_EPISODES 24
#define LOCKSTAT_LIMITS_FILTER_BITS 14

struct lockstat_span {
	u64 from;
	u64 to;
};

static inline u64 lockstat_span_ns(struct lockstat_span span)
{
	return span.to - span.from;
}

/**
 * struct lockstat_clock - How one limit has held its group on one CPU
 * @id: The id of the group's cgroup
 * @by_id: In its CPU's table
 * @css: A reference to the group. One that goes offline while it is throttled
 *	is never unthrottled, and its cgroup may get another.
 * @created_at: The clock read zero until then
 * @alone: For how long it held the group while no limit above it did, in the
 *	episodes that have ended
 * @above: The reading of the limits above it, when it last started or stopped
 * @episodes: The latest first. The first has no end while the clock runs.
 * @nr_episodes: How many there have been; saturates above those kept
 * @rcu: For freeing
 *
 * The fields from @alone to @nr_episodes belong to throttle.c.
 */
struct lockstat_clock {
	u64 id;
	struct hlist_node by_id;
	struct cgroup_subsys_state *css;
	u64 created_at;
	u64 alone;
	u64 above;
	struct lockstat_span episodes[LOCKSTAT_EPISODES];
	unsigned int nr_episodes;
	struct rcu_head rcu;
};

/**
 * struct lockstat_clocks - One CPU's clocks
 * @seq: Written under the run queue's lock, for wakers on other CPUs to read
 * @lock: Guards @nr and changes to @chains, with interrupts off. It is hidden
 *	from lockdep, which takes a breakpoint's handler for an NMI. Nothing nests
 *	inside it, and its holder never reaches the breakpoint
 * @nr: How many there are
 * @stale: One of them is known to be an offline group's
 * @spares: For limits that have yet to throttle here
 * @blank: Taken from @spares but not yet used; under the run queue's lock
 * @chains: By id
 */
struct lockstat_clocks {
	seqcount_t seq;
	arch_spinlock_t lock;
	unsigned int nr;
	bool stale;
	struct lockstat_reserve spares;
	struct lockstat_clock *blank;
	struct hlist_head chains[];
};

DECLARE_PER_CPU(struct lockstat_clocks *, lockstat_clocks);
extern unsigned int lockstat_clock_bits;

/* Counts the clocks of all CPUs by a hash of their ids. */
extern atomic_t lockstat_limits_filter[1 << LOCKSTAT_LIMITS_FILTER_BITS];
/* Takes a long stride after each change in the filter. */
extern atomic_t lockstat_limits_epoch;

int lockstat_clocks_init(void);
void lockstat_clocks_exit(void);
size_t lockstat_clocks_bytes(void);

/* Needs the CPU's run queue locked. */
struct lockstat_clock *lockstat_clock_get(struct lockstat_clocks *clocks,
					  struct cgroup_subsys_state *css,
					  u64 now);

static inline atomic_t *lockstat_limits_filter_of(u64 id)
{
	return &lockstat_limits_filter[lockstat_id_hash(id, LOCKSTAT_LIMITS_FILTER_BITS)];
}

static inline struct hlist_head *lockstat_clock_chain(struct lockstat_clocks *clocks, u64 id)
{
	return &clocks->chains[lockstat_id_hash(id, lockstat_clock_bits)];
}

/* Returns the newest clock with that id, which may be an offline group's. Needs RCU. */
static __always_inline struct lockstat_clock *
lockstat_clock_find(struct lockstat_clocks *clocks, u64 id)
{
	struct lockstat_clock *clock;

	hlist_for_each_entry_rcu(clock, lockstat_clock_chain(clocks, id), by_id)
		if (clock->id == id)
			return clock;
	return NULL;
}

#endif /* _LOCKSTAT_CLOCKS_H */
