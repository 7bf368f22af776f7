/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_KERNEL_LOCKS_H
#define _LOCKSTAT_KERNEL_LOCKS_H

int lockstat_kernel_locks_init(void);
void lockstat_kernel_locks_exit(void);
const char *lockstat_kernel_locks_lacks(void);

#endif /* _LOCKSTAT_KERNEL_LOCKS_H */
