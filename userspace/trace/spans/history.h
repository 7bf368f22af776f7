/* SPDX-License-Identifier: GPL-2.0 */
/* When each thread of a recording was off the CPU, and why. */
#ifndef LOCKSTAT_TRACE_SPANS_HISTORY_H
#define LOCKSTAT_TRACE_SPANS_HISTORY_H

#include "trace/analysis/locks.h"

enum absence_kind {
	ABSENCE_PREEMPT,
	ABSENCE_LOCK,
	ABSENCE_IO,
	ABSENCE_SLEEP,
};

/* A wait, in less room. Its throttled part is taken to come before the queued. */
struct absence {
	uint64_t start_ns, runnable_ns, end_ns;
	/* Of this wait and all the thread's earlier ones. */
	uint64_t throttled_sum_ns;
	/* How long the main culprit held the CPU, and its cgroup; NULL if idle. */
	uint64_t culprit_ns;
	const struct recorded_cgroup *culprit;
	/* For ABSENCE_LOCK, what 'locks' calls it. */
	const char *lock;
	uint32_t cpu;
	uint8_t kind;
	bool handoff : 1;
	bool cpu_was_idle : 1;
	/* By a thread of its own process, or by any futex call. */
	bool woken_by_peer : 1;
	bool for_kernel_lock : 1;
	/* A park with no stack to tell by, in a program that has such locks. */
	bool may_be_lock : 1;
};

struct thread_history {
	/* As it was last seen. */
	struct thread thread;
	const struct recorded_cgroup *cgroup;
	/* In order of time; they do not overlap. */
	struct absence *absences;
	size_t nr;
	/* Some absence may be for a lock. */
	bool may_hide_locks;
};

struct history {
	/* Of struct thread_history, by the host's thread id. */
	struct map threads;
	/* Owns the names of locks. */
	struct lock_report locks;
};

/* Fails if time on the CPU cannot be told from the gaps between its waits. */
int check_recording_is_complete(const struct recording *recording);
void history_build(struct history *history, struct recording *recording);
void history_free(struct history *history);

/* The index of the first absence that ends after @ns; the count if none does. */
size_t absence_after(const struct thread_history *thread, uint64_t ns);
uint64_t absence_throttled_ns(const struct thread_history *thread,
			      size_t index);
uint64_t throttled_between(const struct thread_history *thread, uint64_t from,
			   uint64_t to);

#endif
