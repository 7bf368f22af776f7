/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's waits, added up by lock, by call site and by stack. */
#ifndef LOCKSTAT_TRACE_ANALYSIS_LOCKS_H
#define LOCKSTAT_TRACE_ANALYSIS_LOCKS_H

#include "trace/analysis/others.h"
#include "trace/analysis/shares.h"
#include "trace/analysis/sums.h"
#include "trace/analysis/waiters.h"
#include "trace/recording/reader.h"

enum lock_kind {
	LOCK_GLOBAL,
	LOCK_HEAP,
	LOCK_SHARED,
	LOCK_PARKED,
	LOCK_MONITOR,
	LOCK_GIL,
	LOCK_KERNEL,
	NR_LOCK_KINDS
};

extern const char *const lock_kind_names[NR_LOCK_KINDS];

/* Each process has its own, and a row is of one program. */
static inline bool lock_is_private(enum lock_kind kind)
{
	return kind != LOCK_SHARED && kind != LOCK_KERNEL;
}

/* Other processes than the waiter's, of one name, and the waits that they ended. */
struct stranger {
	const char *process;
	/* A set. */
	struct map pids;
	uint64_t ns;
};

struct lock {
	enum lock_kind kind;
	char *name;
	/* The first to wait. Its process is the only one if @processes has one. */
	struct thread waiter;
	/* Sets: of pids, and of the addresses of the locks that make up this row. */
	struct map processes, instances;
	struct wait_sum waits, handoffs;
	/* The module follows convoys only through futexes that it takes for locks. */
	bool has_convoy;
	/* Of the finished waits. */
	uint64_t convoy_throttled_ns, convoy_preempted_ns;
	struct shares waiting, releasing;
	/* For a kernel lock: of struct stranger, most time first. */
	struct map strangers;
};

/* The lock is told from others of its row by an address. */
static inline bool lock_has_word(const struct lock *lock)
{
	return lock->kind == LOCK_GLOBAL || lock->kind == LOCK_HEAP ||
	       lock->kind == LOCK_SHARED || lock->kind == LOCK_KERNEL;
}

/* Parks that are no waits for a lock. */
struct parks {
	const struct stack *stack;
	struct wait_sum waits;
};

/* The lock waits of one function, whatever the process and the build. */
struct function_waits {
	const char *name;
	struct wait_sum waits;
};

struct lock_report {
	/* Of struct lock, struct parks (both worst first), struct function_waits */
	struct map locks, parks, functions;
	struct wait_sum all_parks;
	struct others others;
	struct waiters waiters;
	/* Parks that no stack explains, and the time that locks likely have in them. */
	uint64_t nr_unexplained, hidden_ns;
	/* Some futex waits were not chosen, so no call site's figures are exact. */
	bool sampled;
	bool has_go;
};

void lock_report_build(struct lock_report *report, struct recording *recording);
void lock_report_free(struct lock_report *report);

/* For naming the locks of single waits. They become empty rows of @report. */
struct lock_finder *lock_finder_new(struct lock_report *report,
				    struct recording *recording);
/* NULL if the wait is not for a lock. */
struct lock *lock_finder_find(struct lock_finder *finder,
			      const struct wait *wait);
/* Adds every wait to the report that the finder was made for. */
void lock_report_fill(struct lock_finder *finder, struct recording *recording);
void lock_finder_free(struct lock_finder *finder);

/* A function's lock waits in two recordings. */
struct change {
	const char *name;
	const struct wait_sum *waits[2];
	/* Seconds of waiting for each second of the recording. */
	double rates[2], errors[2];
};

/* The largest change first. The caller frees the array. */
struct change *lock_reports_compare(const struct lock_report reports[2],
				    struct recording *const recordings[2],
				    size_t *nr);

#endif
