/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sparing most brief waits their draws, when all that listens is a profile.
 *
 * A part is fine if it is far below its stratum's threshold. Of the waits whose
 * parts are all fine, one in eight passes, at random. That one is drawn for at
 * eight times its length, and an eighth of its chance is reported. So weights stay
 * right whatever the mesh is, and the chooser that set it last serves for all.
 *
 * All of this runs with interrupts off.
 */
#ifndef _LOCKSTAT_SIEVE_H
#define _LOCKSTAT_SIEVE_H

#include "audience.h"
#include "cpu.h"

#define LOCKSTAT_SIEVE_SHIFT 3

enum lockstat_sifting {
	LOCKSTAT_UNSIFTED,
	LOCKSTAT_PASSED,
	LOCKSTAT_HELD,
};

static __always_inline bool lockstat_is_fine(enum lockstat_kind kind, u64 ns)
{
	return !lockstat_anyone_listens_to_all() &&
	       ns < __this_cpu_read(lockstat_mesh[lockstat_stratum_of(kind, ns)]);
}

static __always_inline enum lockstat_sifting lockstat_sift(enum lockstat_kind kind, u64 ns)
{
	if (!lockstat_is_fine(kind, ns))
		return LOCKSTAT_UNSIFTED;
	return lockstat_random() >> (32 - LOCKSTAT_SIEVE_SHIFT) ? LOCKSTAT_HELD : LOCKSTAT_PASSED;
}

static __always_inline unsigned int lockstat_shift_of(enum lockstat_sifting sifting)
{
	return sifting == LOCKSTAT_PASSED ? LOCKSTAT_SIEVE_SHIFT : 0;
}

#endif /* _LOCKSTAT_SIEVE_H */
