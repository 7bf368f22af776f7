// SPDX-License-Identifier: GPL-2.0
/*
 * Adding up a wait's runs into a few parts, which add up to the wait.
 *
 * A wait may have hundreds of culprits, and booking each can take a lock. So the
 * large ones keep their sums, and the small are pooled into lots. A lot goes
 * whole to one of its members, drawn in proportion to their times, so each still
 * gets its due on average.
 */
#include "tally.h"

#include <linux/math64.h>
#include <linux/slab.h>

/* No slot has this index. */
#define NOBODY U32_MAX
#define SCALE_SHIFT 20

static bool is_large(const struct lockstat_tally *tally, u64 ns)
{
	return ns > tally->ns / (2 * LOCKSTAT_LOTS);
}

static void close_lot(struct lockstat_tally *tally)
{
	tally->pool.grain = LOCKSTAT_ONE_SAMPLE;
	tally->parts[tally->nr_parts++] = tally->pool;
	tally->pool.ns = 0;
}

/* What is added never exceeds the whole, which bounds the number of lots. */
static __always_inline void pool(struct lockstat_tally *tally, u32 culprit, u64 ns)
{
	lockstat_part_gamble(&tally->pool, culprit, ns);
	if (unlikely(tally->pool.ns > tally->ns / LOCKSTAT_LOTS))
		close_lot(tally);
}

struct lockstat_tally *lockstat_tally_begin(u64 ns)
{
	struct lockstat_tally *tally = __this_cpu_read(lockstat_cpu.tally);

	lockdep_assert_irqs_disabled();

	tally->ns = ns;
	/* Anew each time, so that no two culprits collide for good. */
	tally->salt = lockstat_random_below(U32_MAX) | 1;
	tally->grain = 0;
	tally->nr_parts = 0;
	tally->nr_edges = 0;
	return tally;
}

/* Place @i is not @culprit's. It gets it unless the holder has grown large. */
void lockstat_tally_contest(struct lockstat_tally *tally, unsigned int i,
			    u32 culprit, u64 ns)
{
	struct lockstat_part *place = &tally->places[i];

	if (!is_large(tally, place->ns)) {
		swap(place->culprit, culprit);
		swap(place->ns, ns);
	}
	if (culprit == NOBODY)
		tally->taken |= BIT_ULL(i);
	else
		pool(tally, culprit, ns);
}

void lockstat_tally_add_edge(struct lockstat_tally *tally, u32 culprit, u64 ns)
{
	tally->edges[tally->nr_edges++] = (struct lockstat_part){ ns, culprit };
}

static struct lockstat_part vacate(struct lockstat_tally *tally, unsigned int i)
{
	const struct lockstat_part part = tally->places[i];

	tally->places[i] = (struct lockstat_part){ .culprit = NOBODY };
	tally->taken &= ~BIT_ULL(i);
	return part;
}

/* Leaves at most 2 * LOCKSTAT_LOTS parts, and the edges. */
void lockstat_tally_pool_small(struct lockstat_tally *tally)
{
	u64 left = tally->taken;

	if (hweight64(left) + tally->nr_parts < LOCKSTAT_LOTS)
		return;

	for (; left; left &= left - 1) {
		const unsigned int i = __ffs64(left);

		if (!is_large(tally, tally->places[i].ns)) {
			const struct lockstat_part part = vacate(tally, i);

			pool(tally, part.culprit, part.ns);
		}
	}
}

static u64 sum_of(const struct lockstat_part *parts, unsigned int nr)
{
	u64 ns = 0;

	while (nr--)
		ns += parts[nr].ns;
	return ns;
}

/* Makes @parts, which add up to @from, add up to @to. */
static void rescale(struct lockstat_part *parts, unsigned int nr, u64 from, u64 to)
{
	const unsigned int shift = min(SCALE_SHIFT, 64 - fls64(to));
	const u32 scale = min_t(u64, div64_u64(to << shift, from), U32_MAX);

	while (--nr) {
		parts[nr].ns = mul_u64_u32_shr(parts[nr].ns, scale, shift);
		to -= parts[nr].ns;
	}
	parts->ns = to;
}

/*
 * The edges weigh what they stand for only on average. The rest makes up the
 * difference, which is nothing on average, and so adds no bias.
 *
 * Stretches between episodes of throttling can be too short and too old to hold
 * a whole cell. If there is little else, all the samples share the wait.
 */
static void settle_edges(struct lockstat_tally *tally)
{
	const unsigned int nr_inner = tally->nr_parts;
	const u64 inner = sum_of(tally->parts, nr_inner);
	const u64 edges = sum_of(tally->edges, tally->nr_edges);
	unsigned int i;

	for (i = 0; i < tally->nr_edges; i++)
		tally->parts[tally->nr_parts++] = tally->edges[i];

	if (inner > tally->ns / 4 && edges <= tally->ns)
		rescale(tally->parts, nr_inner, inner, tally->ns - edges);
	else if (edges)
		rescale(tally->parts, tally->nr_parts, inner + edges, tally->ns);

	for (i = 0; i < tally->nr_parts; i++)
		tally->parts[i].grain = max(tally->parts[i].grain, tally->grain);
}

/* The parts fall short of the whole only if no sample lay in most of it. */
void lockstat_tally_end(struct lockstat_tally *tally)
{
	if (tally->pool.ns)
		close_lot(tally);
	while (tally->taken)
		tally->parts[tally->nr_parts++] = vacate(tally, __ffs64(tally->taken));
	if (tally->grain)
		settle_edges(tally);
}

size_t lockstat_tally_bytes(void)
{
	return num_possible_cpus() * roundup_pow_of_two(sizeof(struct lockstat_tally));
}

int lockstat_tally_init(void)
{
	unsigned int cpu, i;

	for_each_possible_cpu(cpu) {
		struct lockstat_tally *tally =
			kzalloc_node(sizeof(*tally), GFP_KERNEL, cpu_to_node(cpu));

		if (!tally) {
			lockstat_tally_exit();
			return -ENOMEM;
		}
		for (i = 0; i < LOCKSTAT_PLACES; i++)
			vacate(tally, i);
		per_cpu(lockstat_cpu.tally, cpu) = tally;
	}
	return 0;
}

void lockstat_tally_exit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kfree(per_cpu(lockstat_cpu.tally, cpu));
}
