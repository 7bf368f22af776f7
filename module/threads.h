/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LOCKSTAT_THREADS_H
#define _LOCKSTAT_THREADS_H

#include <linux/hash.h>
#include <linux/rculist_nulls.h>
#include <linux/sched.h>

#include "audience.h"
#include "carry.h"
#include "futex.h"
#include "slots.h"
#include "throttle.h"

#define LOCKSTAT_MAX_CHAIN_BITS 19

enum lockstat_state {
	LOCKSTAT_UNSEEN, /* runnable, since before it had an entry */
	LOCKSTAT_RUNNING,
	LOCKSTAT_PREEMPTED,
	LOCKSTAT_SLEEPING, /* until it runs again, so perhaps woken already */
};

/**
 * struct lockstat_legs - A wait's progress so far
 * @mark: The throttle clock when the current leg began
 * @throttled: The throttled time of earlier legs
 * @carry: Their culprits
 */
struct lockstat_legs {
	struct lockstat_throttle_mark mark;
	u64 throttled;
	struct lockstat_carry carry;
};

#define LOCKSTAT_STALLS 3

/* One run-queue wait, or several with the gaps between them. convoy.c has the unit. */
struct lockstat_stall {
	struct lockstat_span span;
	u32 throttled;
	u32 preempted;
};

/**
 * struct lockstat_stalls - The latest stalls of a thread and of those ahead
 * @list: Oldest first
 * @nr: How many there are
 * @nr_mergeable: How many of the latest came since the thread released a lock
 * @nr_sealed: 1 if the oldest began before the sleep that it was passed to, else 0
 */
struct lockstat_stalls {
	struct lockstat_stall list[LOCKSTAT_STALLS];
	u8 nr;
	u8 nr_mergeable;
	u8 nr_sealed;
};

/**
 * struct lockstat_contention - A thread's outermost wait for a kernel lock
 * @lock: NULL if there is none
 * @began_at: When it began
 * @waker_stamp: That of the thread's last waker by then; another means that it slept
 * @flags: The LCB_F_ flags of its first contention_begin
 * @shadowed: The thread is spinning on an inner lock at the same address
 */
struct lockstat_contention {
	const void *lock;
	u64 began_at;
	u32 waker_stamp;
	u8 flags;
	bool shadowed;
};

/* Noted only while anyone listens; @stamp says which wakeup it was for. */
struct lockstat_waker {
	u32 pid;
	u32 tid;
	u32 stamp;
	struct lockstat_draws draws;
};

/**
 * struct lockstat_thread - What the probes remember about a task
 * @task: The key, only ever compared; pids change at exec
 * @slot: A guess at its cgroup's slot
 * @out_at: When it last left a CPU
 * @woken_at: When it was last woken, or 0 once that wait is booked
 * @leg_at: When the current leg began; @legs is valid only if that is within
 *	the current wait
 * @stalled_until: The end of the latest of @stalls
 * @futex_guess: From its last futex wait that made one
 * @unlimited: Belongs to lockstat_throttle_may_hold()
 * @state: An enum lockstat_state
 * @futex: An enum lockstat_futex; valid while sleeping
 * @handoff: The last wakeup came from a futex call
 * @legs: Only for waits that migrate or may be throttled
 * @stalls: For convoys
 * @waker: For events
 * @contention: Written only by the task itself
 * @by_task: In the table, while it has a task
 * @free: On a free list, while it has none
 *
 * A wakeup can begin while the task is still on its CPU, and shares no lock
 * with the switch. So the waker writes only @woken_at, @handoff and @waker,
 * unless the task is known to be asleep. The switch writes under the run
 * queue's lock. The common case touches the first cache line alone.
 */
struct lockstat_thread {
	const struct task_struct *task;
	const struct lockstat_slot *slot;
	u64 out_at;
	u64 woken_at;
	u64 leg_at;
	u64 stalled_until;
	struct lockstat_futex_guess futex_guess;
	u32 unlimited;
	u8 state;
	u8 futex;
	bool handoff;

