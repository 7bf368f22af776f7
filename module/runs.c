// SPDX-License-Identifier: GPL-2.0
/*
 * Who has held each CPU.
 *
 * A run is a stretch of time in which one cgroup held it. One ring has the
 * latest runs exactly, but a client and its server fill that in milliseconds.
 * So we also lay grids over time, each with cells four times as long as the one
 * before. A grid draws one random instant in each cell, and gives the whole cell
 * to whoever held the CPU then:
 *
 *   runs    aaabababababcccccccccabababccc
 *   draws    ^        ^    ^    ^       ^
 *   grid    aaaaaabbbbbbcccccccccccccccccc
 *
 * On average a cgroup holds as much of a grid as it did of the CPU. A grid is
 * kept as a ring of runs too, so that a long run costs no more than a short one.
 */
#include "runs.h"

#include <linux/random.h>
#include <linux/vmalloc.h>

#include "tally.h"

/* From 262 us to 268 ms. */
#define CELL_SHIFT(grid) (18 + 2 * (grid))

/* A hash, so that a draw need not be stored. The steps are SplitMix64's. */
static u64 draw_in(const struct lockstat_runs *runs, u64 cell, unsigned int shift)
{
	u64 x = (cell << shift) + shift + runs->salt;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
	return cell << shift | x >> (64 - shift);
}

static struct lockstat_log grid_log(const struct lockstat_runs *runs,
				    unsigned int i)
{
	return (struct lockstat_log){ runs->past->grids[i], LOCKSTAT_GRID_RUNS,
				      runs->grids[i].nr };
}

/* @holder had the CPU from the grid's next draw until @now. */
static noinline void draw_on_grid(struct lockstat_runs *runs, unsigned int i,
				  u32 holder, u64 now)
{
	struct lockstat_run *ring = runs->past->grids[i];
	struct lockstat_grid *grid = &runs->grids[i];
	const unsigned int shift = CELL_SHIFT(i);
	const u64 cell = grid->next_draw >> shift;

	if (ring[(grid->nr - 1) % LOCKSTAT_GRID_RUNS].holder != holder)
		ring[grid->nr++ % LOCKSTAT_GRID_RUNS] =
			(struct lockstat_run){ cell << shift, holder };

	if (now >> shift != cell)
		grid->next_draw = draw_in(runs, now >> shift, shift);
	if (grid->next_draw < now)
		grid->next_draw = draw_in(runs, (now >> shift) + 1, shift);
}

/* The run of @holder, which has just ended at @now, covers a draw. */
void lockstat_runs_draw(u32 holder, u64 now)
{
	struct lockstat_runs *runs = this_cpu_ptr(&lockstat_cpu.runs);
	u64 next = U64_MAX;
	unsigned int i;

#pragma GCC unroll 8
	for (i = 0; i < LOCKSTAT_NR_GRIDS; i++) {
		if (unlikely(runs->grids[i].next_draw < now))
			draw_on_grid(runs, i, holder, now);
		next = min(next, runs->grids[i].next_draw);
	}
	runs->next_draw = next;
}

static noinline u32 find_run(struct lockstat_log log, u64 time)
{
	return lockstat_log_reaches(log, 1, time) ? log.nr - 1 : lockstat_log_find(log, time);
}

static u32 holder_at(struct lockstat_log log, u64 time)
{
	return lockstat_log_run(log, find_run(log, time))->holder;
}

/*
 * Goes back from the run @last to the start of @span, and adds @weight for each
 * 2^@shift ns. Returns how many steps that took.
 */
static __always_inline u32 walk_runs(struct lockstat_log log, u32 last,
				     struct lockstat_tally *tally,
				     struct lockstat_span span, unsigned int shift,
				     u64 weight)
{
	u32 nr_steps = 0;

	while (nr_steps < log.size && span.to > span.from) {
		const struct lockstat_run *run = lockstat_log_run(log, last - nr_steps++);
		const u64 from = max(run->from, span.from);

		/* The clock may have stepped back. */
		if (likely(from < span.to)) {
			lockstat_tally_add(tally, run->holder, ((span.to - from) >> shift) * weight);
			span.to = from;
		}
	}
	return nr_steps;
}

static u32 random_holder(struct lockstat_log log, struct lockstat_span span)
{
	return holder_at(log, span.from + lockstat_random_below(lockstat_span_ns(span)));
}

static bool span_has(struct lockstat_span span, u64 time)
{
	return time >= span.from && time < span.to;
}

/*
 * A span of under two cells goes to those who were drawn in it. Only a stretch
 * between episodes of throttling is this short, and yet old enough for a grid.
 */
static void tally_sliver(const struct lockstat_runs *runs, unsigned int i,
			 struct lockstat_tally *tally, struct lockstat_span span)
{
	const unsigned int shift = CELL_SHIFT(i);
	u32 holder = LOCKSTAT_HANDLE(UNKNOWN), nr_drawn = 0;
	u64 cell;

	for (cell = span.from >> shift; cell << shift < span.to; cell++) {
		const u64 draw = draw_in(runs, cell, shift);

		if (span_has(span, draw) && !lockstat_random_below(++nr_drawn))
			holder = holder_at(grid_log(runs, i), draw);
	}
	lockstat_tally_set_grain(tally, lockstat_span_ns(span) * tally->nr_sharers);
	lockstat_tally_add(tally, holder, lockstat_span_ns(span));
}

/*
 * A cell that the span only cuts may have been drawn outside it, often in the
 * victim's own run. It counts in full if it was drawn inside, and else not at
 * all, which is right on average. Returns how much it counted for.
 */
