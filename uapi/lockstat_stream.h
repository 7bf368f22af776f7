/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The stream of single waits.
 *
 * Every struct here has the same layout for 32-bit and 64-bit callers, starts
 * with its size, and grows only at its end. A caller may pass a larger struct
 * than the module knows if the extra bytes are zero.
 *
 * The ioctls fail with
 *  - ENOTTY: no such ioctl.
 *  - EFAULT: the struct cannot be read or written.
 *  - EINVAL: its size is below the first version's, a value is out of range,
 *    a flag is unknown, or the flags contradict each other.
 *  - E2BIG: it is larger than a page, or sets fields unknown to the module.
 *  - EPERM: the caller lacks CAP_SYS_ADMIN in the initial user namespace, or
 *    lockdown keeps the kernel's addresses confidential.
 *  - EBADF: @cgroup_fd is not a directory of the cgroup v2 hierarchy.
 *  - ESRCH: @pid is not a process.
 *  - EBUSY: LOCKSTAT_MAX_STREAMS are open already.
 *  - ENOMEM: no memory for the rings, or they would take over 1/16 of RAM.
 */
#ifndef _UAPI_LOCKSTAT_STREAM_H
#define _UAPI_LOCKSTAT_STREAM_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define LOCKSTAT_MAX_STREAMS 4
#define LOCKSTAT_MIN_RING_BYTES (1U << 12)
#define LOCKSTAT_DEFAULT_RING_BYTES (1U << 20)
#define LOCKSTAT_MAX_RING_BYTES (1U << 28)

/**
 * enum lockstat_stream_flags - Whose waits to report; with none, everyone's
 * @LOCKSTAT_STREAM_CGROUP: Threads in @cgroup_fd's subtree
 * @LOCKSTAT_STREAM_PROCESS: Threads of the process @pid; not with the above
 * @LOCKSTAT_STREAM_CHILDREN: With LOCKSTAT_STREAM_PROCESS, its descendants too,
 *	up to 32 generations. An orphan leaves the scope unless a subreaper
 *	within it adopts it.
 */
enum lockstat_stream_flags {
	LOCKSTAT_STREAM_CGROUP = 1 << 0,
	LOCKSTAT_STREAM_PROCESS = 1 << 1,
	LOCKSTAT_STREAM_CHILDREN = 1 << 2,
};

/**
 * struct lockstat_stream_open - ioctl(LOCKSTAT_OPEN_STREAM) on /dev/lockstat
 * @size: sizeof(struct lockstat_stream_open)
 * @flags: enum lockstat_stream_flags
 * @cgroup_fd: An open cgroup directory; the stream does not keep it
 * @pid: A process id in the caller's pid namespace
 * @min_ns: Leave out waits shorter than this
 * @sample_period: Of the rest, report one in so many, at random; 0 means 1
 * @ring_bytes: The size of each CPU's ring, a power of two; 0 for the default
 *
 * Returns a new close-on-exec descriptor. The stream runs until that is closed.
 *
 * read() gives whole events, in order of their end for each CPU but not across
 * CPUs. It fails with EINVAL if the buffer is smaller than
 * LOCKSTAT_MAX_EVENT_BYTES, and with EAGAIN if there is none and O_NONBLOCK is
 * set. A blocked read() or poll() wakes about 50 ms after an event at most, or
 * as soon as a ring is half full. A full ring loses the new event.
 */
struct lockstat_stream_open {
	__u32 size;
	__u32 flags;
	__s32 cgroup_fd;
	__s32 pid;
	__aligned_u64 min_ns;
	__u32 sample_period;
	__u32 ring_bytes;
};

/**
 * struct lockstat_stream_stats - ioctl(LOCKSTAT_STREAM_STATS) on a stream
 * @size: sizeof(struct lockstat_stream_stats); set to how much was filled in
 * @reserved: Zero
 * @events: Events put into the rings, whether read yet or not
 * @lost: Events that found their ring full
 */
struct lockstat_stream_stats {
	__u32 size;
	__u32 reserved;
	__aligned_u64 events;
	__aligned_u64 lost;
};

/* The numbers hold no size, so that they stay the same as the structs grow. */
#define LOCKSTAT_IOCTL_TYPE 0xBF
#define LOCKSTAT_OPEN_STREAM _IO(LOCKSTAT_IOCTL_TYPE, 0x40)
#define LOCKSTAT_STREAM_STATS _IO(LOCKSTAT_IOCTL_TYPE, 0x41)

