/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The contract between the lockstat module and the programs that read it:
 * the names in a snapshot, and the arithmetic of its histograms.
 */
#ifndef _UAPI_LOCKSTAT_H
#define _UAPI_LOCKSTAT_H

#include <linux/types.h>

/*
 * Reading the device from open to end of file gives one snapshot, as text.
 *
 * open() fails with
 *  - EBUSY: LOCKSTAT_MAX_READERS descriptors are open already.
 * read() fails with
 *  - ESTALE: the reader paused for so long that cgroups which it had yet to
 *    read were discarded. Open the device again.
 */
#define LOCKSTAT_DEVICE "/dev/lockstat"
#define LOCKSTAT_MAX_READERS 64

/* A snapshot's first line is the magic word, a space and the version. */
#define LOCKSTAT_SNAPSHOT_MAGIC "lockstat-snapshot"
#define LOCKSTAT_SNAPSHOT_VERSION 1

/* No cgroup path in a snapshot is this long, once it is unescaped. */
#define LOCKSTAT_PATH_MAX 4096

/* The "squares" of a blame line are in units of 2^this square nanoseconds. */
#define LOCKSTAT_SQUARES_SHIFT 30

/*
 * The waits of one view never overlap, and so may be added up. Those of
 * different views may be the same time, seen in another way.
 */
enum lockstat_view {
	LOCKSTAT_VIEW_RUNNABLE,
	LOCKSTAT_VIEW_FUTEX,
	LOCKSTAT_VIEW_HANDOFF,
	LOCKSTAT_VIEW_KERNEL_LOCK,
	LOCKSTAT_NR_VIEWS
};

/*
 * A metric's view, whether it is mostly threads with nothing to do, and its
 * description. It expands to the last, which is all that most users of the list
 * want. The others paste a prefix to it, and define the macro of that name.
 */
#define LOCKSTAT_ABOUT(view, idle, description) description

/* X(ID, name, description) for each histogram. New ones go at the end. */
#define LOCKSTAT_METRICS(X)                                                    \
	X(WAKEUP, wakeup, LOCKSTAT_ABOUT(RUNNABLE, 0,                          \
	  "Time from being woken to running, less throttled time"))            \
	X(PREEMPT, preempt, LOCKSTAT_ABOUT(RUNNABLE, 0,                        \
	  "Time from losing the CPU to running again, less throttled time"))   \
	X(THROTTLE, throttle, LOCKSTAT_ABOUT(RUNNABLE, 0,                      \
	  "Time for which a CPU quota throttled a runnable thread"))           \
	X(LOCK_WAIT, lock_wait, LOCKSTAT_ABOUT(FUTEX, 0,                       \
	  "Time from sleeping on a futex that acts as a lock to running"))     \
	X(LOCK_HANDOFF, lock_handoff, LOCKSTAT_ABOUT(HANDOFF, 0,               \
	  "Time from another thread's release of a futex lock to running"))    \
	X(PARK_WAIT, park_wait, LOCKSTAT_ABOUT(FUTEX, 1,                       \
	  "Time from sleeping on a futex that is not a lock to running"))      \
	X(PARK_HANDOFF, park_handoff, LOCKSTAT_ABOUT(HANDOFF, 1,               \
	  "Time from another thread's wake of a parked thread to running"))    \
	X(KERNEL_SPIN, kernel_spin, LOCKSTAT_ABOUT(KERNEL_LOCK, 0,             \
	  "Time spent spinning on a contended kernel spinlock"))               \
	X(KERNEL_SLEEP, kernel_sleep, LOCKSTAT_ABOUT(KERNEL_LOCK, 0,           \
	  "Time spent waiting for any other contended kernel lock"))

enum lockstat_metric {
#define LOCKSTAT_ENUMERATE(id, name, description) LOCKSTAT_##id,
	LOCKSTAT_METRICS(LOCKSTAT_ENUMERATE)
#undef LOCKSTAT_ENUMERATE
	LOCKSTAT_NR_METRICS
};

/*
 * X(ID, name, description) for each reason why a wait is not booked. Each stands
 * for a switch-in with no wakeup or preempt sample, except futex_before_load,
 * kernel_lock and throttle_table_full.
 */
