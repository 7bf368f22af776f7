/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_UNLOCK_H
#define _LOCKSTAT_UNLOCK_H

#include "futex.h"

bool lockstat_wake_is_unlock(struct task_struct *sleeper, bool word_has_counted,
			     const struct lockstat_lesson *wakers_last);

#endif /* _LOCKSTAT_UNLOCK_H */
