/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_OWNER_H
#define _LOCKSTAT_OWNER_H

#include "futex.h"

bool lockstat_word_has_owner(struct task_struct *sleeper, struct lockstat_word word);

#endif /* _LOCKSTAT_OWNER_H */
