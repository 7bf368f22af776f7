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
 *    lockdown keeps the kernel's addresses confidential. On an open stream,
 *    LOCKSTAT_STREAM_STATS and LOCKSTAT_STREAM_STACKS do not ask for that.
 *  - EBADF: @cgroup_fd is not a directory of the cgroup v2 hierarchy.
 *  - ESRCH: @pid is not a process, or no further thread is waiting.
 *  - EOPNOTSUPP: the kernel has no trace events for perf to sample.
 *  - EBUSY: LOCKSTAT_MAX_STREAMS are open already, or another gives hints.
 *  - ENOMEM: no memory for the call or the rings, or the rings would take over
 *    1/16 of RAM.
 */
#ifndef _UAPI_LOCKSTAT_STREAM_H
#define _UAPI_LOCKSTAT_STREAM_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define LOCKSTAT_MAX_STREAMS 4
#define LOCKSTAT_MIN_RING_BYTES (1U << 12)
#define LOCKSTAT_DEFAULT_RING_BYTES (1U << 20)
#define LOCKSTAT_MAX_RING_BYTES (1U << 28)
#define LOCKSTAT_MAX_STACK_RATE 1000000
#define LOCKSTAT_MAX_CPU_RATE 2000
#define LOCKSTAT_ALL_STACKS 0xffffffffU
/* A chance is a fraction of this. */
#define LOCKSTAT_CERTAIN (1U << 30)

/**
 * enum lockstat_stream_flags - Whose waits to report; with none, everyone's
 * @LOCKSTAT_STREAM_CGROUP: Threads in @cgroup_fd's subtree
 * @LOCKSTAT_STREAM_PROCESS: Threads of the process @pid; not with the above
 * @LOCKSTAT_STREAM_CHILDREN: With LOCKSTAT_STREAM_PROCESS, its descendants too,
 *	up to 32 generations. An orphan leaves the scope unless a subreaper
 *	within it adopts it.
 * @LOCKSTAT_STREAM_CHOSEN_ONLY: Of those, only the waits that are chosen for a
 *	stack. It needs a @stack_rate.
 * @LOCKSTAT_STREAM_CPU: Also sample those threads as they run: see
 *	LOCKSTAT_EVENT_RUNNING. It needs a @stack_rate, and each CPU looks that often
 *	on average, but at most LOCKSTAT_MAX_CPU_RATE times a second. A nohz_full
 *	CPU never does.
 */
