/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_LOOPBACK_H
#define _LOCKSTAT_LOOPBACK_H

#include <linux/types.h>

/* These sleep, and count their callers, who serialise them. */
void lockstat_loopback_follow(void);
void lockstat_loopback_unfollow(void);

/* Is this interrupt delivering a packet that the task beneath it has just sent? */
bool lockstat_loopback_is_delivering(void);

#endif /* _LOCKSTAT_LOOPBACK_H */
