/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_KERNEL_LOCKS_H
#define _LOCKSTAT_KERNEL_LOCKS_H

#include <linux/types.h>

/**
 * struct lockstat_contention - A thread's outermost wait for a kernel lock
 * @lock: NULL if there is none
 * @began_at: When it began
 * @waker_stamp: That of the thread's last waker by then; another means that it slept
 * @flags: The LCB_F_ flags of its first contention_begin
 * @shadowed: The thread is spinning on an inner lock at the same address
 */
struct lockstat_contention {
	const void *lock;
	u64 began_at;
	u32 waker_stamp;
	u8 flags;
	bool shadowed;
};

int lockstat_kernel_locks_init(void);
void lockstat_kernel_locks_exit(void);
const char *lockstat_kernel_locks_lacks(void);

#endif /* _LOCKSTAT_KERNEL_LOCKS_H */
