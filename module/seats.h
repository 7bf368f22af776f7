/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_SEATS_H
#define _LOCKSTAT_SEATS_H

#include <linux/types.h>

#define LOCKSTAT_SEAT_SETS 7
#define LOCKSTAT_SEAT_WAYS 8
#define LOCKSTAT_NR_SEATS (LOCKSTAT_SEAT_SETS * LOCKSTAT_SEAT_WAYS)

/* Culprits that need no seat. Any higher number is a row's serial. */
enum lockstat_culprit {
	LOCKSTAT_CULPRIT_UNKNOWN,
	LOCKSTAT_CULPRIT_SELF,
	LOCKSTAT_CULPRIT_IDLE,
	LOCKSTAT_CULPRIT_EXPIRED,
	LOCKSTAT_CULPRIT_OTHERS,
	LOCKSTAT_CULPRIT_BUDGET,
	LOCKSTAT_NR_UNSEATED,
};

/**
 * struct lockstat_debt - Time that is blamed on someone
 * @ns: How much
 * @squares: Bounds its variance, in the unit of LOCKSTAT_SQUARES_SHIFT
 */
struct lockstat_debt {
	u64 ns;
	u64 squares;
};

static inline void lockstat_debt_add(struct lockstat_debt *sum, struct lockstat_debt debt)
{
	sum->ns += debt.ns;
	sum->squares += debt.squares;
}

/**
 * struct lockstat_seat - The blame of one named culprit
 * @culprit: The serial of the culprit's row
 * @debt: Time blamed on it since it took the seat
 * @number: Tells this tenancy from every other of the same victim
 * @lease: Until when the culprit keeps the seat against a newcomer
 */
struct lockstat_seat {
	u64 culprit;
	struct lockstat_debt debt;
	u64 number;
	s64 lease;
};

/**
 * struct lockstat_blame - One victim's wakeup and preempt time, by culprit
 * @nr_tenancies: The last seat number given out
 * @unseated: For each enum lockstat_culprit
 * @seats: For cgroups
 */
struct lockstat_blame {
	u64 nr_tenancies;
	struct lockstat_debt unseated[LOCKSTAT_NR_UNSEATED];
	struct lockstat_seat seats[LOCKSTAT_NR_SEATS];
};

/* The caller serialises changes to one victim's blame. */
void lockstat_seats_add(struct lockstat_blame *blame, u64 culprit, struct lockstat_debt debt);
void lockstat_seats_fold(struct lockstat_blame *into, const struct lockstat_blame *from);

#endif /* _LOCKSTAT_SEATS_H */
