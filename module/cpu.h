/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CPU_H
#define _LOCKSTAT_CPU_H

#include <linux/math64.h>
#include <linux/percpu.h>

#define LOCKSTAT_NR_GRIDS 6

/**
 * struct lockstat_runs - Who has held one CPU. Under its run queue's lock.
 * @from: When the current run began
 * @holder: Whose it is
 * @nr_past: How many runs have been put in the exact ring
 * @past: The rings
 * @next_draw: The earliest of @grids' draws
 * @salt: Makes its draws its own
 * @grids: The next instant at which each grid samples the holder, and how many
 *	runs have been put in its ring
 */
struct lockstat_runs {
	u64 from;
	u32 holder;
	u32 nr_past;
	struct lockstat_past *past;
	u64 next_draw;
	u64 salt;
	struct lockstat_grid {
		u64 next_draw;
		u32 nr;
	} grids[LOCKSTAT_NR_GRIDS];
};

/**
 * struct lockstat_cpu - All that every switch needs of its CPU, in the first line
 * @running: The entry of the task on it, to save a lookup. Only a guess, since
 *	some switches go untraced. Belongs to waits.c.
 * @cache: Takes its samples. Belongs to buffer.c.
 * @dice: Belongs to lockstat_random()
 * @nr_misses: Of blame in @cache. Belongs to buffer.c.
 * @runs: Belongs to runs.c
 * @tally: Belongs to tally.c
 * @paid_until: Belongs to blame.c
 * @rested_at: Likewise
 */
struct lockstat_cpu {
	struct lockstat_thread *running;
	struct lockstat_cache *cache;
	u64 dice;
	u32 nr_misses;
	struct lockstat_runs runs;
	struct lockstat_tally *tally;
	u64 paid_until;
	u64 rested_at;
};

DECLARE_PER_CPU_ALIGNED(struct lockstat_cpu, lockstat_cpu);

/* Knuth's linear congruence, whose top bits are good. Needs interrupts off. */
static __always_inline u32 lockstat_random(void)
{
	const u64 dice = __this_cpu_read(lockstat_cpu.dice) * 6364136223846793005ULL + 1;

	__this_cpu_write(lockstat_cpu.dice, dice);
	return dice >> 32;
}

static __always_inline u64 lockstat_random_below(u64 limit)
{
	return mul_u64_u32_shr(limit, lockstat_random(), 32);
}

#endif /* _LOCKSTAT_CPU_H */
