/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_CARRY_H
#define _LOCKSTAT_CARRY_H

#include "tally.h"

#define LOCKSTAT_CARRIED 8

/* The culprits of a wait on the CPUs that it has left. */
struct lockstat_carry {
	unsigned int nr;
	struct lockstat_part parts[LOCKSTAT_CARRIED];
};

/* Needs interrupts off. */
void lockstat_carry_add(struct lockstat_carry *carry, struct lockstat_part part);
u64 lockstat_carry_ns(const struct lockstat_carry *carry, u32 culprit);

#endif /* _LOCKSTAT_CARRY_H */