/**
 * enum lockstat_event_type - Why the thread waited; skip unknown types
 * @LOCKSTAT_EVENT_PREEMPT: It lost the CPU while runnable
 * @LOCKSTAT_EVENT_LOCK: It slept on a futex that acts as a lock
 * @LOCKSTAT_EVENT_PARK: It slept on any other futex
 * @LOCKSTAT_EVENT_IO: It slept in iowait
 * @LOCKSTAT_EVENT_SLEEP: It slept for any other reason, or is new
 * @LOCKSTAT_EVENT_KERNEL_SPIN: It spun on a kernel spinlock
 * @LOCKSTAT_EVENT_KERNEL_SLEEP: It waited for any other kernel lock
 *
 * The first five cover a thread's time off the CPU, once. Kernel lock waits are
 * another view: they overlap those, and time on the CPU.
 */
enum lockstat_event_type {
	LOCKSTAT_EVENT_PREEMPT = 1,
	LOCKSTAT_EVENT_LOCK,
	LOCKSTAT_EVENT_PARK,
	LOCKSTAT_EVENT_IO,
	LOCKSTAT_EVENT_SLEEP,
	LOCKSTAT_EVENT_KERNEL_SPIN,
	LOCKSTAT_EVENT_KERNEL_SLEEP,
};

/**
 * enum lockstat_event_flags
 * @LOCKSTAT_EVENT_HANDOFF: The waker's futex call ended the futex wait
 * @LOCKSTAT_EVENT_SHARED: The futex call was not private to the process, so
 *	the word may be in shared memory
 * @LOCKSTAT_EVENT_NO_START: The thread is new, or has slept since before the
 *	module knew it. @start_ns is when it was woken.
 * @LOCKSTAT_EVENT_CULPRIT_IDLE: The main culprit is the idle CPU
 */
enum lockstat_event_flags {
	LOCKSTAT_EVENT_HANDOFF = 1 << 0,
	LOCKSTAT_EVENT_SHARED = 1 << 1,
	LOCKSTAT_EVENT_NO_START = 1 << 2,
	LOCKSTAT_EVENT_CULPRIT_IDLE = 1 << 3,
};

#define LOCKSTAT_EVENT_FRAMES 8
#define LOCKSTAT_MAX_EVENT_BYTES 1024

/**
 * struct lockstat_event - One wait, reported as it ends
 * @size: The distance to the next event. Fields beyond it are absent.
 * @type: enum lockstat_event_type
 * @flags: enum lockstat_event_flags
 * @cpu: Where the wait ended
 * @lost: Events lost on that CPU since its previous event; saturates
 * @start_ns: When the thread left the CPU or met the kernel lock, on
 *	CLOCK_MONOTONIC. It may be before the stream was opened.
 * @runnable_ns: When it became runnable: it was asleep from @start_ns until
 *	then. Equal to @start_ns if preempted, and to @end_ns for kernel locks.
 * @end_ns: When it ran again, or got the kernel lock
 * @throttled_ns: How much of the time from @runnable_ns a quota held it; the
 *	rest is the wakeup or preempt sample
 * @convoy_throttled_ns: How much of a lock sleep a thread ahead was throttled
 * @convoy_preempted_ns: How much of it a thread ahead waited for a CPU
 * @address: The futex word, in the process, or the kernel lock. 0 for
 *	futex_waitv().
 * @cgroup_id: The thread's cgroup
 * @cgroup_row: The row in snapshots that counts its waits, or 0 if there is
 *	none yet
 * @culprit_row: The row of the cgroup that held the CPU for most of the wakeup
 *	or preempt time, or 0 if idle or unknown
 * @culprit_ns: For how long it did; an estimate, if the wait had over 500 changes
 *	of cgroup
 * @pid: The process, in the initial pid namespace
 * @tid: The thread, likewise
 * @ns_pid: The process, in its own pid namespace
 * @ns_tid: The thread, likewise
 * @waker_pid: The process that woke it, in the initial pid namespace; 0 if an
 *	interrupt did, or it was woken before the stream was opened
 * @waker_tid: The waking thread, likewise
 * @comm: The thread's name, padded with NULs
 * @frames: The kernel stack of a kernel lock wait from the lock's slow path
 *	outwards, padded with zeroes
 */
struct lockstat_event {
	__u32 size;
	__u16 type;
	__u16 flags;
	__u32 cpu;
	__u32 lost;
	__aligned_u64 start_ns;
	__aligned_u64 runnable_ns;
	__aligned_u64 end_ns;
	__aligned_u64 throttled_ns;
	__aligned_u64 convoy_throttled_ns;
	__aligned_u64 convoy_preempted_ns;
	__aligned_u64 address;
	__aligned_u64 cgroup_id;
	__aligned_u64 cgroup_row;
	__aligned_u64 culprit_row;
	__aligned_u64 culprit_ns;
	__u32 pid;
	__u32 tid;
	__u32 ns_pid;
	__u32 ns_tid;
	__u32 waker_pid;
	__u32 waker_tid;
	char comm[16];
	__aligned_u64 frames[LOCKSTAT_EVENT_FRAMES];
};

#endif /* _UAPI_LOCKSTAT_STREAM_H */
