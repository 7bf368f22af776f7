// SPDX-License-Identifier: GPL-2.0
/*
 * Telling futexes that act as locks from those where threads merely park.
 *
 * The kernel does not know what a futex is for, and a probe cannot read user
 * memory. What we have is the operation and the value that the waiter expects.
 * A lock is waited on with the same few values for ever: 2 ("locked, with
 * waiters") for a mutex, 2 or 3 for a reader-writer lock. Condition variables
 * and barriers wait on a counter, which passes through 2 and 3 too, but has
 * moved on by the time that it wakes anyone. So we keep a little history for
 * each word, and when in doubt we say park.
 *
 * Many idle threads wait for 2 as a mutex's waiter does, each time anew. Such a
 * wait is doubtful until a waker shows that the word is a mutex; see unlock.c.
 */
#include "futex.h"

#include <linux/hash.h>
#include <linux/random.h>
#include <linux/threads.h>

#include "unlock.h"

#define OP_LOCK_PI2 13 /* from 5.14 */
#define RUST_RWLOCK_READERS_WAITING 0x7fffffff

/* An entry of the history is the low bits of the word's hash, and these. */
#define WORD_COUNTS BIT(0) /* last waited on with a value that no lock uses */
#define WORD_HANDED_OFF(value) BIT((value) - 1) /* for 2 and for 3 */
#define WORD_MUTEX BIT(3) /* a wake has shown it to be one */
#define WORD_WAIT_IP GENMASK(13, 4) /* where that wait was made */

#define HISTORY_BITS 14
#define WORD_FLAGS (BIT(HISTORY_BITS) - 1)

/*
 * Shared by all CPUs and unlocked. An entry is written only when it changes,
 * and a lost update or a collision only sends a word back to its first wait.
 */
static u32 history[1 << HISTORY_BITS];

static u32 *history_entry(u32 hash)
{
	return &history[hash >> (32 - HISTORY_BITS)];
}

static u32 history_flags(u32 hash)
{
	const u32 flags = READ_ONCE(*history_entry(hash)) ^ hash << HISTORY_BITS;

	return flags <= WORD_FLAGS ? flags : 0;
}

static void set_history_flags(u32 hash, u32 flags)
{
	WRITE_ONCE(*history_entry(hash), hash << HISTORY_BITS | flags);
}

static void change_history(u32 hash, u32 clear, u32 set)
{
	const u32 flags = history_flags(hash);

	if (((flags & ~clear) | set) != flags)
		set_history_flags(hash, (flags & ~clear) | set);
}

static __always_inline u32 word_hash(const struct task_struct *p, unsigned long address)
{
	return hash_64(address ^ (unsigned long)p->mm << 16, 32);
}

/* A mutex's memory may be freed, and become an idle word. That is waited on by other code. */
static __always_inline u32 mutex_mark(struct task_struct *p)
{
	return (instruction_pointer(task_pt_regs(p)) << 4 & WORD_WAIT_IP) | WORD_MUTEX;
}

static __always_inline bool has_mark(u32 flags, u32 mark)
{
	return (flags & (WORD_WAIT_IP | WORD_MUTEX)) == mark;
}

/* Whether @guess, if any, is from a doubtful wait on the word that we are now waking. */
static bool is_about_woken_word(const struct lockstat_futex_guess *guess)
{
	return guess && guess->flag & WORD_MUTEX &&
	       guess->hash == word_hash(current, lockstat_task_arg(current, 0));
}

/* As folly wakes its idle workers, which wait for 2. glibc and Rust never do. */
static bool wakes_by_bitset(struct task_struct *waker)
{
	return lockstat_task_call(waker) == LOCKSTAT_CALL_FUTEX &&
	       ((u32)lockstat_task_arg(waker, 1) & FUTEX_CMD_MASK) == FUTEX_WAKE_BITSET;
}

/*
 * The current task is handing off to @p, whose wait began with @guess. Records the
 * guess if the handoff bears it out, and returns what the wait now is. @wakers_last is
 * the current task's own latest guess, or NULL.
 */
u8 lockstat_futex_judge(struct task_struct *p, u8 futex, const struct lockstat_futex_guess *guess,
			const struct lockstat_futex_guess *wakers_last)
{
	/* It ends a join, and the next thread on its stack will have the same word. */
	if (current->flags & PF_EXITING)
		return futex;

	if (!(futex & LOCKSTAT_FUTEX_DOUBTFUL)) {
		if (!wakes_by_bitset(current))
			change_history(guess->hash, WORD_COUNTS, guess->flag);
		return futex;
	}
	/* Another wait may have taught it since this one began. */
	if (has_mark(history_flags(guess->hash), guess->flag) ||
	    lockstat_wake_is_unlock(p, futex & LOCKSTAT_FUTEX_UNSURE,
				    is_about_woken_word(wakers_last))) {
		change_history(guess->hash, WORD_COUNTS | WORD_WAIT_IP, guess->flag);
		return lockstat_futex_proven(futex);
	}
	return futex;
}

/* The owner's thread id with the waiters bit, as in a robust mutex. */
static bool names_an_owner(u32 value)
{
	const u32 tid = value & FUTEX_TID_MASK;

	return value & FUTEX_WAITERS && tid && tid <= PID_MAX_LIMIT;
}

/* @plain is for FUTEX_WAIT, which few condition variables use. */
static __always_inline u8 classify_value(struct task_struct *p, u32 value, bool plain,
					 struct lockstat_futex_guess *guess)
{
	const u32 hash = word_hash(p, lockstat_task_arg(p, 0));
	const u32 flags = history_flags(hash);

