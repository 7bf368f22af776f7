/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_NOW_H
#define _LOCKSTAT_NOW_H

#include <linux/cache.h>
#include <linux/timekeeping.h>

#include "compat.h"

#define LOCKSTAT_RATE_SHIFT 32

/**
 * struct lockstat_timebase - The timekeeper's line from the counter to the time
 * @version: New at each update. 0 during one, and while the counter is no use.
 * @cycles: The counter at the update
 * @ns: CLOCK_MONOTONIC then
 * @rate: Nanoseconds in a cycle, in fixed point. 0 during a suspend.
 * @reach: How many cycles can be multiplied by @rate without overflow
 */
struct lockstat_timebase {
	u64 version;
	u64 cycles;
	u64 ns;
	u64 rate;
	u64 reach;
} ____cacheline_aligned;

extern struct lockstat_timebase lockstat_timebase;
/* When counting began, on CLOCK_MONOTONIC; 0 until every probe is attached. */
extern u64 lockstat_started_at;

int lockstat_now_init(void);
void lockstat_now_exit(void);

/* Returns false if the time cannot be had without a call. */
static __always_inline bool lockstat_try_now(u64 *ns)
{
	const struct lockstat_timebase *base = &lockstat_timebase;
	/* Pairs with the release that ends an update. */
	const u64 version = smp_load_acquire(&base->version);
	u64 cycles;

	if (unlikely(!version))
		return false;

	/* An update may race with these reads; the version then tells. */
	cycles = lockstat_read_counter() - data_race(base->cycles);
	/* A counter that is behind the update's is out of reach too. */
	if (unlikely(cycles > data_race(base->reach)))
		return false;
	/* Within reach, the product cannot overflow. */
	*ns = data_race(base->ns + (cycles * base->rate >> LOCKSTAT_RATE_SHIFT));

	/* Pairs with the barrier that begins an update. */
	smp_rmb();
	/* The barrier forces this read, and a marked one costs an instruction. */
	return likely(data_race(base->version) == version);
}

/* CLOCK_MONOTONIC, in any context. It never waits for an update to finish. */
static __always_inline u64 lockstat_now(void)
{
	u64 ns;

	return lockstat_try_now(&ns) ? ns : ktime_get_mono_fast_ns();
}

#endif /* _LOCKSTAT_NOW_H */
