/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_HINTS_H
#define _LOCKSTAT_HINTS_H

#include <linux/jump_label.h>

#include "audience.h"

#define LOCKSTAT_HINT_LIFE_NS ((u64)LOCKSTAT_HINT_SECONDS * NSEC_PER_SEC)

DECLARE_STATIC_KEY_FALSE(lockstat_hinting);

static __always_inline bool lockstat_hints_are_on(void)
{
	return static_branch_unlikely(&lockstat_hinting);
}

/*
 * Returns @futex, an enum lockstat_futex, as the hint for @site would have it.
 * Needs preemption off.
 */
u8 lockstat_hints_apply(u8 futex, u64 site, u64 now);

/* These sleep. @giver is only compared. */
int lockstat_hints_give(const struct lockstat_listener *giver,
			const struct lockstat_stream_hints *args);
void lockstat_hints_withdraw(const struct lockstat_listener *giver);

u64 lockstat_hinted_ns(u64 *now);
size_t lockstat_hints_bytes(void);

#endif /* _LOCKSTAT_HINTS_H */