	if (plain && value == 2) {
		if (has_mark(flags, mutex_mark(p)))
			return LOCKSTAT_FUTEX_LOCK;

		guess->hash = hash;
		guess->flag = mutex_mark(p);
		return LOCKSTAT_FUTEX_PARK | LOCKSTAT_FUTEX_DOUBTFUL |
		       (flags & WORD_COUNTS ? LOCKSTAT_FUTEX_UNSURE : 0);
	}

	if (value == 2 || value == 3) {
		if (flags & WORD_HANDED_OFF(value))
			return LOCKSTAT_FUTEX_LOCK;

		guess->hash = hash;
		guess->flag = WORD_HANDED_OFF(value);
		return LOCKSTAT_FUTEX_PARK | LOCKSTAT_FUTEX_UNSURE;
	}

	if (names_an_owner(value) || value == RUST_RWLOCK_READERS_WAITING)
		return LOCKSTAT_FUTEX_LOCK;

	/*
	 * A counter that is past 2 and 3 needs no entry of its own, so the
	 * many idle condition variables do not crowd the locks out.
	 */
	if (flags != WORD_COUNTS && (flags || value < 2))
		set_history_flags(hash, WORD_COUNTS);
	return LOCKSTAT_FUTEX_PARK;
}

/*
 * restart_syscall() also resumes nanosleep() and poll(). The restart function
 * is not exported, but the interrupted call's arguments are still in the
 * registers, and only a futex wait leaves the same ones in the restart block.
 */
static bool restarts_futex_wait(struct task_struct *p)
{
	const struct restart_block *restart = &p->restart_block;
	const u32 op = lockstat_task_arg(p, 1) & FUTEX_CMD_MASK;
	u32 bitset = FUTEX_BITSET_MATCH_ANY;

	if (op == FUTEX_WAIT_BITSET)
		bitset = lockstat_task_arg(p, 5);
	else if (op != FUTEX_WAIT)
		return false;

	return (u32)(unsigned long)restart->futex.uaddr ==
		       (u32)lockstat_task_arg(p, 0) &&
	       restart->futex.val == (u32)lockstat_task_arg(p, 2) &&
	       restart->futex.bitset == bitset;
}

static __always_inline u8 classify_op(struct task_struct *p, struct lockstat_futex_guess *guess)
{
	const u32 op = lockstat_task_arg(p, 1) & FUTEX_CMD_MASK;

	if (likely(op == FUTEX_WAIT || op == FUTEX_WAIT_BITSET))
		return classify_value(p, lockstat_task_arg(p, 2),
				      op == FUTEX_WAIT, guess);
	if (op == FUTEX_LOCK_PI || op == OP_LOCK_PI2)
		return LOCKSTAT_FUTEX_LOCK;
	if (op == FUTEX_WAIT_REQUEUE_PI)
		return LOCKSTAT_FUTEX_PARK;
	return LOCKSTAT_FUTEX_NONE;
}

/* @p is a user task that sleeps interruptibly in @call. */
u8 lockstat_futex_classify(struct task_struct *p, enum lockstat_call call,
			   struct lockstat_futex_guess *guess)
{
	if (likely(call == LOCKSTAT_CALL_FUTEX) ||
	    (call == LOCKSTAT_CALL_RESTART && restarts_futex_wait(p)))
		return classify_op(p, guess);
	if (call == LOCKSTAT_CALL_WAIT)
		return classify_value(p, lockstat_task_arg(p, 1), false, guess);
	if (call == LOCKSTAT_CALL_WAITV)
		return LOCKSTAT_FUTEX_PARK;
	return LOCKSTAT_FUTEX_NONE;
}

struct lockstat_word lockstat_futex_word(struct task_struct *p, struct pt_regs *regs)
{
	const enum lockstat_call call = lockstat_regs_call(p, regs);
	unsigned long flags;

	/* Its words are in an array in user memory. */
	if (call == LOCKSTAT_CALL_WAITV)
		return (struct lockstat_word){};

	/* futex_wait() has the same flag in another argument. */
	flags = call == LOCKSTAT_CALL_WAIT ? lockstat_regs_arg(p, regs, 3) :
					     lockstat_regs_arg(p, regs, 1);
	return (struct lockstat_word){
		.address = lockstat_regs_arg(p, regs, 0),
		.shared = !(flags & FUTEX_PRIVATE_FLAG),
	};
}

/* So that a tenant cannot work out a site that is the same as another's. */
static u64 site_salt __read_mostly;

void lockstat_futex_new_salt(void)
{
	site_salt = get_random_u64();
}

/* glibc's condition variable takes turns between two words, which share 8 bytes. */
__always_inline u64 lockstat_futex_site(struct task_struct *p, struct pt_regs *regs)
{
	const bool timed = unlikely(lockstat_syscall_nr(regs) == LOCKSTAT_NR_FUTEX_WAIT) ?
				   lockstat_regs_arg(p, regs, 4) :
				   lockstat_regs_arg(p, regs, 3);
	const u64 word = lockstat_regs_arg(p, regs, 0) & ~7UL;
	const u64 thread = (p->pid ^ site_salt) * GOLDEN_RATIO_64;
	const u64 depth = (user_stack_pointer(regs) ^ thread) * GOLDEN_RATIO_64;

	return ((depth ^ depth >> 32) + word + timed) * GOLDEN_RATIO_64 | 1;
}
