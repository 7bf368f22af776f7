/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_QUERIES_H
#define _LOCKSTAT_QUERIES_H

#include "audience.h"

bool lockstat_caller_is_trusted(void);
int lockstat_copy_args(void *args, size_t size, size_t first_size,
		       const void __user *uargs);
long lockstat_query(const struct lockstat_listener *listener, unsigned int cmd,
		    void __user *uargs);

#endif /* _LOCKSTAT_QUERIES_H */
