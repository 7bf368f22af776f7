// SPDX-License-Identifier: GPL-2.0
/*
 * The probes' clock: CLOCK_MONOTONIC without a call to the timekeeper.
 *
 * The timekeeper tells us of each update, as it tells KVM, and we keep a copy
 * of its line from the CPU's counter to the time. So we do the vDSO's sum on the
 * vDSO's figures. Nothing is estimated: all CPUs agree, and NTP, a suspend or a
 * change of clock source reaches us as it reaches everyone else.
 */
#include "now.h"

#include <linux/kernel.h>
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

struct lockstat_timebase lockstat_timebase;
u64 lockstat_started_at __read_mostly;

/*
 * Whether this update is the one with which a suspend stops the time, while the
 * counter may run on. The only other in that state is the resume's, which sets
 * the clock.
 */
static bool stops_time(bool was_set)
{
	return system_state == SYSTEM_SUSPEND && !was_set;
}

/* Under the timekeeper's lock, with interrupts off, about once a tick. */
static int on_time_update(struct notifier_block *block, unsigned long was_set,
			  void *timekeeper)
{
	const struct tk_read_base *mono = &((const struct timekeeper *)timekeeper)->tkr_mono;
	struct lockstat_timebase *base = &lockstat_timebase;
	static u64 nr_updates;

	WRITE_ONCE(base->version, 0);
	if (!lockstat_is_counter(mono->clock) || mono->shift > LOCKSTAT_RATE_SHIFT)
		return NOTIFY_OK;

	/* A reader that sees a new figure must see that the version is gone. */
	smp_wmb();
	base->cycles = mono->cycle_last;
	base->ns = ktime_to_ns(mono->base) + (mono->xtime_nsec >> mono->shift);
	base->rate = stops_time(was_set) ?
		0 : (u64)mono->mult << (LOCKSTAT_RATE_SHIFT - mono->shift);
	base->reach = U64_MAX >> fls64(base->rate);
	/* Pairs with lockstat_try_now(). */
	smp_store_release(&base->version, ++nr_updates);
	return NOTIFY_OK;
}

/* First in the chain, since Xen's notifier ends it if a hypercall fails. */
static struct notifier_block time_notifier = {
	.notifier_call = on_time_update,
	.priority = INT_MAX,
};

/* Registering brings the first update. */
int lockstat_now_init(void)
{
	return pvclock_gtod_register_notifier(&time_notifier);
}

/* This takes the timekeeper's lock, so no update is left in our code. */
void lockstat_now_exit(void)
{
	pvclock_gtod_unregister_notifier(&time_notifier);
}
