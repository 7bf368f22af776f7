/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. features.sh sets the HAVE_ macros. */
#ifndef _LOCKSTAT_COMPAT_H
#define _LOCKSTAT_COMPAT_H

#include <linux/cgroup.h>
#include <linux/clocksource.h>
#include <linux/freezer.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/ptrace.h>
#include <linux/sched.h>

#include "lockstat-features.h"

#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "lockstat supports x86-64 and arm64"
#endif
#if !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_CGROUPS)
#error "lockstat needs CONFIG_TRACEPOINTS and CONFIG_CGROUPS"
#endif

/*
 * The CPU's own counter, and whether @clock is that counter. We trust it exactly
 * when the vDSO does, which rules out an unstable TSC and arm64's errata.
 */
#ifdef CONFIG_X86_64
#define lockstat_read_counter() rdtsc_ordered()
#define lockstat_is_counter(clock) ((clock)->vdso_clock_mode == VDSO_CLOCKMODE_TSC)
#else
#include <clocksource/arm_arch_timer.h>

/*
 * The clock source's own read. The vDSO's virtual counter will not do: on a KVM
 * host without VHE, it has a guest's offset for as long as a vCPU is loaded.
 */
#define lockstat_read_counter() arch_timer_read_counter()
#define lockstat_is_counter(clock) ((clock)->vdso_clock_mode != VDSO_CLOCKMODE_NONE)
#endif

/* How much of the kernel's struct pt_regs is the one that user space knows. */
#ifdef CONFIG_X86_64
#define LOCKSTAT_USER_REGS_BYTES sizeof(struct pt_regs)
#else
#define LOCKSTAT_USER_REGS_BYTES sizeof(struct user_pt_regs)
#endif

/* As of @p's last switch. A libc sets it before a thread starts, and leaves it. */
#ifdef CONFIG_X86_64
#include <asm/desc.h>

static inline unsigned long lockstat_thread_pointer(const struct task_struct *p)
{
	/* 32-bit code uses a segment, and gets the first that is free. */
	return p->thread.fsbase ?: get_desc_base(p->thread.tls_array);
}
#else
#define lockstat_thread_pointer(p) ((p)->thread.uw.tp_value)
#endif

static inline unsigned int lockstat_task_state(const struct task_struct *p)
{
#ifdef HAVE_TASK___STATE
	return READ_ONCE(p->__state);
#else
	return READ_ONCE(p->state);
#endif
}

#ifdef HAVE_SWITCH_PREV_STATE
#define LOCKSTAT_SWITCH_PARAMS                                                 \
	struct task_struct *prev, struct task_struct *next,                    \
		unsigned int prev_state
#define LOCKSTAT_SWITCH_PREV_STATE prev_state
#else
#define LOCKSTAT_SWITCH_PARAMS                                                 \
	struct task_struct *prev, struct task_struct *next
#define LOCKSTAT_SWITCH_PREV_STATE lockstat_sleep_state(prev)

/* A waker on another CPU may have replaced the state that @p slept in. */
static inline unsigned int lockstat_sleep_state(const struct task_struct *p)
{
	const unsigned int state = lockstat_task_state(p);

	return state == TASK_WAKING ? TASK_INTERRUPTIBLE : state;
}
#endif

/*
 * The task's state will not do: a task can be preempted after it has set a
 * sleeping state, and a pending signal can cancel the sleep.
 */
static inline bool lockstat_task_is_runnable(const struct task_struct *p)
{
#ifdef HAVE_SCHED_DELAYED
	if (p->se.sched_delayed)
		return false;
#endif
#ifdef CONFIG_SCHED_PROXY_EXEC
	if (p->blocked_on)
		return false;
#endif
	return p->on_rq;
}

