// SPDX-License-Identifier: GPL-2.0
/*
 * The table of a victim's named culprits. Each place in it is called a seat.
 *
 * A cgroup can have more neighbours than it has seats to name them in. Blame
 * extends a culprit's lease on its seat; blame that finds no seat shortens the
 * weakest lease instead, and takes that seat once the lease runs out. Until then
 * it counts among the others. So the removed and the quiet soon give way, and
 * among the busy the heaviest stay.
 */
#include "seats.h"

#include <linux/hash.h>
#include <linux/jiffies.h>

#define LEASE_PER_NS 64
#define LEASE_MAX (60 * (s64)NSEC_PER_SEC)

static s64 lease_clock(void)
{
	return (get_jiffies_64() - INITIAL_JIFFIES) * TICK_NSEC;
}

static s64 lease_earned(u64 ns)
{
	return min_t(u64, ns, LEASE_MAX / LEASE_PER_NS) * LEASE_PER_NS;
}

static __always_inline void contest_seat(struct lockstat_blame *blame,
					 struct lockstat_seat *set, u64 culprit,
					 struct lockstat_debt debt)
{
	struct lockstat_seat *weakest = set;
	const s64 now = lease_clock();
	unsigned int way;

#pragma GCC unroll 8
	for (way = 1; way < LOCKSTAT_SEAT_WAYS; way++)
		if (set[way].lease < weakest->lease)
			weakest = &set[way];

	weakest->lease -= lease_earned(debt.ns);
	if (weakest->lease > now) {
		lockstat_debt_add(&blame->unseated[LOCKSTAT_CULPRIT_OTHERS], debt);
		return;
	}

	lockstat_debt_add(&blame->unseated[LOCKSTAT_CULPRIT_EXPIRED], weakest->debt);
	*weakest = (struct lockstat_seat){
		.culprit = culprit,
		.debt = debt,
		.number = ++blame->nr_tenancies,
		.lease = now + lease_earned(debt.ns),
	};
}

static __always_inline void keep_seat(struct lockstat_seat *seat, struct lockstat_debt debt)
{
	const s64 now = lease_clock();

	lockstat_debt_add(&seat->debt, debt);
	seat->lease = min(max(seat->lease, now) + lease_earned(debt.ns),
			  now + LEASE_MAX);
}

static __always_inline void blame_by_name(struct lockstat_blame *blame,
					  u64 culprit, struct lockstat_debt debt)
{
	const u32 nr_set = reciprocal_scale(__hash_32(culprit), LOCKSTAT_SEAT_SETS);
	struct lockstat_seat *set = &blame->seats[nr_set * LOCKSTAT_SEAT_WAYS];
	unsigned int way;

#pragma GCC unroll 8
	for (way = 0; way < LOCKSTAT_SEAT_WAYS; way++)
		if (set[way].culprit == culprit)
			break;

	if (way < LOCKSTAT_SEAT_WAYS)
		keep_seat(&set[way], debt);
	else
		contest_seat(blame, set, culprit, debt);
}

/* @culprit is an enum lockstat_culprit or a row's serial. */
__always_inline void lockstat_seats_add(struct lockstat_blame *blame, u64 culprit,
					struct lockstat_debt debt)
{
	if (culprit < LOCKSTAT_NR_UNSEATED)
		lockstat_debt_add(&blame->unseated[culprit], debt);
	else
		blame_by_name(blame, culprit, debt);
}

/* The named culprits of @from expire. */
void lockstat_seats_fold(struct lockstat_blame *into, const struct lockstat_blame *from)
{
	unsigned int i;

	for (i = 0; i < LOCKSTAT_NR_UNSEATED; i++)
		lockstat_debt_add(&into->unseated[i], from->unseated[i]);
	for (i = 0; i < LOCKSTAT_NR_SEATS; i++)
		lockstat_debt_add(&into->unseated[LOCKSTAT_CULPRIT_EXPIRED], from->seats[i].debt);
}
