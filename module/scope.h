/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_SCOPE_H
#define _LOCKSTAT_SCOPE_H

#include <linux/sched.h>

#include "uapi/lockstat_stream.h"

/**
 * struct lockstat_scope - Whose waits a stream reports
 * @cgroup_id: The top of a subtree, or 0. An id pins nothing.
 * @cgroup_level: Its depth
 * @process: A reference to a process's id, or NULL
 * @generations: How many ancestors to look for @process among, the task included
 */
struct lockstat_scope {
	u64 cgroup_id;
	int cgroup_level;
	struct pid *process;
	unsigned int generations;
};

int lockstat_scope_init(struct lockstat_scope *scope,
			const struct lockstat_stream_open *args);
void lockstat_scope_destroy(struct lockstat_scope *scope);
bool lockstat_scope_has(const struct lockstat_scope *scope,
			struct task_struct *p);

#endif /* _LOCKSTAT_SCOPE_H */
