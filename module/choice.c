// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing the waits that get a stack.
 *
 * A part of a wait wins with the chance min(1, length / threshold). Weighted by
 * the inverse, the winners add up on average to the time of all, whatever the
 * thresholds were. So those are free to follow the load.
 *
 * A CPU is paid in stacks, at the stream's rate, and saves what it does not
 * spend. Once the savings are gone, each stratum runs up a debt, and its
 * threshold rises with that until it spends what it is paid. Each stratum in debt
 * has a fixed share of the pay, so no kind of wait can crowd out another. A ticket
 * is charged its chance, win or lose, which keeps each chance independent of
 * earlier draws.
 *
 * Tossing a coin for each ticket would leave a call site with n winners off by
 * the root of n. Instead its chances are laid along a line, with one random mark
 * in each whole, and a ticket wins if it covers a mark (Deville's systematic
 * sampling). A site that has a line to itself is then off by less than one.
 *
 * All of this runs on the chooser's own CPU, with interrupts off.
 */
#include "choice.h"

#include <linux/math64.h>

#include "cpu.h"

/* Well under the debt that doubles a threshold, so that pay makes no ripple. */
#define STACKS_PER_PAY 2

/* A debt of eight more stacks doubles a threshold, from 2 us up to an hour. */
#define DEBT_SHIFT (ilog2(LOCKSTAT_CERTAIN) + 3)
#define LEAST_SHIFT 10
#define MOST_DEBT (32ULL << DEBT_SHIFT)

/* Sifting under a chance of 1/64 adds at most a ninth of a coin toss's variance. */
#define MESH_SHIFT 6

DEFINE_PER_CPU(u64, lockstat_mesh[LOCKSTAT_NR_STRATA]);

void lockstat_chooser_init(struct lockstat_chooser *chooser, u32 rate, u64 now)
{
	const struct lockstat_line spent = { .used = LOCKSTAT_CERTAIN, .mark = LOCKSTAT_CERTAIN };
	unsigned int stratum, i;

	/* It divides. A stream with no rate has a chooser too. */
	chooser->rate = max(rate, 1U);
	chooser->next_pay = now;
	chooser->savings = (u64)rate * LOCKSTAT_CERTAIN;
	for (stratum = 0; stratum < LOCKSTAT_NR_STRATA; stratum++)
		for (i = 0; i < 2 * BIT(LOCKSTAT_PAIR_BITS); i++)
			chooser->strata[stratum].lines[i / 2][i % 2] = spent;
}

/* The threshold moves smoothly: each jump would add to the error of every site. */
static void set_debt(struct lockstat_stratum *stratum, u64 debt)
{
	const unsigned int doublings = debt >> DEBT_SHIFT;
	const u64 fraction = (debt >> (DEBT_SHIFT - LEAST_SHIFT)) & (BIT(LEAST_SHIFT) - 1);

	stratum->debt = debt;
	stratum->threshold = doublings ? (BIT(LEAST_SHIFT) + fraction) << doublings : 0;
	if (doublings)
		stratum->scale = div64_u64((u64)LOCKSTAT_CERTAIN << 32, stratum->threshold);
}

static void settle(struct lockstat_chooser *chooser, struct lockstat_stratum *stratum)
{
	if (chooser->savings >= stratum->unsettled)
		chooser->savings -= stratum->unsettled;
	else
		set_debt(stratum, min(stratum->debt + stratum->unsettled, MOST_DEBT));
	stratum->unsettled = 0;
}

/* Locks are ranked one by one, and sites learnt one by one, so these need the most stacks. */
static unsigned int shares_of(unsigned int stratum)
{
	const enum lockstat_kind kind = stratum / 2;

	return kind == LOCKSTAT_KIND_LOCK || kind == LOCKSTAT_KIND_UNLEARNT ? 4 : 1;
}

/* Returns what is left once all debts are paid. Each round but the last ends one. */
static u64 pay_debts(struct lockstat_stratum *strata, u64 pay)
{
	for (;;) {
		unsigned int i, nr = 0;
		u64 share;

		for (i = 0; i < LOCKSTAT_NR_STRATA; i++)
			nr += strata[i].debt ? shares_of(i) : 0;
		if (!nr)
			return pay;
		if (pay < nr)
			return 0;

		share = div_u64(pay, nr);
		for (i = 0; i < LOCKSTAT_NR_STRATA; i++) {
			const u64 part = min(strata[i].debt, share * shares_of(i));

			if (part)
				set_debt(&strata[i], strata[i].debt - part);
			pay -= part;
		}
	}
}

static void pay_chooser(struct lockstat_chooser *chooser, u64 now)
{
	const u64 most = (u64)chooser->rate * LOCKSTAT_CERTAIN;
	u64 nr_pays, pay;
	u32 period;

	/* More than any CPU can spend before the next. */
	if (chooser->rate == LOCKSTAT_ALL_STACKS) {
		chooser->savings = most;
		chooser->next_pay = now + NSEC_PER_SEC;
		return;
	}

	period = STACKS_PER_PAY * NSEC_PER_SEC / chooser->rate;
	nr_pays = div_u64(now - chooser->next_pay, period) + 1;
	chooser->next_pay += nr_pays * period;
	pay = min_t(u64, nr_pays, U32_MAX) * STACKS_PER_PAY * LOCKSTAT_CERTAIN;
	chooser->savings = min(chooser->savings + pay_debts(chooser->strata, pay), most);
}

/* For a ticket that covers the mark, or the end of the whole. Returns whether it wins. */
static bool cross_line(struct lockstat_line *line, u32 chance)
{
	const bool covers_mark = line->mark != LOCKSTAT_CERTAIN;
	const u32 before = line->used;

	line->used += chance;
	line->mark = LOCKSTAT_CERTAIN;
	if (line->used <= LOCKSTAT_CERTAIN)
		return true;

	/* It cannot win twice, so a loser has better odds of the next mark. */
	line->used -= LOCKSTAT_CERTAIN;
	if (!covers_mark && lockstat_random_below(before) < line->used)
		return true;
	line->mark = line->used + lockstat_random_below(LOCKSTAT_CERTAIN - line->used);
	return covers_mark;
}

noinline u32 lockstat_draw_in_full(struct lockstat_chooser *chooser,
				   struct lockstat_stratum *stratum, struct lockstat_line *line,
				   u64 ns, u64 now, unsigned int nr_stacks)
{
	unsigned int i;
	u32 chance;

	if (now >= chooser->next_pay) {
		pay_chooser(chooser, now);
		for (i = 0; i < LOCKSTAT_NR_STRATA; i++)
			__this_cpu_write(lockstat_mesh[i],
					 chooser->strata[i].threshold >> MESH_SHIFT);
	}
	chance = lockstat_chance_of(stratum, ns);
	stratum->unsettled += chance * nr_stacks;
	if (stratum->unsettled >= LOCKSTAT_MOST_UNSETTLED)
		settle(chooser, stratum);

	if (line->used + chance > line->mark)
		return cross_line(line, chance) ? chance | LOCKSTAT_WON : chance;
	line->used += chance;
	return chance;
}