static inline void lockstat_hrtimer_setup(struct hrtimer *timer,
					  enum hrtimer_restart (*function)(struct hrtimer *),
					  enum hrtimer_mode mode)
{
#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

static inline bool lockstat_task_on_cpu(const struct task_struct *p)
{
#ifdef CONFIG_SMP
	return READ_ONCE(p->on_cpu);
#else
	return p == current;
#endif
}

/*
 * By either version's freezer. Version 2 marks a thread that is stopped or in vfork()
 * even if its cgroup is not frozen. Before 6.1, version 1 left most sleepers as they
 * were. Needs preemption off.
 */
static inline bool lockstat_task_is_frozen(struct task_struct *p)
{
	if (p->frozen &&
	    test_bit(CGRP_FREEZE, &rcu_dereference_sched(p->cgroups)->dfl_cgrp->flags))
		return true;
#ifdef TASK_FROZEN
	return lockstat_task_state(p) & TASK_FROZEN;
#else
	return p->flags & PF_FROZEN || (p->flags & PF_FREEZER_SKIP && freezing(p));
#endif
}

#ifdef CONFIG_SCHED_CORE
#define lockstat_task_is_core_scheduled(p) (!!READ_ONCE((p)->core_cookie))
#else
#define lockstat_task_is_core_scheduled(p) false
#endif

/* cgroup_ancestor() climbs, on kernels that keep only the ids. */
static inline u64 lockstat_ancestor_id(const struct cgroup *cgrp, int level)
{
#ifdef HAVE_CGROUP_ANCESTORS
	return cgroup_id(cgrp->ancestors[level]);
#else
	return cgrp->ancestor_ids[level];
#endif
}

static inline bool lockstat_cgroup_has_tasks(struct cgroup *cgrp)
{
#ifdef HAVE_CGROUP_HAS_TASKS
	return cgroup_has_tasks(cgrp);
#else
	return READ_ONCE(cgrp->nr_populated_csets);
#endif
}

/* Newer kernels guard it with RCU against renames, of which v2 has none. */
static inline const char *lockstat_cgroup_name(const struct cgroup *cgrp)
{
	return (__force const char *)cgrp->kn->name;
}

/* PREEMPT_RT runs any other in a thread, which a real-time task can starve. */
static inline void lockstat_init_hard_irq_work(struct irq_work *work,
					       void (*func)(struct irq_work *))
{
#ifdef IRQ_WORK_INIT_HARD
	*work = IRQ_WORK_INIT_HARD(func);
#else
	init_irq_work(work, func);
	atomic_set(&work->flags, IRQ_WORK_HARD_IRQ);
#endif
}

#ifdef HAVE_CONTENTION_TRACEPOINTS
#include <trace/events/lock.h>
#define LOCKSTAT_TRACES_CONTENTION true
#else
#define LOCKSTAT_TRACES_CONTENTION false
#define LCB_F_SPIN 0
#define LCB_F_MUTEX 0
#define check_trace_callback_type_contention_begin(probe) ((void)0)
#define check_trace_callback_type_contention_end(probe) ((void)0)
#endif

#if !defined(CONFIG_CFS_BANDWIDTH)
#define LOCKSTAT_THROTTLE_LACKS "no_cfs_bandwidth"
#elif !defined(CONFIG_KPROBES)
#define LOCKSTAT_THROTTLE_LACKS "no_kprobes"
#else
#define LOCKSTAT_THROTTLE_LACKS NULL
#endif

#ifdef CONFIG_CFS_BANDWIDTH
/* The task group's type is private. It starts with its css; load checks. */
static inline const struct cgroup_subsys_state *
lockstat_task_group(const struct task_struct *p)
{
	return (const void *)READ_ONCE(p->sched_task_group);
}

#define LOCKSTAT_HAS_QUOTAS true
#define lockstat_cpu_css(p) task_css(p, cpu_cgrp_id)
#define lockstat_task_cfs_rq(p) ((unsigned long)READ_ONCE((p)->se.cfs_rq))
#else
#define LOCKSTAT_HAS_QUOTAS false
#define lockstat_task_group(p) ((const struct cgroup_subsys_state *)NULL)
#define lockstat_cpu_css(p) NULL
#define lockstat_task_cfs_rq(p) 0UL
#endif

/*
 * Older kernels stop all of a group's tasks at once. Newer ones let each run
 * until it returns to user mode, and flag it when it stops there.
 */
#ifdef HAVE_TASK_THROTTLED
#define LOCKSTAT_THROTTLE_PER_TASK true
#define lockstat_task_throttled(p) ((p)->throttled)
#else
#define LOCKSTAT_THROTTLE_PER_TASK false
#define lockstat_task_throttled(p) false
#endif

#endif /* _LOCKSTAT_COMPAT_H */
