// SPDX-License-Identifier: GPL-2.0
/*
 * Waits for the kernel's own locks, from contention_begin to contention_end.
 *
 * Waits nest, and a mutex begins several times for one end, so only a thread's
 * outermost counts. Those in interrupts belong to no thread.
 *
 * The tracepoints fire for this module's locks too, from inside its other
 * probes. So nothing here takes a lock, and nothing that takes a lock may be
 * halfway through a cached counter or an event ring.
 */
#include "kernel_locks.h"

#include <linux/moduleparam.h>

#include "buffer.h"
#include "compat.h"
#include "drops.h"
#include "events.h"
#include "now.h"
#include "threads.h"
#include "tracepoints.h"

static bool kernel_locks = true;
module_param(kernel_locks, bool, 0444);
MODULE_PARM_DESC(kernel_locks,
		 "Measure waits for the kernel's own locks (default Y)");

static bool is_a_threads_wait(void)
{
	return in_task() && !lockstat_task_is_idle(current);
}

static void on_contention_begin(void *data, void *lock, unsigned int flags)
{
	struct lockstat_contention *wait;
	struct lockstat_thread *t;

	if (!is_a_threads_wait())
		return;
	t = lockstat_thread_find(current);
	if (!t)
		return;

	wait = &t->contention;
	if (!wait->lock) {
		/* First, in case we are preempted into another lock's wait. */
		WRITE_ONCE(wait->lock, lock);
		barrier();
		wait->flags = flags;
		wait->shadowed = false;
		wait->waker_stamp = READ_ONCE(t->waker.stamp);
		wait->began_at = lockstat_now();
	} else if (wait->lock == lock && flags == LCB_F_SPIN) {
		/* An rt_mutex and a semaphore start with their spinlock. */
		wait->shadowed = true;
	}
}

static void book_contention(struct lockstat_thread *t)
{
	const struct lockstat_contention *wait = &t->contention;
	const bool spun = (wait->flags & (LCB_F_SPIN | LCB_F_MUTEX)) ==
			  LCB_F_SPIN;
	const struct lockstat_slot *slot =
		lockstat_thread_slot(t, current, lockstat_slot_lookup);
	const u64 now = lockstat_now();

	if (unlikely(!slot || now < wait->began_at)) {
		lockstat_drop(LOCKSTAT_DROP_KERNEL_LOCK);
		return;
	}

	lockstat_book(lockstat_cache(), slot,
		      spun ? LOCKSTAT_KERNEL_SPIN : LOCKSTAT_KERNEL_SLEEP,
		      now - wait->began_at);
	if (lockstat_anyone_listens())
		lockstat_report_contention(t, slot, spun, now);
}

/* This runs with the lock held, so others wait for it too. */
static void on_contention_end(void *data, void *lock, int ret)
{
	struct lockstat_thread *t;
	unsigned long flags;

	if (!is_a_threads_wait())
		return;

	local_irq_save(flags);
	t = lockstat_thread_find(current);
	if (!t || !t->contention.lock) {
		lockstat_drop(LOCKSTAT_DROP_KERNEL_LOCK);
	} else if (t->contention.lock == lock) {
		if (t->contention.shadowed) {
			t->contention.shadowed = false;
		} else {
			book_contention(t);
			t->contention.lock = NULL;
		}
	}
	local_irq_restore(flags);
}

/* The end first, so that no wait begins whose end would go unseen. */
static struct lockstat_probe contention_probes[] = {
	LOCKSTAT_PROBE(contention_end),
	LOCKSTAT_PROBE(contention_begin),
};

/* Returns why kernel locks are not measured, or NULL if they are. */
const char *lockstat_kernel_locks_lacks(void)
{
	if (!LOCKSTAT_TRACES_CONTENTION)
		return "no_tracepoint";
	return kernel_locks ? NULL : "disabled";
}

int lockstat_kernel_locks_init(void)
{
	check_trace_callback_type_contention_begin(on_contention_begin);
	check_trace_callback_type_contention_end(on_contention_end);

	if (lockstat_kernel_locks_lacks())
		return 0;
	return lockstat_probes_attach(contention_probes, ARRAY_SIZE(contention_probes));
}

void lockstat_kernel_locks_exit(void)
{
	if (!lockstat_kernel_locks_lacks())
		lockstat_probes_detach(contention_probes, ARRAY_SIZE(contention_probes));
}
