// SPDX-License-Identifier: GPL-2.0
/*
 * Recognising one of glibc's mutexes by its memory. In a deadlock no waker comes
 * to give evidence, but a held mutex has a shape, and names its owner.
 */
#include "owner.h"

#include <linux/pid_namespace.h>

#include "peek.h"

/* The start of pthread_mutex_t. Static initialisers have made it part of the ABI. */
struct glibc_mutex {
	u32 lock;
	u32 depth;
	u32 owner;
	/* These two change places in i386 and arm. */
	u32 nr_users;
	u32 kind;
};

#define GLIBC_CONTENDED 2
#define GLIBC_TYPE_MASK 3
#define GLIBC_RECURSIVE 1
/* Shared between processes, and two for elision. Other flags wait in other ways. */
#define GLIBC_PLAIN_FLAGS (128 | 256 | 512)

/* Its users are the owner, and threads in a condition variable's wait. */
static bool is_held_and_wanted(const struct glibc_mutex *mutex)
{
	const bool recursive = (mutex->kind & GLIBC_TYPE_MASK) == GLIBC_RECURSIVE;

	return mutex->lock == GLIBC_CONTENDED &&
	       !(mutex->kind & ~(GLIBC_TYPE_MASK | GLIBC_PLAIN_FLAGS)) &&
	       !!mutex->depth == recursive && mutex->nr_users &&
	       mutex->nr_users <= PID_MAX_LIMIT && mutex->owner <= PID_MAX_LIMIT;
}

/* @sleeper waits on @word. Needs what lockstat_peek() does. */
bool lockstat_word_has_owner(struct task_struct *sleeper, struct lockstat_word word)
{
	struct pid_namespace *ns = task_active_pid_ns(sleeper);
	struct glibc_mutex mutex;
	struct task_struct *owner;

	/* A task that has been reaped has no namespace. */
	if (!ns || !lockstat_peek(sleeper, word.address, &mutex, sizeof(mutex)))
		return false;
	if (!(syscall_get_arch(sleeper) & __AUDIT_ARCH_64BIT))
		swap(mutex.nr_users, mutex.kind);
	if (!is_held_and_wanted(&mutex))
		return false;

	/* A child that was forked while the mutex was held waits for its parent's thread. */
	owner = pid_task(find_pid_ns(mutex.owner, ns), PIDTYPE_PID);
	return owner && (word.shared || same_thread_group(owner, sleeper) ||
			 same_thread_group(owner, rcu_dereference(sleeper->real_parent)));
}
