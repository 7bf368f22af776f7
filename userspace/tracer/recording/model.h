/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording holds, as its writer takes it and its reader gives it. */
#ifndef LOCKSTAT_TRACER_RECORDING_MODEL_H
#define LOCKSTAT_TRACER_RECORDING_MODEL_H

#include "common/util.h"
#include "tracer/recording/cut.h"
#include "uapi/lockstat_stream.h"

#define COMM_SIZE 16
#define STACK_MAX_FRAMES 256

/* A variable this small is taken for one lock, wherever its futex word is. */
#define ONE_LOCK_BYTES 64

/* The words of one lock, such as a rwlock's two, are within these 8 bytes. */
#define LOCK_ALIGN(address) ((address) & ~UINT64_C(7))

enum symbol_kind {
	SYMBOL_CODE,
	SYMBOL_JIT,
	SYMBOL_KERNEL,
	/* A global variable. */
	SYMBOL_DATA,
	/* A word of shared memory: one symbol, whichever process maps it. */
	SYMBOL_SHARED,
	NR_SYMBOL_KINDS
};

/* A frame of a stack, or the place of a lock. What is unknown is "" or 0. */
struct symbol {
	enum symbol_kind kind;
	const char *name, *file;
	/* As the file counts addresses. A call's is that of its last byte. */
	uint64_t address;
	/* From the start of @name, which is @size bytes long. */
	uint64_t offset, size;
	/* Of shared memory, whose files often have one name, such as /dev/zero. */
	uint64_t device, inode;
};

struct stack {
	enum stack_cut cut;
	size_t nr_frames;
	/* Innermost first. */
	const struct symbol **frames;
};

#define THREAD_GO 1

/* Has no padding. A thread that is renamed or calls exec becomes another. */
struct thread {
	/* On the host, and in the thread's own pid namespace. */
	uint32_t pid, tid, ns_pid, ns_tid;
	uint32_t flags;
	/* How many CPUs it was allowed on when first seen; 0 if unknown. */
	uint32_t cpus;
	char comm[COMM_SIZE], process[COMM_SIZE];
};

/*
 * A moment of a thread's life is kept as a wait of no length: LOCKSTAT_EVENT_RUNNING,
 * or one of these, which the module does not report.
 */
#define MOMENT_LAUNCH ((enum lockstat_event_type)64)
#define MOMENT_EXIT ((enum lockstat_event_type)65)

/* struct lockstat_event describes the fields that the two share. */
struct wait {
	enum lockstat_event_type type;
	uint32_t flags, cpu;
	uint64_t start_ns, runnable_ns, end_ns;
	uint64_t throttled_ns, convoy_throttled_ns, convoy_preempted_ns;
	uint64_t address, cgroup_row, culprit_row, culprit_ns;
	/* The waker's tid is 0 if there was none. */
	struct thread thread, waker;
	/* Each of these may be NULL. A sleep may have a kernel stack too. */
	const struct stack *stack, *kernel_stack, *waker_stack;
	const struct symbol *place;
	/* Read as LOCKSTAT_CERTAIN from a recording with no stack rate. */
	uint32_t chance, waker_chance;
	/* The part of its queued time that taking the waker's stack added. */
	uint32_t cue_ns;
	/* Of an unfinished wait: the lock's holder, if that is waiting too. */
	uint32_t holder_tid;
};

/* The limit is as it was when first seen. A quota of 0 is none. */
struct recorded_cgroup {
	uint64_t row, parent_row;
	const char *path;
	uint64_t quota_ns, period_ns, burst_ns;
	/* Namespace, pod and container; NULL or "" if unknown, and read as "". */
	const char *k8s[3];
};

enum scope_kind {
	SCOPE_CGROUP,
	SCOPE_PROCESS,
	SCOPE_COMMAND,
	NR_SCOPE_KINDS
};

enum recording_flags {
	RECORDING_STACKS = 1 << 0,
	RECORDING_FLIGHT = 1 << 1,
	/* The module did not measure it, so its zeroes mean "unknown". */
	RECORDING_NO_THROTTLE = 1 << 2,
	RECORDING_NO_KERNEL_LOCKS = 1 << 3,
	/* It has only the waits that were chosen for a stack. */
	RECORDING_CHOSEN_ONLY = 1 << 4,
	RECORDING_CPU = 1 << 5,
};