static u64 tally_cut_cell(const struct lockstat_runs *runs, unsigned int i,
			  struct lockstat_tally *tally, struct lockstat_span span,
			  u64 cell)
{
	const u64 draw = draw_in(runs, cell, CELL_SHIFT(i));

	if (!span_has(span, draw))
		return 0;
	lockstat_tally_add(tally, holder_at(grid_log(runs, i), draw), BIT_ULL(CELL_SHIFT(i)));
	return BIT_ULL(CELL_SHIFT(i));
}

/*
 * The cells in between share what the two at the ends leave. On average that is
 * their own length, and it does not depend on their draws, so it adds no bias.
 */
static u32 tally_grid(const struct lockstat_runs *runs, unsigned int i,
		      struct lockstat_tally *tally, struct lockstat_span span, bool walk)
{
	const struct lockstat_log log = grid_log(runs, i);
	const unsigned int shift = CELL_SHIFT(i);
	const u64 first = span.from >> shift, last = span.to >> shift;
	const struct lockstat_span between = { (first + 1) << shift, last << shift };
	const u64 grain = (u64)tally->nr_sharers << shift;
	u64 left = lockstat_span_ns(span), weight;
	u32 newest, rest;

	if (left >> shift < 2) {
		tally_sliver(runs, i, tally, span);
		return LOCKSTAT_FEW_RUNS;
	}

	lockstat_tally_set_grain(tally, grain);
	left -= tally_cut_cell(runs, i, tally, span, first);
	left -= tally_cut_cell(runs, i, tally, span, last);
	if (!walk) {
		lockstat_tally_set_grain(tally, grain + left);
		lockstat_tally_add(tally, random_holder(log, between), left);
		return LOCKSTAT_FEW_RUNS;
	}

	weight = div_u64_rem(left, last - first - 1, &rest);
	newest = find_run(log, between.to - 1);
	lockstat_tally_add(tally, lockstat_log_run(log, newest)->holder, rest);
	walk_runs(log, newest, tally, between, shift, weight);
	return last - first;
}

/* From when a grid is sure to have every cell, whoever held them. */
static u64 grid_horizon(const struct lockstat_runs *runs, unsigned int i)
{
	const u64 reach = (u64)LOCKSTAT_MAX_STEPS << CELL_SHIFT(i);

	BUILD_BUG_ON(LOCKSTAT_MAX_STEPS + 2 > LOCKSTAT_GRID_RUNS);
	return runs->from - min(runs->from, reach);
}

/* The choice of a grid must not depend on its draws, or it would bias them. */
static u32 tally_past(const struct lockstat_runs *runs, struct lockstat_tally *tally,
		      struct lockstat_span span, u32 nr_steps)
{
	const struct lockstat_log log = lockstat_exact_log(runs);
	const bool walk = nr_steps >= LOCKSTAT_MIN_STEPS;
	unsigned int i = 0;

	if (lockstat_log_reaches(log, log.size, span.from)) {
		const u32 last = find_run(log, span.to - 1);
		const u32 nr_newer = (log.nr - 1 - last) % LOCKSTAT_EXACT_RUNS;
		const u32 nr_allowed = max_t(u32, nr_steps, LOCKSTAT_FEW_RUNS);

		if (lockstat_log_reaches(log, min(nr_newer + nr_allowed, log.size), span.from))
			return walk_runs(log, last, tally, span, 0, 1);
		if (!walk) {
			lockstat_tally_set_grain(tally, lockstat_span_ns(span));
			lockstat_tally_add(tally, random_holder(log, span), lockstat_span_ns(span));
			return LOCKSTAT_FEW_RUNS;
		}
	}

	while (i < LOCKSTAT_NR_GRIDS - 1 &&
	       (span.from < grid_horizon(runs, i) ||
		(walk && (span.to - span.from) >> CELL_SHIFT(i) > nr_steps)))
		i++;

	if (span.from < grid_horizon(runs, i)) {
		const u64 forgotten = min(span.to, grid_horizon(runs, i)) - span.from;

		lockstat_tally_add(tally, LOCKSTAT_HANDLE(UNKNOWN), forgotten);
		span.from += forgotten;
		if (span.from == span.to)
			return 1;
	}
	return tally_grid(runs, i, tally, span, walk);
}

/*
 * Adds those who held the CPU during @span to @tally, as finely as about
 * @nr_steps allow. Returns how many it took.
 */
u32 lockstat_runs_tally(const struct lockstat_runs *runs,
			struct lockstat_tally *tally, struct lockstat_span span,
			u32 nr_steps)
{
	const u64 current_from = clamp(runs->from, span.from, span.to);

	lockstat_tally_set_grain(tally, 0);
	if (current_from < span.to)
		lockstat_tally_add(tally, runs->holder, span.to - current_from);
	span.to = current_from;
	return span.from < span.to ? tally_past(runs, tally, span, nr_steps) : 0;
}

size_t lockstat_runs_bytes(void)
{
	return num_possible_cpus() * sizeof(struct lockstat_past);
}

/* The rings start as runs of an unknown holder, since the start of time. */
int lockstat_runs_init(void)
{
	unsigned int cpu;

	BUILD_BUG_ON(LOCKSTAT_HANDLE(UNKNOWN));

	for_each_possible_cpu(cpu) {
		struct lockstat_cpu *own = per_cpu_ptr(&lockstat_cpu, cpu);

		own->dice = get_random_u64();
		own->runs.salt = get_random_u64();
		own->runs.past = vzalloc_node(sizeof(*own->runs.past), cpu_to_node(cpu));
		if (!own->runs.past) {
			lockstat_runs_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void lockstat_runs_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		vfree(per_cpu(lockstat_cpu.runs, cpu).past);
}
