/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_BUFFER_H
#define _LOCKSTAT_BUFFER_H

#include "cpu.h"
#include "slots.h"

#define LOCKSTAT_CACHED_COUNTERS 4096
#define LOCKSTAT_BLAME_BITS 11
#define LOCKSTAT_CACHED_BLAMES (1 << LOCKSTAT_BLAME_BITS)
/* That size over the golden ratio, to spread the victims evenly. */
#define LOCKSTAT_VICTIM_STRIDE 1265

/* Samples for one counter of one slot. */
struct lockstat_cached_counter {
	u32 number;
	u32 count;
	u64 ns;
};

/* Narrow, to leave room for more pairs. What does not fit is spilt. */
struct lockstat_cached_blame {
	u32 victim;
	u32 culprit;
	u32 ns;
	u32 squares;
};

struct lockstat_cache {
	struct lockstat_cached_counter counters[LOCKSTAT_CACHED_COUNTERS];
	struct lockstat_cached_blame blame[LOCKSTAT_CACHED_BLAMES];
};

int lockstat_buffer_init(void);
void lockstat_buffer_exit(void);
size_t lockstat_buffer_bytes(void);
void lockstat_buffer_flush(void);

void lockstat_spill_counter(struct lockstat_cached_counter *counter);
void lockstat_blame_missed(struct lockstat_cached_blame *place, u32 victim,
			   u32 culprit, u64 ns, u64 squares);

/* Keep interrupts off from here until the last use of the cache. */
static __always_inline struct lockstat_cache *lockstat_cache(void)
{
	return __this_cpu_read(lockstat_cpu.cache);
}

/* For a duration that is booked more than once. */
struct lockstat_sample {
	u64 ns;
	u32 bucket;
};

static __always_inline struct lockstat_sample lockstat_sample(u64 ns)
{
	return (struct lockstat_sample){ ns, lockstat_bucket(ns) };
}

/* @number is the slot's first counter plus the number within its row. */
static __always_inline void lockstat_book_counter(struct lockstat_cache *cache, u32 number, u64 ns)
{
	struct lockstat_cached_counter *counter =
		&cache->counters[number % LOCKSTAT_CACHED_COUNTERS];

	if (unlikely(counter->number != number)) {
		lockstat_spill_counter(counter);
		counter->number = number;
	}
	counter->ns += ns;
	counter->count++;
	/* Nobody need ever read, so the count must not be left to wrap. */
	if (unlikely((s32)counter->count < 0))
		lockstat_spill_counter(counter);
}

static __always_inline void
lockstat_book_sample(struct lockstat_cache *cache,
		     const struct lockstat_slot *slot,
		     enum lockstat_metric metric, struct lockstat_sample sample)
{
	const u32 first_bucket = slot->first_counter + metric * LOCKSTAT_NR_BUCKETS;

	lockstat_book_counter(cache, first_bucket + sample.bucket, sample.ns);
}

static __always_inline void lockstat_book(struct lockstat_cache *cache,
					  const struct lockstat_slot *slot,
					  enum lockstat_metric metric, u64 ns)
{
	lockstat_book_sample(cache, slot, metric, lockstat_sample(ns));
}

/*
 * Consecutive culprits get consecutive places. Those that are no cgroup,
 * such as idle, differ only in generation, which moves them 256 places apart.
 * Working in the top bits saves the common path a mask.
 */
static __always_inline u32 lockstat_blame_place(u32 victim, u32 culprit)
{
	const u32 one = BIT(32 - LOCKSTAT_BLAME_BITS);

	return (victim * (LOCKSTAT_VICTIM_STRIDE * one) +
		culprit * (one + 256 * one / LOCKSTAT_HANDLE_GENERATION)) / one;
}

/* @victim and @culprit are handles. @squares is 0 for exact time. */
static __always_inline void lockstat_book_blame(struct lockstat_cache *cache,
						u32 victim, u32 culprit, u64 ns,
						u64 squares)
{
	struct lockstat_cached_blame *blame =
		&cache->blame[lockstat_blame_place(victim, culprit)];
	const u64 sum = blame->ns + ns;

	if (likely(blame->victim == victim && blame->culprit == culprit &&
		   sum <= S32_MAX && (!squares || blame->squares + squares <= S32_MAX))) {
		blame->ns = sum;
		blame->squares += squares;
	} else {
		lockstat_blame_missed(blame, victim, culprit, ns, squares);
	}
}

#endif /* _LOCKSTAT_BUFFER_H */