struct recording_head {
	const char *program_version, *host, *kernel;
	uint64_t flags;
	/* One moment, on the host's CLOCK_MONOTONIC and on CLOCK_REALTIME. */
	uint64_t start_ns, realtime_ns;
	/* Nothing was left out on purpose if these are 0 and 1. */
	uint64_t min_ns, sample_period;
	/* Online, and of those the ones that the scope could use at the start. */
	uint64_t host_cpus, usable_cpus;
	enum scope_kind scope_kind;
	/* The cgroup's path, the process's number or the command's name. */
	const char *scope;
	/* The cgroup that is the scope, or that held it at the start. */
	uint64_t scope_row;
	/* Of the time namespace of the process, the command, or else the recorder. */
	int64_t clock_offset_ns;
	/* A second, for each CPU; 0 if no wait was passed over. */
	uint64_t stack_rate;
};

/* One moment, on the host's CLOCK_MONOTONIC and on CLOCK_REALTIME. */
struct clock_reading {
	uint64_t ns, realtime_ns;
};

/* Both clocks are slewed alike, so only a step or a suspend changes this. */
static inline int64_t wall_offset_ns(struct clock_reading reading)
{
	return (int64_t)(reading.realtime_ns - reading.ns);
}

/* How far a recording has come, and what it has missed in all. */
struct recording_progress {
	uint64_t end_ns;
	uint64_t lost_waits, lost_stacks;
	/* What the module could not follow anywhere on the host. */
	uint64_t dropped_waits;
};

static inline bool wait_is_futex(const struct wait *wait)
{
	return wait->type == LOCKSTAT_EVENT_LOCK ||
	       wait->type == LOCKSTAT_EVENT_PARK;
}

static inline bool type_is_moment(enum lockstat_event_type type)
{
	return type == LOCKSTAT_EVENT_RUNNING || type == MOMENT_LAUNCH ||
	       type == MOMENT_EXIT;
}

/* These overlap the other waits, and time on the CPU. */
static inline bool wait_is_kernel_lock(const struct wait *wait)
{
	return wait->type == LOCKSTAT_EVENT_KERNEL_SPIN ||
	       wait->type == LOCKSTAT_EVENT_KERNEL_SLEEP;
}

static inline bool wait_is_unfinished(const struct wait *wait)
{
	return wait->flags & LOCKSTAT_EVENT_UNFINISHED;
}

/* For how many waits one stands that had this chance; 0 if it was not chosen. */
static inline double chance_weight(uint32_t chance)
{
	return chance ? (double)LOCKSTAT_CERTAIN / chance : 0;
}

static inline uint64_t wait_ns(const struct wait *wait)
{
	return wait->end_ns - wait->start_ns;
}

static inline uint64_t wait_asleep_ns(const struct wait *wait)
{
	return wait->runnable_ns - wait->start_ns;
}

/* Runnable and not throttled: the wakeup or preempt time. */
static inline uint64_t wait_queued_ns(const struct wait *wait)
{
	return wait->end_ns - wait->runnable_ns - wait->throttled_ns;
}

/* Shortens each part that is longer than what it is a part of. */
static inline void wait_fit_parts(struct wait *wait)
{
	const uint64_t asleep = wait_asleep_ns(wait);

	wait->throttled_ns =
		min_u64(wait->throttled_ns, wait->end_ns - wait->runnable_ns);
	wait->culprit_ns = min_u64(wait->culprit_ns, wait_queued_ns(wait));
	wait->cue_ns = min_u64(wait->cue_ns, wait_queued_ns(wait));
	wait->convoy_throttled_ns = min_u64(wait->convoy_throttled_ns, asleep);
	wait->convoy_preempted_ns = min_u64(wait->convoy_preempted_ns,
					    asleep - wait->convoy_throttled_ns);
}

static inline const char *wait_type_name(enum lockstat_event_type type)
{
	static const char *const names[] = {
		[LOCKSTAT_EVENT_PREEMPT] = "preempt",
		[LOCKSTAT_EVENT_LOCK] = "lock",
		[LOCKSTAT_EVENT_PARK] = "park",
		[LOCKSTAT_EVENT_IO] = "io",
		[LOCKSTAT_EVENT_SLEEP] = "sleep",
		[LOCKSTAT_EVENT_KERNEL_SPIN] = "kernel_spin",
		[LOCKSTAT_EVENT_KERNEL_SLEEP] = "kernel_sleep",
	};

	return (size_t)type < ARRAY_SIZE(names) ? names[type] : NULL;
}

#endif
