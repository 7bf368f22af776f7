// SPDX-License-Identifier: GPL-2.0
/*
 * Telling from a wake whether it releases a mutex.
 *
 * These all make a plain FUTEX_WAIT for the value 2, with the same arguments:
 *
 *   glibc's mutex           woken by one, from an instruction just after the wait's
 *   a hand-written mutex    whoever wakes the word has often slept on it
 *   musl's condvar          the word is in the sleeper's innermost frames
 *   musl's join             the word is in the waker's thread descriptor
 *   oneTBB's idle worker    waits and wakes by one instruction, in syscall()
 *   a barrier in round 2    wakes all
 *
 * Only saved registers are used. An instruction by itself proves nothing, since
 * musl and syscall() make waits of every kind from one.
 */
#include "unlock.h"

#include <uapi/linux/futex.h>

#include "compat.h"
#include "syscall.h"

/* From __lll_lock_wait() to __lll_lock_wake(), and likewise their private twins. */
#define GLIBC_MOST_GAP 320
#define INNERMOST_FRAMES_BYTES 1024
/* A thread's descriptor starts at its thread pointer, or on arm ends there. */
#define DESCRIPTOR_BYTES 256

static bool wakes_one(struct task_struct *waker)
{
	return lockstat_task_call(waker) == LOCKSTAT_CALL_FUTEX &&
	       ((u32)lockstat_task_arg(waker, 1) & FUTEX_CMD_MASK) == FUTEX_WAKE &&
	       (u32)lockstat_task_arg(waker, 2) == 1;
}

static bool is_in_innermost_frames(struct task_struct *p)
{
	return lockstat_task_arg(p, 0) - user_stack_pointer(task_pt_regs(p)) <
	       INNERMOST_FRAMES_BYTES;
}

static bool is_in_own_descriptor(struct task_struct *p)
{
	return lockstat_task_arg(p, 0) - lockstat_thread_pointer(p) + DESCRIPTOR_BYTES <
	       2 * DESCRIPTOR_BYTES;
}

/*
 * The current task is waking @sleeper, under its pi_lock. @waker_slept_on_word
 * says that the current task's last guess was from a doubtful wait on the same word.
 */
bool lockstat_wake_is_unlock(struct task_struct *sleeper, bool word_has_counted,
			     bool waker_slept_on_word)
{
	struct task_struct *waker = current;
	/* Two processes map the same word, and the same libc, at different pages. */
	const unsigned long mask = sleeper->mm == waker->mm ? ~0UL : ~PAGE_MASK;
	const unsigned long gap = (instruction_pointer(task_pt_regs(waker)) -
				   instruction_pointer(task_pt_regs(sleeper))) & mask;

	/* A sleeper that was requeued is woken by another word than it chose. */
	if (!wakes_one(waker) ||
	    (lockstat_task_arg(waker, 0) ^ lockstat_task_arg(sleeper, 0)) & mask)
		return false;
	if (gap && gap <= GLIBC_MOST_GAP)
		return true;

	/* A counter that stands at 2 could pass either of the other tests. */
	if (word_has_counted)
		return false;
	if (waker_slept_on_word)
		return true;
	return gap && !is_in_innermost_frames(sleeper) && !is_in_own_descriptor(waker);
}
