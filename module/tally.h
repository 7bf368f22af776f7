/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_TALLY_H
#define _LOCKSTAT_TALLY_H

#include "cpu.h"

#define LOCKSTAT_PLACE_BITS 6
#define LOCKSTAT_PLACES (1 << LOCKSTAT_PLACE_BITS)
#define LOCKSTAT_LOTS 16
#define LOCKSTAT_THRONGS 128

/* A grain counts in 1,024 ns. */
#define LOCKSTAT_GRAIN_SHIFT 10
/* The grain of a part that is all one sample, whatever its size. */
#define LOCKSTAT_GUESS U32_MAX

/**
 * struct lockstat_part - One culprit's part of a wait
 * @ns: How much
 * @culprit: A handle
 * @grain: The most that one sample in it stands for; 0 if it is exact
 */
struct lockstat_part {
	u64 ns;
	u32 culprit;
	u32 grain;
};

/**
 * struct lockstat_tally - One CPU's room for dividing up one wait at a time
 * @ns: What the parts are to add up to
 * @taken: A bit for each of @places that is in use
 * @salt: For the hash of @places
 * @grain: Of what is being added
 * @nr_sharers: How many of the victim's waits use each sample of a grid
 * @nr_parts: How many @parts there are
 * @pool: The small parts that have yet to fill a lot
 * @places: Sums, in pairs, by a hash of the culprit
 * @parts: The result; until lockstat_tally_end(), only its full lots
 * @throngs: By victim: when its last wait ended, in grains, and how many of its
 *	waits then overlapped, in sixteenths. They outlast the wait.
 */
struct lockstat_tally {
	u64 ns;
	u64 taken;
	u32 salt;
	u32 grain;
	u32 nr_sharers;
	unsigned int nr_parts;
	struct lockstat_part pool;
	struct lockstat_part places[LOCKSTAT_PLACES];
	struct lockstat_part parts[LOCKSTAT_PLACES + LOCKSTAT_LOTS + 1];
	struct lockstat_throng {
		u32 ended_at;
		u32 size;
	} throngs[LOCKSTAT_THRONGS];
};

int lockstat_tally_init(void);
void lockstat_tally_exit(void);
size_t lockstat_tally_bytes(void);

/* Keep interrupts off from the beginning until the last use of the parts. */
struct lockstat_tally *lockstat_tally_begin(u64 ns);
void lockstat_tally_count_sharers(struct lockstat_tally *tally, u32 victim,
				  u64 from, u64 to);
void lockstat_tally_contest(struct lockstat_tally *tally, unsigned int i,
			    u32 culprit, u64 ns);
void lockstat_tally_pool_small(struct lockstat_tally *tally);
void lockstat_tally_end(struct lockstat_tally *tally);

/* Gives both times to one of the culprits, by lot, in proportion to its time. */
static __always_inline void lockstat_part_gamble(struct lockstat_part *part,
						 u32 culprit, u64 ns)
{
	part->ns += ns;
	part->grain = LOCKSTAT_GUESS;
	if (lockstat_random_below(part->ns) < ns)
		part->culprit = culprit;
}

/* What is added from now on comes from samples that each stand for @ns, or is exact. */
static inline void lockstat_tally_set_grain(struct lockstat_tally *tally, u64 ns)
{
	tally->grain = min_t(u64, DIV_ROUND_UP_ULL(ns, 1U << LOCKSTAT_GRAIN_SHIFT),
			     LOCKSTAT_GUESS - 1);
}

static __always_inline void lockstat_tally_add(struct lockstat_tally *tally,
					       u32 culprit, u64 ns)
{
	const unsigned int i = culprit * tally->salt >> (32 - LOCKSTAT_PLACE_BITS);
	struct lockstat_part *place = &tally->places[i];

	if (likely(place->culprit == culprit && place->grain >= tally->grain))
		place->ns += ns;
	else
		lockstat_tally_contest(tally, i, culprit, ns);
}

#endif /* _LOCKSTAT_TALLY_H */
