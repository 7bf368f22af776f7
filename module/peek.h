/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_PEEK_H
#define _LOCKSTAT_PEEK_H

#include <linux/sched.h>

bool lockstat_peek(struct task_struct *p, unsigned long address, void *buf, size_t size);

#endif /* _LOCKSTAT_PEEK_H */