#define LOCKSTAT_DROPS(X)                                                      \
	X(BEFORE_LOAD, before_load,                                            \
	  "The wait began before the module was loaded")                       \
	X(FUTEX_BEFORE_LOAD, futex_before_load,                                \
	  "The futex sleep began before the module was loaded")                \
	X(TASK_TABLE_FULL, task_table_full,                                    \
	  "The task table had no entry to spare for a thread")                 \
	X(MISSED_EVENT, missed_event,                                          \
	  "The kernel did not trace the wait's start, as in CPU hotplug")      \
	X(CLOCK_STEP, clock_step,                                              \
	  "The clock read earlier at the wait's end than at its start")        \
	X(CGROUP_GONE, cgroup_gone,                                            \
	  "An exiting thread waited long after its cgroup was removed")         \
	X(KERNEL_LOCK, kernel_lock,                                            \
	  "A kernel lock wait had no known start, thread or cgroup")           \
	X(THROTTLE_TABLE_FULL, throttle_table_full,                            \
	  "A limit was not timed: its cgroup has no row, or lies too deep")

enum lockstat_drop {
#define LOCKSTAT_ENUMERATE(id, name, description) LOCKSTAT_DROP_##id,
	LOCKSTAT_DROPS(LOCKSTAT_ENUMERATE)
#undef LOCKSTAT_ENUMERATE
	LOCKSTAT_NR_DROPS
};

/*
 * Histograms are log-linear. Buckets are 64 ns wide up to 2,048 ns; from there
 * each doubling is cut into 16, up to 2^36 ns (68.7 s). The last bucket takes
 * everything longer. From 1,024 ns on, a bucket's midpoint is within 1/32 of
 * any value in it.
 */
#define LOCKSTAT_OCTAVE_BITS 4
#define LOCKSTAT_OCTAVE_BUCKETS (1U << LOCKSTAT_OCTAVE_BITS)
#define LOCKSTAT_FIRST_OCTAVE 10
#define LOCKSTAT_OVERFLOW_OCTAVE 36
#define LOCKSTAT_OVERFLOW_BUCKET                                               \
	((LOCKSTAT_OVERFLOW_OCTAVE - LOCKSTAT_FIRST_OCTAVE + 1) *              \
	 LOCKSTAT_OCTAVE_BUCKETS)
#define LOCKSTAT_NR_BUCKETS (LOCKSTAT_OVERFLOW_BUCKET + 1)

/**
 * lockstat_bucket() - Find the bucket that holds a duration
 * @ns: The duration in nanoseconds
 *
 * Return: An index below LOCKSTAT_NR_BUCKETS.
 */
static inline __u32 lockstat_bucket(__u64 ns)
{
	__u32 octave;

	if (__builtin_expect(!!(ns >> LOCKSTAT_OVERFLOW_OCTAVE), 0))
		return LOCKSTAT_OVERFLOW_BUCKET;

	octave = 63 ^ (__u32)__builtin_clzll(ns | 1U << LOCKSTAT_FIRST_OCTAVE);
	return (octave - LOCKSTAT_FIRST_OCTAVE) * LOCKSTAT_OCTAVE_BUCKETS +
	       (__u32)(ns >> (octave - LOCKSTAT_OCTAVE_BITS));
}

/**
 * lockstat_bucket_floor() - Find the shortest duration that a bucket holds
 * @bucket: An index below LOCKSTAT_NR_BUCKETS
 *
 * A bucket ends just short of the next one's floor.
 *
 * Return: The duration in nanoseconds.
 */
static inline __u64 lockstat_bucket_floor(__u32 bucket)
{
	const __u32 finest = LOCKSTAT_FIRST_OCTAVE - LOCKSTAT_OCTAVE_BITS;
	const __u32 group = bucket / LOCKSTAT_OCTAVE_BUCKETS;
	const __u64 step = bucket % LOCKSTAT_OCTAVE_BUCKETS;

	if (!group)
		return step << finest;
	return (LOCKSTAT_OCTAVE_BUCKETS + step) << (finest + group - 1);
}

#endif /* _UAPI_LOCKSTAT_H */
