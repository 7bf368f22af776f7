/* SPDX-License-Identifier: GPL-2.0 */
/* Which futex system call a task is in, from the registers that it saved. */
#ifndef _LOCKSTAT_SYSCALL_H
#define _LOCKSTAT_SYSCALL_H

#include <linux/audit.h>
#include <linux/sched/task_stack.h>

#include <asm/syscall.h>

enum lockstat_call {
	LOCKSTAT_CALL_OTHER,
	LOCKSTAT_CALL_FUTEX,
	LOCKSTAT_CALL_RESTART,
	LOCKSTAT_CALL_WAITV,
	LOCKSTAT_CALL_WAIT,
	LOCKSTAT_CALL_WAKE, /* futex_wake() or futex_requeue() */
};

/* The same in every ABI, and missing from older kernels' headers. */
#define LOCKSTAT_NR_FUTEX_WAITV 449
#define LOCKSTAT_NR_FUTEX_WAKE 454
#define LOCKSTAT_NR_FUTEX_WAIT 455
#define LOCKSTAT_NR_FUTEX_REQUEUE 456

/* The same for ia32 and arm. */
#define LOCKSTAT_NR32_RESTART 0
#define LOCKSTAT_NR32_FUTEX 240
#define LOCKSTAT_NR32_FUTEX_TIME64 422

/*
 * Returns the number of the call that @regs are in, or one that no call has.
 * A task that stops or freezes on its way back to user mode is in none.
 */
static __always_inline u32 lockstat_syscall_nr(const struct pt_regs *regs)
{
#ifdef CONFIG_X86
	if (regs->ax != -ENOSYS)
		return U32_MAX;
	return regs->orig_ax & ~__X32_SYSCALL_BIT;
#else
	/* Signal handling forgets the number before it stops the task. */
	return regs->syscallno;
#endif
}

/* @regs are @p's. A table would cost a cache line. */
static __always_inline enum lockstat_call
lockstat_regs_call(struct task_struct *p, const struct pt_regs *regs)
{
	const u32 nr = lockstat_syscall_nr(regs);

	if (likely(syscall_get_arch(p) & __AUDIT_ARCH_64BIT)) {
		if (nr == __NR_futex)
			return LOCKSTAT_CALL_FUTEX;
		if (nr == __NR_restart_syscall)
			return LOCKSTAT_CALL_RESTART;
	} else {
		if (nr == LOCKSTAT_NR32_FUTEX || nr == LOCKSTAT_NR32_FUTEX_TIME64)
			return LOCKSTAT_CALL_FUTEX;
		if (nr == LOCKSTAT_NR32_RESTART)
			return LOCKSTAT_CALL_RESTART;
	}

	if (likely(nr < LOCKSTAT_NR_FUTEX_WAITV))
		return LOCKSTAT_CALL_OTHER;
	if (nr == LOCKSTAT_NR_FUTEX_WAITV)
		return LOCKSTAT_CALL_WAITV;
	if (nr == LOCKSTAT_NR_FUTEX_WAIT)
		return LOCKSTAT_CALL_WAIT;
	if (nr == LOCKSTAT_NR_FUTEX_WAKE || nr == LOCKSTAT_NR_FUTEX_REQUEUE)
		return LOCKSTAT_CALL_WAKE;
	return LOCKSTAT_CALL_OTHER;
}

/* Inlined, this loads the one register. */
static __always_inline unsigned long
lockstat_regs_arg(struct task_struct *p, struct pt_regs *regs, unsigned int n)
{
	unsigned long args[6];

	syscall_get_arguments(p, regs, args);
	return args[n];
}

/* For these, @p's stack must stay in place: it is current, or cannot run. */
static __always_inline enum lockstat_call lockstat_task_call(struct task_struct *p)
{
	return lockstat_regs_call(p, task_pt_regs(p));
}

static __always_inline unsigned long lockstat_task_arg(struct task_struct *p,
						       unsigned int n)
{
	return lockstat_regs_arg(p, task_pt_regs(p), n);
}

#endif /* _LOCKSTAT_SYSCALL_H */