enum lockstat_stream_flags {
	LOCKSTAT_STREAM_CGROUP = 1 << 0,
	LOCKSTAT_STREAM_PROCESS = 1 << 1,
	LOCKSTAT_STREAM_CHILDREN = 1 << 2,
	LOCKSTAT_STREAM_CHOSEN_ONLY = 1 << 3,
	LOCKSTAT_STREAM_CPU = 1 << 4,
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
 * @stack_rate: Choose waits, of those that remain, so that each CPU asks for
 *	about so many stacks a second: see struct lockstat_stream_stacks. 0
 *	chooses none, and LOCKSTAT_ALL_STACKS every one.
 * @reserved: Zero
 *
 * Returns a new close-on-exec descriptor. The stream runs until that is closed.
 *
 * read() gives whole events, in order of their end for each CPU but not across
 * CPUs. It fails with EINVAL if the buffer is smaller than
 * LOCKSTAT_MAX_EVENT_BYTES, and with EAGAIN if there is none and O_NONBLOCK is
 * set. A blocked read() or poll() wakes about 50 ms after an event at most (300 ms
 * with LOCKSTAT_STREAM_CHOSEN_ONLY), or as soon as a ring is half full. A full
 * ring loses the new event.
 */
struct lockstat_stream_open {
	__u32 size;
	__u32 flags;
	__s32 cgroup_fd;
	__s32 pid;
	__aligned_u64 min_ns;
	__u32 sample_period;
	__u32 ring_bytes;
	__u32 stack_rate;
	__u32 reserved;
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

/**
 * struct lockstat_stream_stacks - ioctl(LOCKSTAT_STREAM_STACKS) on a stream
 * @size: sizeof(struct lockstat_stream_stacks); set to how much was filled in
 * @tracepoint: Set to the config of a PERF_TYPE_TRACEPOINT event
 * @offset: Set to where in that event's raw data struct lockstat_cue lies
 * @stream: Set to this stream's bit in the cue's @streams
 *
 * The module copies no user memory. For each chosen wait it fires that event in
 * the thread whose stack is wanted, and perf makes the copy. By the time that
 * read() returns a wait, its cues have been fired. A waiter's is left out if the
 * thread had moved on by then, which debugfs's lockstat/health counts.
 *
 * A wait's time asleep and its time runnable each have a chance to get it
 * chosen: certainty if that part passes a threshold, and less in proportion if
 * it is shorter. Each kind of wait has thresholds of its own, which follow the
 * load. A CPU can save up one second's worth of stacks.
 */
struct lockstat_stream_stacks {
	__u32 size;
	__u32 tracepoint;
	__u32 offset;
	__u32 stream;
};

/**
 * enum lockstat_cue_role - Whose stack a cue is for
 * @LOCKSTAT_CUE_WAITER: The thread that waited, before it leaves that call; or one
 *	that was found running
 * @LOCKSTAT_CUE_SLEEPER: Likewise, after a sleep that only the kernel's stack
 *	can explain
 * @LOCKSTAT_CUE_WAKER: The thread that is waking it
 */
enum lockstat_cue_role {
	LOCKSTAT_CUE_WAITER,
	LOCKSTAT_CUE_SLEEPER,
	LOCKSTAT_CUE_WAKER,
};

/**
 * struct lockstat_cue - Asks perf for a stack. A filter can name the fields.
 * @at_ns: When the wait ended, or for a waker when it woke the thread
 * @tid: The thread that waited, in the initial pid namespace
 * @streams: A bit for each stream that chose the wait
 * @role: enum lockstat_cue_role
 */
struct lockstat_cue {
	__aligned_u64 at_ns;
	__u32 tid;
	__u16 streams;
	__u16 role;
};

/**
 * struct lockstat_stream_symbol - ioctl(LOCKSTAT_STREAM_SYMBOL) on a stream
 * @size: sizeof(struct lockstat_stream_symbol); set to how much was filled in
 * @reserved: Zero
 * @address: A return address in the kernel
 * @text: Set to "function+0xoffset/0xsize", as in /proc/PID/stack, and cut to
 *	fit. An address that has no name is given in hexadecimal.
 */
struct lockstat_stream_symbol {
	__u32 size;
	__u32 reserved;
	__aligned_u64 address;
	char text[240];
};

#define LOCKSTAT_MAX_HINTS 64
#define LOCKSTAT_HINT_SECONDS 60

/**
 * struct lockstat_hint - What the futex waits at one site are for
 * @site: From struct lockstat_event; not 0
 * @type: LOCKSTAT_EVENT_LOCK or LOCKSTAT_EVENT_PARK
 * @reserved: Zero
 */
struct lockstat_hint {
	__aligned_u64 site;
	__u32 type;
	__u32 reserved;
};

/**
 * struct lockstat_stream_hints - ioctl(LOCKSTAT_STREAM_HINTS) on a stream
 * @size: sizeof(struct lockstat_stream_hints)
 * @nr: How many of @hints are set. 0 only says that the caller is at work.
 * @hints: A later one for a site replaces an earlier
 *
 * A hint decides whether the futex waits that begin at its site count as lock
 * waits or as parks, for the whole host, and changes nothing else. It lapses
 * after LOCKSTAT_HINT_SECONDS, when the stream is closed, or when a newer one
 * needs its room. A call with a bad hint fails with EINVAL, and gives none.
 *
 * A wait is booked by the hint that it began under, unless it then sleeps for longer
 * than a hint lasts. Until it ends, snapshots and LOCKSTAT_STREAM_WAITER go by the
 * hint that its site has at that moment.
 *
 * The first stream to make this call is the only one that can, until it is closed.
 * Snapshots count hints as in force for LOCKSTAT_HINT_SECONDS after each call.
 *
 * Parks at sites that have no hint, or one that is past half of its life, are a
 * kind of their own in the choice of stacks, with a larger share.
 */
struct lockstat_stream_hints {
	__u32 size;
	__u32 nr;
	struct lockstat_hint hints[LOCKSTAT_MAX_HINTS];
};

/* The numbers hold no size, so that they stay the same as the structs grow. */
#define LOCKSTAT_IOCTL_TYPE 0xBF
#define LOCKSTAT_OPEN_STREAM _IO(LOCKSTAT_IOCTL_TYPE, 0x40)
#define LOCKSTAT_STREAM_STATS _IO(LOCKSTAT_IOCTL_TYPE, 0x41)
#define LOCKSTAT_STREAM_STACKS _IO(LOCKSTAT_IOCTL_TYPE, 0x42)
#define LOCKSTAT_STREAM_SYMBOL _IO(LOCKSTAT_IOCTL_TYPE, 0x43)
#define LOCKSTAT_STREAM_WAITER _IO(LOCKSTAT_IOCTL_TYPE, 0x44)
#define LOCKSTAT_STREAM_HINTS _IO(LOCKSTAT_IOCTL_TYPE, 0x45)

/**
 * enum lockstat_event_type - Why the thread waited; skip unknown types
 * @LOCKSTAT_EVENT_PREEMPT: It lost the CPU while runnable
 * @LOCKSTAT_EVENT_LOCK: It slept on a futex that acts as a lock
 * @LOCKSTAT_EVENT_PARK: It slept on any other futex
 * @LOCKSTAT_EVENT_IO: It slept in iowait
 * @LOCKSTAT_EVENT_SLEEP: It slept for any other reason, or is new
 * @LOCKSTAT_EVENT_KERNEL_SPIN: It spun on a kernel spinlock
 * @LOCKSTAT_EVENT_KERNEL_SLEEP: It waited for any other kernel lock
 * @LOCKSTAT_EVENT_RUNNING: No wait: with LOCKSTAT_STREAM_CPU, a timer found it on
 *	the CPU. The three times are equal, and it is always chosen for a stack.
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
	LOCKSTAT_EVENT_RUNNING,
};

/**
 * enum lockstat_event_flags
 * @LOCKSTAT_EVENT_HANDOFF: The waker's futex call ended the futex wait
 * @LOCKSTAT_EVENT_SHARED: The futex call was not private to the process, so
 *	the word may be in shared memory
 * @LOCKSTAT_EVENT_NO_START: The thread is new, or has slept since before the
 *	module knew it. @start_ns is when it was woken.
 * @LOCKSTAT_EVENT_CULPRIT_IDLE: The main culprit is the idle CPU
 * @LOCKSTAT_EVENT_UNFINISHED: The wait goes on past @end_ns, and the thread is
 *	still asleep if @runnable_ns is no earlier. Its throttled time, convoy
 *	and culprit are not known. With LOCKSTAT_EVENT_NO_START, it began at
 *	@start_ns or before.
 * @LOCKSTAT_EVENT_HINTED: Only a hint made it a lock wait, or a park. Without
 *	that it would have been the other.
 */
enum lockstat_event_flags {
	LOCKSTAT_EVENT_HANDOFF = 1 << 0,
	LOCKSTAT_EVENT_SHARED = 1 << 1,
	LOCKSTAT_EVENT_NO_START = 1 << 2,
	LOCKSTAT_EVENT_CULPRIT_IDLE = 1 << 3,
	LOCKSTAT_EVENT_UNFINISHED = 1 << 4,
	LOCKSTAT_EVENT_HINTED = 1 << 5,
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
 *	of cgroup. With LOCKSTAT_STREAM_CHOSEN_ONLY, it may leave out time on CPUs
 *	that the thread was moved from.
 * @pid: The process, in the initial pid namespace
 * @tid: The thread, likewise
 * @ns_pid: The process, in its own pid namespace
 * @ns_tid: The thread, likewise
 * @waker_pid: The process that woke it, in the initial pid namespace; 0 if an
 *	interrupt did, or it was woken before the stream was opened. A packet on the
 *	loopback device counts as its sender's doing if the sender delivers it, and
 *	some open stream lacks LOCKSTAT_STREAM_CHOSEN_ONLY. A kernel lock wait has
 *	its last sleep's waker.
 * @waker_tid: The waking thread, likewise
 * @comm: The thread's name, padded with NULs
 * @frames: The kernel stack of a kernel lock wait from the lock's slow path
 *	outwards, padded with zeroes
 * @chance: 0 unless the wait was chosen; then how likely that was. Its weight
 *	in a sum over chosen waits is LOCKSTAT_CERTAIN / @chance. A spin gets no
 *	cue, since the copy would keep its lock held.
 * @waker_chance: The same for the waker's stack, which is taken only if the time
 *	asleep got the wait chosen
 * @cue_ns: How much of the time from @runnable_ns went to taking the waker's
 *	stack. The waits that were passed over had no such delay, so leave it out
 *	of a length before weighting that.
 * @site: For a futex wait, a hash of its thread, its user stack pointer, its word
 *	and whether it has a time limit. Waits that share those nearly always have
 *	the same stack. Otherwise 0.
 *
 * The last four are absent in a stream that has no @stack_rate.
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
	__u32 chance;
	__u32 waker_chance;
	__aligned_u64 cue_ns;
	__aligned_u64 site;
};

#define LOCKSTAT_WAITER_REGS 34

/**
 * struct lockstat_stream_waiter - ioctl(LOCKSTAT_STREAM_WAITER) on a stream
 * @size: sizeof(struct lockstat_stream_waiter); set to how much was filled in
 * @first_tid: The lowest thread id to look at, in the initial pid namespace
 * @regs: Set to the thread's user registers, as <asm/ptrace.h> lays them out for
 *	the kernel's architecture. Zeroes for a kernel thread.
 * @event: Set to its wait so far, with LOCKSTAT_EVENT_UNFINISHED
 *
 * Finds the first thread in the stream's scope that is asleep or waiting for a
 * CPU now, apart from sleeping kernel threads. The thread is not stopped: what is
 * then read from its stack is good if a second call gives the same @start_ns.
 */
struct lockstat_stream_waiter {
	__u32 size;
	__u32 first_tid;
	__aligned_u64 regs[LOCKSTAT_WAITER_REGS];
	struct lockstat_event event;
};

#endif /* _UAPI_LOCKSTAT_STREAM_H */
