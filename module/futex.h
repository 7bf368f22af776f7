/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_FUTEX_H
#define _LOCKSTAT_FUTEX_H

#include <linux/sched/signal.h>
#include <uapi/linux/futex.h>

#include "syscall.h"

/**
 * enum lockstat_futex - What we know of a sleep. A futex wait is a lock or a park.
 * @LOCKSTAT_FUTEX_NONE: It is no futex wait
 * @LOCKSTAT_FUTEX_PARK: It is booked as a park
 * @LOCKSTAT_FUTEX_LOCK: It is booked as a lock wait
 * @LOCKSTAT_FUTEX_UNSURE: If it ends in a handoff, that is learnt for later waits
 * @LOCKSTAT_FUTEX_DOUBTFUL: It may be for a mutex, which its waker can tell. With
 *	LOCKSTAT_FUTEX_UNSURE, its word has been seen counting.
 * @LOCKSTAT_FUTEX_HAS_HINT: A hint has decided how it is booked
 * @LOCKSTAT_FUTEX_OVERRULED: We would have booked it the other way
 * @LOCKSTAT_FUTEX_WANTS_HINT: Hints are on, and its site has none, or an old one
 */
enum lockstat_futex {
	LOCKSTAT_FUTEX_NONE = 0,
	LOCKSTAT_FUTEX_PARK = BIT(0),
	LOCKSTAT_FUTEX_LOCK = BIT(1),
	LOCKSTAT_FUTEX_UNSURE = BIT(2),
	LOCKSTAT_FUTEX_DOUBTFUL = BIT(3),
	LOCKSTAT_FUTEX_HAS_HINT = BIT(4),
	LOCKSTAT_FUTEX_OVERRULED = BIT(5),
	LOCKSTAT_FUTEX_WANTS_HINT = BIT(6),
};

#define LOCKSTAT_FUTEX_CLASS (LOCKSTAT_FUTEX_PARK | LOCKSTAT_FUTEX_LOCK)
#define LOCKSTAT_FUTEX_HAS_GUESS (LOCKSTAT_FUTEX_UNSURE | LOCKSTAT_FUTEX_DOUBTFUL)

/* For a doubtful wait that has turned out to be for a mutex. A hint still comes first. */
static inline u8 lockstat_futex_proven(u8 futex)
{
	futex &= ~LOCKSTAT_FUTEX_HAS_GUESS;
	return futex ^ (futex & LOCKSTAT_FUTEX_HAS_HINT ? LOCKSTAT_FUTEX_OVERRULED :
							  LOCKSTAT_FUTEX_CLASS);
}

static __always_inline u8 lockstat_futex_hinted(u8 futex, bool lock)
{
	if (!(futex & LOCKSTAT_FUTEX_LOCK) == lock)
		futex ^= LOCKSTAT_FUTEX_CLASS | LOCKSTAT_FUTEX_OVERRULED;
	return futex | LOCKSTAT_FUTEX_HAS_HINT;
}

static inline u8 lockstat_futex_unhinted(u8 futex)
{
	if (futex & LOCKSTAT_FUTEX_OVERRULED)
		futex ^= LOCKSTAT_FUTEX_CLASS | LOCKSTAT_FUTEX_OVERRULED;
	return futex & ~LOCKSTAT_FUTEX_HAS_HINT;
}

/* What to remember about a futex word, if the end of a wait on it bears that out. */
struct lockstat_futex_guess {
	u32 hash;
	u32 flag;
};

struct lockstat_word {
	unsigned long address;
	bool shared;
};

void lockstat_futex_new_salt(void);

/* @p is in a futex wait, and @regs are its own or a copy. */
struct lockstat_word lockstat_futex_word(struct task_struct *p, struct pt_regs *regs);
u64 lockstat_futex_site(struct task_struct *p, struct pt_regs *regs);

u8 lockstat_futex_classify(struct task_struct *p, enum lockstat_call call,
			   struct lockstat_futex_guess *guess);

u8 lockstat_futex_judge(struct task_struct *p, u8 futex, const struct lockstat_futex_guess *guess,
			const struct lockstat_futex_guess *wakers_last);

/*
 * What kind of futex wait @p has gone to sleep in, if any. Page faults and
 * kernel locks inside a futex call do not sleep interruptibly.
 */
static __always_inline u8 lockstat_futex_sleep(struct task_struct *p, unsigned int state,
					       struct lockstat_futex_guess *guess)
{
	const enum lockstat_call call = lockstat_task_call(p);

	if (call == LOCKSTAT_CALL_OTHER || !(state & TASK_INTERRUPTIBLE) ||
	    p->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING))
		return LOCKSTAT_FUTEX_NONE;
	return lockstat_futex_classify(p, call, guess);
}

/*
 * Whether the wakeup under way would be a handoff, were @p in a futex wait.
 */
static __always_inline bool lockstat_futex_is_waking(struct task_struct *p)
{
	const u32 waking_ops = BIT(FUTEX_WAKE) | BIT(FUTEX_WAKE_BITSET) |
			       BIT(FUTEX_WAKE_OP) | BIT(FUTEX_REQUEUE) |
			       BIT(FUTEX_CMP_REQUEUE) | BIT(FUTEX_UNLOCK_PI) |
			       BIT(FUTEX_CMP_REQUEUE_PI);
	struct task_struct *waker = current;
	enum lockstat_call call;

	if (!in_task())
		return false;

	/* The kernel wakes joiners and robust waiters on a thread's behalf. */
	if (unlikely(waker->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)))
		return waker->flags & PF_EXITING && !signal_pending(p);

	call = lockstat_task_call(waker);
	if (call == LOCKSTAT_CALL_FUTEX)
		return waking_ops >> (lockstat_task_arg(waker, 1) & 31) & 1;
	return call == LOCKSTAT_CALL_WAKE;
}

#endif /* _LOCKSTAT_FUTEX_H */
