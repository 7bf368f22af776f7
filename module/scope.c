// SPDX-License-Identifier: GPL-2.0
/* The threads that a stream is about: a cgroup subtree, a process, or all. */
#include "scope.h"

#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "slots.h"

#define MAX_GENERATIONS 32

static int init_cgroup(struct lockstat_scope *scope, int fd)
{
	struct cgroup *cgrp = cgroup_get_from_fd(fd);

	if (IS_ERR(cgrp))
		return -EBADF;

	scope->cgroup_id = cgroup_id(cgrp);
	scope->cgroup_level = cgrp->level;
	cgroup_put(cgrp);
	return 0;
}

static int init_process(struct lockstat_scope *scope, pid_t nr,
			unsigned int generations)
{
	struct pid *pid = nr > 0 ? find_get_pid(nr) : NULL;

	if (!pid || !pid_has_task(pid, PIDTYPE_TGID)) {
		put_pid(pid);
		return -ESRCH;
	}
	scope->process = pid;
	scope->generations = generations;
	return 0;
}

/* @scope is zeroed, and stays so on failure. */
int lockstat_scope_init(struct lockstat_scope *scope,
			const struct lockstat_stream_open *args)
{
	switch (args->flags & ~(LOCKSTAT_STREAM_CHOSEN_ONLY | LOCKSTAT_STREAM_CPU)) {
	case 0:
		return 0;
	case LOCKSTAT_STREAM_CGROUP:
		return init_cgroup(scope, args->cgroup_fd);
	case LOCKSTAT_STREAM_PROCESS:
		return init_process(scope, args->pid, 1);
	case LOCKSTAT_STREAM_PROCESS | LOCKSTAT_STREAM_CHILDREN:
		return init_process(scope, args->pid, 1 + MAX_GENERATIONS);
	default:
		return -EINVAL;
	}
}

void lockstat_scope_destroy(struct lockstat_scope *scope)
{
	put_pid(scope->process);
}

static __always_inline bool in_subtree(const struct lockstat_scope *scope,
				       const struct task_struct *p)
{
	const struct cgroup *cgrp = lockstat_task_cgroup(p);

	return cgrp->level >= scope->cgroup_level &&
	       lockstat_ancestor_id(cgrp, scope->cgroup_level) == scope->cgroup_id;
}

static noinline bool in_family(const struct lockstat_scope *scope, struct task_struct *p)
{
	unsigned int left = scope->generations;

	while (task_tgid(p) != scope->process) {
		/* A task that has been reaped may point to a freed parent. */
		if (!--left || !p->pid || !pid_alive(p))
			return false;
		p = rcu_dereference_sched(p->real_parent);
	}
	return true;
}

/* Needs preemption off. */
__always_inline bool lockstat_scope_has(const struct lockstat_scope *scope,
					struct task_struct *p)
{
	if (scope->cgroup_id)
		return in_subtree(scope, p);
	return !scope->process || in_family(scope, p);
}
