/* SPDX-License-Identifier: GPL-2.0 */
/* When one thread was off the CPU, why, and who woke it. */
#ifndef LOCKSTAT_TRACER_THREADS_ABSENCES_H
#define LOCKSTAT_TRACER_THREADS_ABSENCES_H

#include "tracer/analysis/lock_report.h"
#include "tracer/threads/names.h"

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
	/* Its row in 'locks', and its word. Only ABSENCE_LOCK and a kernel's are certain. */
	const struct lock *lock;
	uint64_t address;
	/* NULL for ABSENCE_PREEMPT. */
	const struct sleep_site *site;
	/* NULL if no thread woke it. */
	struct thread_history *waker;
	uint32_t cpu;
	uint8_t kind;
	bool handoff : 1;
	bool cpu_was_idle : 1;
	/* By a thread of its own process, or by any futex call. */
	bool woken_by_peer : 1;
	bool for_kernel_lock : 1;
	/* A park with no stack to tell by, in a program that has such locks. */
	bool may_be_lock : 1;
	/* The thread's first, before which it was not there or not known. */
	bool is_birth : 1;
	bool is_unfinished : 1;
};

/* The thread was found running. */
struct sample {
	uint64_t ns;
	const struct calls *calls;
};

/* The thread ended another's absence. */
struct wake {
	uint64_t ns;
	const struct thread_history *wakee;
	const struct absence *absence;
};

struct thread_history {
	/* As it was last seen. */
	struct thread thread;
	const struct recorded_cgroup *cgroup;
	/* In order of time; they do not overlap. */
	struct absence *absences;
	size_t nr;
	/* Both in order of time. There are no wakes before traced_link(). */
	struct sample *samples;
	struct wake *wakes;
	size_t nr_samples, nr_wakes;
	/* From its birth or the recording's start, to the last sign of it. */
	uint64_t begin_ns, end_ns;
	uint32_t index;
	/* Otherwise it is outside the scope, and known only as a waker. */
	bool is_recorded;
	bool has_exited;
	/* Some absence may be for a lock. */
	bool may_hide_locks;
};

/* The index of the first absence that ends after @ns; the count if none does. */
size_t absence_after(const struct thread_history *thread, uint64_t ns);
uint64_t absence_throttled_ns(const struct thread_history *thread,
			      size_t index);
uint64_t throttled_between(const struct thread_history *thread, uint64_t from,
			   uint64_t to);
/* Whether one absence covers all of the time from @slack_ns before @ns to after. */
bool was_off_cpu(const struct thread_history *thread, uint64_t ns,
		 uint64_t slack_ns);
/* The opposite, but false too if it may have been unborn or dead by then. */
bool was_seen_running(const struct thread_history *thread, uint64_t ns,
		      uint64_t slack_ns);
/* The index of the first sample at or after @ns; the count if there is none. */
size_t sample_from(const struct thread_history *thread, uint64_t ns);
/*
 * The thread whose progress decided the length of the sleep, or NULL. A disk's
 * time is the disk's, whichever kernel thread passed on the news.
 */
static inline struct thread_history *
absence_awaited(const struct absence *absence)
{
	return absence->lock || (absence->site && !absence->site->is_storage) ?
		       absence->waker :
		       NULL;
}

/* The thread that created it, or NULL. */
static inline struct thread_history *
thread_parent(const struct thread_history *thread)
{
	return thread->nr && thread->absences->is_birth ?
		       thread->absences->waker :
		       NULL;
}

#endif
