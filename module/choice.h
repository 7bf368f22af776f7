/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CHOICE_H
#define _LOCKSTAT_CHOICE_H

#include <linux/hash.h>
#include <linux/minmax.h>
#include <linux/percpu.h>
#include <linux/time64.h>

#include "uapi/lockstat_stream.h"

/* What a part of a wait was spent on. The first five are time asleep. */
enum lockstat_kind {
	LOCKSTAT_KIND_LOCK,
	LOCKSTAT_KIND_PARK,
	LOCKSTAT_KIND_UNLEARNT, /* a park whose site wants a hint */
	LOCKSTAT_KIND_IO,
	LOCKSTAT_KIND_SLEEP,
	LOCKSTAT_KIND_HANDOFF,
	LOCKSTAT_KIND_QUEUE,
	LOCKSTAT_KIND_KERNEL,
	LOCKSTAT_NR_KINDS
};

/* Each kind's short parts are apart from its long ones, which idle threads have. */
#define LOCKSTAT_NR_STRATA (2 * LOCKSTAT_NR_KINDS)
#define LOCKSTAT_LONG_NS NSEC_PER_MSEC
#define LOCKSTAT_PAIR_BITS 5

/* A stratum's spending is counted against its pay in steps of this much. */
#define LOCKSTAT_MOST_UNSETTLED (LOCKSTAT_CERTAIN / 4)
#define LOCKSTAT_WON (1U << 31)

/**
 * struct lockstat_line - Chances laid end to end, with a random mark in each whole
 * @site: The one that claimed it last
 * @used: How much of the current whole they have covered
 * @mark: Where its mark is, or LOCKSTAT_CERTAIN once that is passed
 */
struct lockstat_line {
	u32 site;
	u32 used;
	u32 mark;
};

/**
 * struct lockstat_stratum - Parts that share a threshold. Stacks count in LOCKSTAT_CERTAINs.
 * @threshold: A part of this length is certain to win
 * @scale: The chance of a nanosecond of a shorter one, shifted up by 32 bits
 * @debt: What it has spent beyond its pay
 * @unsettled: What it has spent since @debt was brought up to date
 * @lines: In pairs, by a hash of the call site. The first was claimed later.
 */
struct lockstat_stratum {
	u64 threshold;
	u64 scale;
	u64 debt;
	u32 unsettled;
	struct lockstat_line lines[1 << LOCKSTAT_PAIR_BITS][2];
};

/**
 * struct lockstat_chooser - One stream's choices on one CPU
 * @next_pay: When the CPU is next given stacks to spend
 * @savings: Those that it has not spent
 * @rate: As in struct lockstat_stream_open
 * @strata: For each kind, its short parts and then its long ones
 */
struct lockstat_chooser {
	u64 next_pay;
	u64 savings;
	u32 rate;
	struct lockstat_stratum strata[LOCKSTAT_NR_STRATA];
};

/**
 * struct lockstat_ticket - A part of a wait, as the draw sees it
 * @ns: Its length
 * @now: Its end
 * @site: A number that the waits of one thread at one call site share
 * @kind: What it was spent on
 * @nr_stacks: How many it takes if it wins
 * @shift: It stands for 2^@shift parts, of which the sieve held back the others
 */
struct lockstat_ticket {
	u64 ns;
	u64 now;
	u32 site;
	enum lockstat_kind kind;
	unsigned int nr_stacks;
	unsigned int shift;
};

/* For each stratum, the length under which a part's chance is slim. */
DECLARE_PER_CPU(u64, lockstat_mesh[LOCKSTAT_NR_STRATA]);

void lockstat_chooser_init(struct lockstat_chooser *chooser, u32 rate, u64 now);
u32 lockstat_draw_in_full(struct lockstat_chooser *chooser, struct lockstat_stratum *stratum,
			  struct lockstat_line *line, u64 ns, u64 now, unsigned int nr_stacks);

static __always_inline unsigned int lockstat_stratum_of(enum lockstat_kind kind, u64 ns)
{
	return 2 * kind + (ns >= LOCKSTAT_LONG_NS);
}

static __always_inline u32 lockstat_chance_of(const struct lockstat_stratum *stratum, u64 ns)
{
	return likely(ns < stratum->threshold) ? ns * stratum->scale >> 32 : LOCKSTAT_CERTAIN;
}

/*
 * Two sites with one hash each keep a line. A third takes over the older, as it
 * stands: which line a ticket gets must not depend on where the marks are.
 */
static __always_inline struct lockstat_line *lockstat_line_of(struct lockstat_stratum *stratum,
							      u32 site)
{
	struct lockstat_line *pair = stratum->lines[hash_32(site, LOCKSTAT_PAIR_BITS)];

	if (likely(pair[0].site == site))
		return &pair[0];
	if (pair[1].site == site)
		return &pair[1];
	swap(pair[0], pair[1]);
	pair[0].site = site;
	return &pair[0];
}

/* Returns @ticket's chance, with LOCKSTAT_WON if it wins. */
static __always_inline u32 lockstat_draw(struct lockstat_chooser *chooser,
					 const struct lockstat_ticket *ticket)
{
	struct lockstat_stratum *stratum =
		&chooser->strata[lockstat_stratum_of(ticket->kind, ticket->ns)];
	const u64 ns = ticket->ns << ticket->shift;
	struct lockstat_line *line;
	u32 chance, unsettled;

	/* Or its address is worked out anew for each field. */
	OPTIMIZER_HIDE_VAR(stratum);
	line = lockstat_line_of(stratum, ticket->site);
	chance = lockstat_chance_of(stratum, ns);
	unsettled = stratum->unsettled + chance * ticket->nr_stacks;
	if (unlikely(unsettled >= LOCKSTAT_MOST_UNSETTLED || line->used + chance > line->mark ||
		     ticket->now >= chooser->next_pay))
		return lockstat_draw_in_full(chooser, stratum, line, ns, ticket->now,
					     ticket->nr_stacks);
	stratum->unsettled = unsettled;
	line->used += chance;
	return chance;
}

#endif /* _LOCKSTAT_CHOICE_H */
