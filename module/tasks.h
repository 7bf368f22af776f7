/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_TASKS_H
#define _LOCKSTAT_TASKS_H

#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>

/*
 * Calls @visit for each of the kernel's threads, with preemption off.
 *
 * Our place is a pid, which stays good whoever exits meanwhile. So each thread
 * has an RCU section of its own, and the caller is never preempted inside one.
 * A caller that others starve of CPU time then holds up no grace period.
 */
static inline void lockstat_tasks_visit(void (*visit)(struct task_struct *, void *),
					void *data)
{
	struct task_struct *p;
	struct pid *pid;
	int nr = 0;

	do {
		nr++;
		preempt_disable();
		rcu_read_lock();
		pid = idr_get_next(&init_pid_ns.idr, &nr);
		p = pid_task(pid, PIDTYPE_PID);
		if (p)
			visit(p, data);
		rcu_read_unlock();
		preempt_enable();
		cond_resched();
	} while (pid);
}

#endif /* _LOCKSTAT_TASKS_H */