	struct lockstat_legs legs __aligned(64);
	struct lockstat_stalls stalls;
	struct lockstat_waker waker;
	struct lockstat_contention contention;
	struct hlist_nulls_node by_task;
	struct list_head free;
};

extern struct hlist_nulls_head *lockstat_thread_chains;
extern unsigned long lockstat_thread_chain_mask;
/* For a guess that is to be wrong about every task. */
extern struct lockstat_thread lockstat_no_thread;

int lockstat_threads_init(void);
void lockstat_threads_exit(void);
size_t lockstat_threads_bytes(void);
unsigned int lockstat_threads_used(void);
unsigned int lockstat_threads_limit(void);
bool lockstat_threads_overflowed(void);

struct lockstat_thread *lockstat_thread_search(const struct task_struct *p);

/* These need interrupts off. */
struct lockstat_thread *lockstat_thread_get(const struct task_struct *p,
					    enum lockstat_state initial);
void lockstat_thread_reset(struct lockstat_thread *t, enum lockstat_state state);
void lockstat_thread_forget(struct lockstat_thread *t);

/*
 * The kernel is built not to conclude this from a pointer's having been used,
 * so each caller's test for NULL would stay on the common path.
 */
#define lockstat_not_null(ptr) ((ptr) ?: (__builtin_unreachable(), NULL))

/* The mask is in bytes, which saves the common path an instruction. */
static __always_inline struct hlist_nulls_head *
lockstat_thread_chain(const struct task_struct *p)
{
	const unsigned long hash = hash_ptr(p, LOCKSTAT_MAX_CHAIN_BITS +
						       ilog2(sizeof(struct hlist_nulls_head)));

	return (void *)lockstat_thread_chains + (hash & lockstat_thread_chain_mask);
}

static __always_inline bool lockstat_thread_is(const struct lockstat_thread *t,
					       const struct task_struct *p)
{
	/* Pairs with the release that publishes the entry. */
	return smp_load_acquire(&t->task) == p;
}

/* @p's entry if it is the first in its chain, as nearly all are. */
static __always_inline struct lockstat_thread *
lockstat_thread_glimpse(const struct task_struct *p)
{
	struct hlist_nulls_node *first = READ_ONCE(lockstat_thread_chain(p)->first);
	struct lockstat_thread *t =
		hlist_nulls_entry(first, struct lockstat_thread, by_task);

	if (likely(!is_a_nulls(first) && lockstat_thread_is(t, p)))
		return lockstat_not_null(t);
	return NULL;
}

static __always_inline struct lockstat_thread *
lockstat_thread_find(const struct task_struct *p)
{
	return lockstat_thread_glimpse(p) ?: lockstat_thread_search(p);
}

/* is_idle_task() would also cover the threads that inject idle time. */
static __always_inline bool lockstat_task_is_idle(const struct task_struct *p)
{
	return !p->pid;
}

/* When the current wait for a CPU began. */
static __always_inline u64
lockstat_thread_runnable_at(const struct lockstat_thread *t)
{
	if (t->state == LOCKSTAT_SLEEPING)
		return max(READ_ONCE(t->woken_at), t->out_at);
	return t->out_at;
}

/* The slot of a task that is on this CPU. @find is asked if our guess is wrong. */
static __always_inline const struct lockstat_slot *
lockstat_thread_slot(struct lockstat_thread *t, const struct task_struct *p,
		     const struct lockstat_slot *(*find)(struct cgroup *))
{
	struct cgroup *cgrp = lockstat_task_cgroup(p);
	const struct lockstat_slot *slot = t->slot;

	if (likely(lockstat_slot_is_for(slot, cgrp)))
		return lockstat_not_null(slot);

	slot = find(cgrp);
	t->slot = slot ?: lockstat_slots;
	return slot;
}

#endif /* _LOCKSTAT_THREADS_H */
