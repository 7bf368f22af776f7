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
#define THRONG_ONE 16

static bool is_large(const struct lockstat_tally *tally, u64 ns)
{
	return ns > tally->ns / (2 * LOCKSTAT_LOTS);
}

static void close_lot(struct lockstat_tally *tally)
{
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
	tally->nr_sharers = 1;
	tally->nr_parts = 0;
	return tally;
}

/*
 * Threads that wait side by side read the same samples of a grid, so their errors
 * add up rather than cancel. Each earlier wait that overlaps this one adds twice
 * their covariance. Victims that share a place here only look less certain.
 */
void lockstat_tally_count_sharers(struct lockstat_tally *tally, u32 victim,
				  u64 from, u64 to)
{
	struct lockstat_throng *throng = &tally->throngs[victim % LOCKSTAT_THRONGS];
	const u32 length = min_t(u64, (to - from) >> LOCKSTAT_GRAIN_SHIFT, U32_MAX);
	const u32 now = to >> LOCKSTAT_GRAIN_SHIFT;
	const u32 gap = now - throng->ended_at;
	u32 earlier = 0;

	if (gap < length)
		earlier = div_u64((u64)throng->size * (length - gap), length);
	throng->size = min(earlier, U32_MAX / 4) + THRONG_ONE;
	throng->ended_at = now;
	tally->nr_sharers = 1 + 2 * earlier / THRONG_ONE;
}

/*
 * @culprit may have place @i or its twin. If it has neither, it takes the one
 * with less time, unless that has grown large. The loser goes to the pool.
 */
void lockstat_tally_contest(struct lockstat_tally *tally, unsigned int i,
			    u32 culprit, u64 ns)
{
	struct lockstat_part *place = &tally->places[i];
	struct lockstat_part *twin = &tally->places[i ^ 1];

	if (place->culprit != culprit && (twin->culprit == culprit || twin->ns < place->ns)) {
		place = twin;
		i ^= 1;
	}
	if (place->culprit == culprit) {
		place->ns += ns;
		place->grain = max(place->grain, tally->grain);
		return;
	}

	if (!is_large(tally, place->ns)) {
		swap(place->culprit, culprit);
		swap(place->ns, ns);
		place->grain = tally->grain;
	}
	if (culprit == NOBODY)
		tally->taken |= BIT_ULL(i);
	else
		pool(tally, culprit, ns);
}

static struct lockstat_part vacate(struct lockstat_tally *tally, unsigned int i)
{
	const struct lockstat_part part = tally->places[i];

	tally->places[i] = (struct lockstat_part){ .culprit = NOBODY };
	tally->taken &= ~BIT_ULL(i);
	return part;
}

/* Leaves at most 2 * LOCKSTAT_LOTS parts. */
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

void lockstat_tally_end(struct lockstat_tally *tally)
{
	if (tally->pool.ns)
		close_lot(tally);
	while (tally->taken)
		tally->parts[tally->nr_parts++] = vacate(tally, __ffs64(tally->taken));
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
