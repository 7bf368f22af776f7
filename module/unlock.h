/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_UNLOCK_H
#define _LOCKSTAT_UNLOCK_H

#include <linux/sched.h>

bool lockstat_wake_is_unlock(struct task_struct *sleeper, bool word_has_counted,
			     bool waker_slept_on_word);

#endif /* _LOCKSTAT_UNLOCK_H */
