/* SPDX-License-Identifier: GPL-2.0 */
/* What one row of a snapshot holds: its histograms and its blame. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_SAMPLES_H
#define LOCKSTAT_COMMON_SNAPSHOT_SAMPLES_H

#include <stddef.h>

#include "common/snapshot/blame.h"
#include "common/snapshot/hist.h"

/* Whatever has a "metric" line: the histograms, and then the counters. */
enum {
	METRIC_BLAME = LOCKSTAT_NR_METRICS,
	METRIC_CONVOY,
	METRIC_WAITING,
	NR_MEASURES
};

extern const char *const metric_names[NR_MEASURES];
extern const char *const metric_descriptions[NR_MEASURES];

extern const struct metric_traits {
	enum lockstat_view view;
	/* It is mostly threads with nothing to do, and so no loss. */
	bool idle;
} metric_traits[LOCKSTAT_NR_METRICS];

/* The culprits that have no path. */
enum unnamed {
	BLAME_SELF,
	BLAME_IDLE,
	BLAME_UNKNOWN,
	/* Cgroups other than the row's own, whose names are not known. */
	BLAME_OTHERS,
	BLAME_EXPIRED,
	/* A real-time or deadline thread had spent its budget. */
	BLAME_BUDGET,
	/* In a window only: the program that took its snapshots. */
	BLAME_READER,
	NR_UNNAMED
};

extern const char *const unnamed_names[NR_UNNAMED];

/* Why a thread ahead of a lock's waiter could not run. */
enum convoy_cause {
	CONVOY_THROTTLED,
	CONVOY_PREEMPTED,
	NR_CONVOY_CAUSES
};

extern const char *const convoy_names[NR_CONVOY_CAUSES];

enum waiting_state {
	WAITING_RUNNABLE,
	WAITING_LOCK,
	WAITING_STOPPED,
	WAITING_FROZEN,
	/* In an uninterruptible sleep. */
	WAITING_BLOCKED,
	NR_WAITING
};

extern const char *const waiting_names[NR_WAITING];

/* Waits under way. These are no counters: a window has those at its end. */
struct waiting {
	uint64_t threads, oldest_ns;
};

struct culprit {
	char *path;
	uint64_t seat;
	struct blame blame;
};

struct samples {
	struct hist hists[LOCKSTAT_NR_METRICS];
	struct blame unnamed[NR_UNNAMED];
	struct culprit *culprits;
	size_t nr_culprits;
	/* Parts of lock_wait. */
	uint64_t convoy_ns[NR_CONVOY_CAUSES];
	/* The CPU time so far of its live real-time and deadline threads. It may fall. */
	uint64_t realtime_ns;
	struct waiting waiting[NR_WAITING];
};

void samples_blame(struct samples *samples, const char *path, uint64_t seat,
		   struct blame blame);
/* Forget the named culprits that have no time. */
void samples_drop_blameless(struct samples *samples);
void samples_add(struct samples *samples, const struct samples *other);
/* Sorts the culprits of both. False if a counter stepped back. */
bool samples_subtract(struct samples *samples, struct samples *earlier);
/*
 * Leave one culprit for each path, largest first. @self becomes BLAME_SELF.
 * Seats are lost, so subtract before this.
 */
void samples_rank_culprits(struct samples *samples, const char *self);
/*
 * The named culprit that is largest with its error taken off, of those that are
 * @least_ns or more with twice their error taken off. NULL if there is none.
 */
const struct culprit *samples_worst_culprit(const struct samples *samples,
					    uint64_t least_ns);
bool samples_empty(const struct samples *samples);
/* The sum of a view's waits, without the idle ones. */
uint64_t samples_view_ns(const struct samples *samples,
			 enum lockstat_view view);
/* wakeup + preempt + throttle */
uint64_t samples_runnable_ns(const struct samples *samples);
/* How often a thread got a CPU. */
uint64_t samples_switches(const struct samples *samples);
/* A mean of fewer threads than this is not worth a word. */
#define FEW_THREADS 0.01
#define STUCK_NS NSEC_PER_SEC
/* Has a wait been under way for that long? */
bool waiting_is_stuck(const struct samples *samples, enum waiting_state state);
uint64_t samples_blame_ns(const struct samples *samples);
/* The share of lock_wait, from 0 to 1, that convoys of this cause took. */
double samples_convoy_share(const struct samples *samples,
			    enum convoy_cause cause);
void samples_free(struct samples *samples);

#endif
