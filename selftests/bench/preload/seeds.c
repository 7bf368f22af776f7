// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into memcslap, so that every round sets the same values. It seeds
 * them from the C++ clock and has no option for that, and a round's cost
 * depends on their sizes.
 */
#include <stdatomic.h>
#include <stdint.h>

/* std::chrono::system_clock::now() */
int64_t next_seed(void) __asm__("_ZNSt6chrono3_V212system_clock3nowEv");

int64_t next_seed(void)
{
	static _Atomic int64_t seed;

	return atomic_fetch_add(&seed, 1);
}
