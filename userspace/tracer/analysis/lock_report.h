/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's waits, added up by lock, by call site and by stack. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_LOCK_REPORT_H
#define LOCKSTAT_TRACER_ANALYSIS_LOCK_REPORT_H

#include "tracer/analysis/others.h"
#include "tracer/analysis/shares.h"
#include "tracer/analysis/sums.h"
#include "tracer/analysis/waiters.h"
#include "tracer/recording/reader.h"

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

void lock_report_free(struct lock_report *report);

#endif
