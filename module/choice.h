/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CHOICE_H
#define _LOCKSTAT_CHOICE_H

#include <linux/hash.h>
#include <linux/time64.h>

#include "uapi/lockstat_stream.h"

/* What a part of a wait was spent on. The first four are time asleep. */
enum lockstat_kind {
	LOCKSTAT_KIND_LOCK,
	LOCKSTAT_KIND_PARK,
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
#define LOCKSTAT_LINE_BITS 6

/* A debt of eight more stacks doubles a threshold, from 1 us up to an hour. */
#define LOCKSTAT_DEBT_SHIFT (ilog2(LOCKSTAT_CERTAIN) + 3)
#define LOCKSTAT_LEAST_SHIFT 10
#define LOCKSTAT_MOST_DOUBLINGS 32

/**
 * struct lockstat_line - Chances laid end to end, with a random mark in each whole
 * @used: How much of the current whole they have covered
 * @mark: Where its mark is, or LOCKSTAT_CERTAIN once that is passed
 */
struct lockstat_line {
	u32 used;
	u32 mark;
};

/**
 * struct lockstat_chooser - One stream's choices on one CPU
 * @next_pay: When the CPU is next given stacks to spend
 * @savings: Those that it has not spent. Stacks count in LOCKSTAT_CERTAINs.
 * @rate: As in struct lockstat_stream_open
 * @debts: What each stratum has spent beyond its pay
 * @lines: For each stratum, by a hash of the call site
 */
struct lockstat_chooser {
	u64 next_pay;
	u64 savings;
	u32 rate;
	u64 debts[LOCKSTAT_NR_STRATA];
	struct lockstat_line lines[LOCKSTAT_NR_STRATA][1 << LOCKSTAT_LINE_BITS];
};

/**
 * struct lockstat_ticket - A part of a wait, as the draw sees it
 * @ns: Its length
 * @now: Its end
 * @site: A number that the waits of one thread at one call site share
 * @kind: What it was spent on
 * @nr_stacks: How many it takes if it wins
 */
struct lockstat_ticket {
	u64 ns;
	u64 now;
	u32 site;
	enum lockstat_kind kind;
	unsigned int nr_stacks;
};

void lockstat_chooser_init(struct lockstat_chooser *chooser, u32 rate, u64 now);
void lockstat_chooser_pay(struct lockstat_chooser *chooser, u64 now);
bool lockstat_line_cross(struct lockstat_line *line, u32 chance);

/* It falls smoothly with @debt: each jump would add to the error of every site. */
static __always_inline u32 lockstat_chance_of(u64 ns, u64 debt)
{
	const unsigned int bits = ilog2(LOCKSTAT_CERTAIN) - LOCKSTAT_LEAST_SHIFT;
	const unsigned int doublings = debt >> LOCKSTAT_DEBT_SHIFT;
	const u32 slope = BIT(bits) - (debt >> (LOCKSTAT_DEBT_SHIFT - bits + 1)) % BIT(bits - 1);

	if (!doublings || ns >> doublings >= BIT(LOCKSTAT_LEAST_SHIFT + 1))
		return LOCKSTAT_CERTAIN;
	return min_t(u32, ns * slope >> doublings, LOCKSTAT_CERTAIN);
}

/* Returns whether @ticket wins, and sets @chance to how likely that was. */
static __always_inline bool lockstat_draw(struct lockstat_chooser *chooser,
					  const struct lockstat_ticket *ticket, u32 *chance)
{
	const unsigned int stratum = 2 * ticket->kind + (ticket->ns >= LOCKSTAT_LONG_NS);
	u64 *debt = &chooser->debts[stratum], cost;
	struct lockstat_line *line;

	if (unlikely(ticket->now >= chooser->next_pay))
		lockstat_chooser_pay(chooser, ticket->now);

	*chance = lockstat_chance_of(ticket->ns, *debt);
	cost = *chance * ticket->nr_stacks;
	if (chooser->savings >= cost)
		chooser->savings -= cost;
	else
		*debt = min(*debt + cost, (u64)LOCKSTAT_MOST_DOUBLINGS << LOCKSTAT_DEBT_SHIFT);

	line = &chooser->lines[stratum][hash_32(ticket->site, LOCKSTAT_LINE_BITS)];
	if (unlikely(line->used + *chance > line->mark))
		return lockstat_line_cross(line, *chance);
	line->used += *chance;
	return false;
}

#endif /* _LOCKSTAT_CHOICE_H */
