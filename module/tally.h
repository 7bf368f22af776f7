/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_TALLY_H
#define _LOCKSTAT_TALLY_H

#include "clocks.h"
#include "cpu.h"

#define LOCKSTAT_PLACE_BITS 6
#define LOCKSTAT_PLACES (1 << LOCKSTAT_PLACE_BITS)
#define LOCKSTAT_LOTS 16
/* Two for each stretch between episodes of throttling. */
#define LOCKSTAT_EDGES (2 * (LOCKSTAT_EPISODES + 1))

/* A grain counts in 1,024 ns. */
#define LOCKSTAT_GRAIN_SHIFT 10
/* The grain of a part that may be a single sample, whatever its size. */
#define LOCKSTAT_ONE_SAMPLE U32_MAX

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
 * @grain: The coarsest of its samples
 * @pool: The small parts that have yet to fill a lot
 * @nr_parts: How many @parts there are
 * @nr_edges: How many @edges there are
 * @places: Sums, by a hash of the culprit
 * @edges: Samples that weigh more or less than the time which they stand for
 * @parts: The result; until lockstat_tally_end(), only its full lots
 */
struct lockstat_tally {
	u64 ns;
	u64 taken;
	u32 salt;
	u32 grain;
	struct lockstat_part pool;
	unsigned int nr_parts;
	unsigned int nr_edges;
	struct lockstat_part places[LOCKSTAT_PLACES];
	struct lockstat_part edges[LOCKSTAT_EDGES];
	struct lockstat_part parts[LOCKSTAT_PLACES + LOCKSTAT_LOTS + 1 + LOCKSTAT_EDGES];
};

int lockstat_tally_init(void);
void lockstat_tally_exit(void);
size_t lockstat_tally_bytes(void);

/* Keep interrupts off from the beginning until the last use of the parts. */
struct lockstat_tally *lockstat_tally_begin(u64 ns);
void lockstat_tally_contest(struct lockstat_tally *tally, unsigned int i,
			    u32 culprit, u64 ns);
void lockstat_tally_add_edge(struct lockstat_tally *tally, u32 culprit, u64 ns);
void lockstat_tally_pool_small(struct lockstat_tally *tally);
void lockstat_tally_end(struct lockstat_tally *tally);

/* Whether @part may be no more than one lucky sample. */
static inline bool lockstat_part_is_guess(const struct lockstat_part *part)
{
	return part->grain > part->ns >> LOCKSTAT_GRAIN_SHIFT;
}

/* Gives both times to one of the culprits, by lot, in proportion to its time. */
static __always_inline void lockstat_part_gamble(struct lockstat_part *part,
						 u32 culprit, u64 ns)
{
	part->ns += ns;
	if (lockstat_random_below(part->ns) < ns)
		part->culprit = culprit;
}

static __always_inline void lockstat_tally_add(struct lockstat_tally *tally,
					       u32 culprit, u64 ns)
{
	const unsigned int i = culprit * tally->salt >> (32 - LOCKSTAT_PLACE_BITS);

	if (likely(tally->places[i].culprit == culprit))
		tally->places[i].ns += ns;
	else
		lockstat_tally_contest(tally, i, culprit, ns);
}

/* Some of what is added comes from samples that each stand for @ns. */
static inline void lockstat_tally_coarsen(struct lockstat_tally *tally, u64 ns)
{
	tally->grain = clamp_t(u64, (ns >> LOCKSTAT_GRAIN_SHIFT) + 1, tally->grain, U32_MAX);
}

#endif /* _LOCKSTAT_TALLY_H */
