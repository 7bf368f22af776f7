/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_TASKS_H
#define _LOCKSTAT_TASKS_H

#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>

/*
 * Calls @visit for each of the kernel's threads from the id @nr on, with
 * preemption off, until it returns true. Returns whether it did.
 *
 * Our place is a pid, which stays good whoever exits meanwhile. So each thread
 * has an RCU section of its own, and the caller is never preempted inside one.
 * A caller that others starve of CPU time then holds up no grace period.
 */
static inline bool lockstat_tasks_visit(int nr, bool (*visit)(struct task_struct *, void *),
					void *data)
{
	struct task_struct *p;
	struct pid *pid;
	bool done;

	do {
		preempt_disable();
		rcu_read_lock();
		pid = idr_get_next(&init_pid_ns.idr, &nr);
		p = pid_task(pid, PIDTYPE_PID);
		done = p && visit(p, data);
		rcu_read_unlock();
		preempt_enable();
		cond_resched();
		nr++;
	} while (pid && !done);
	return done;
}

#endif /* _LOCKSTAT_TASKS_H */
