/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_BLAME_H
#define _LOCKSTAT_BLAME_H

#include "buffer.h"
#include "carry.h"
#include "runs.h"
#include "throttle.h"

/* A leg is a span on one CPU, whose run queue is locked. */
void lockstat_blame_carry(struct lockstat_carry *carry, u32 victim, unsigned int cpu,
			  struct lockstat_span leg,
			  const struct lockstat_throttled *throttled);
void lockstat_blame_book(u32 victim, u64 ns, const struct lockstat_carry *carry,
			 struct lockstat_span leg,
			 const struct lockstat_throttled *throttled);
struct lockstat_part lockstat_blame_main(const struct lockstat_carry *carry,
					 struct lockstat_span leg,
					 const struct lockstat_throttled *throttled);
void lockstat_blame_book_runs(u32 victim, u64 from, u64 to);

/* Blames a wait that was spent on this CPU alone, and was not throttled. */
static __always_inline void lockstat_blame_wait(struct lockstat_cache *cache,
						u32 victim, u64 from, u64 to)
{
	if (likely(__this_cpu_read(lockstat_cpu.runs.from) <= from))
		lockstat_book_blame(cache, victim,
				    __this_cpu_read(lockstat_cpu.runs.holder),
				    to - from, 0);
	else
		lockstat_blame_book_runs(victim, from, to);
}

#endif /* _LOCKSTAT_BLAME_H */
