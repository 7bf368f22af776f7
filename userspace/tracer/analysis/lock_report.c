// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/lock_report.h"

#include <stdlib.h>

const char *const lock_kind_names[NR_LOCK_KINDS] = {
	[LOCK_GLOBAL] = "global",   [LOCK_HEAP] = "heap",
	[LOCK_SHARED] = "shared",   [LOCK_PARKED] = "parked",
	[LOCK_MONITOR] = "monitor", [LOCK_GIL] = "gil",
	[LOCK_KERNEL] = "kernel",
};

static void release_stranger(void *value)
{
	map_free(&((struct stranger *)value)->pids, NULL);
}

static void release_lock(void *value)
{
	struct lock *lock = value;

	free(lock->name);
	map_free(&lock->processes, NULL);
	map_free(&lock->instances, NULL);
	map_free(&lock->strangers, release_stranger);
	shares_free(&lock->waiting);
	shares_free(&lock->releasing);
	sum_free(&lock->waits);
	sum_free(&lock->handoffs);
}

static void release_parks(void *value)
{
	sum_free(&((struct parks *)value)->waits);
}

static void release_function(void *value)
{
	sum_free(&((struct function_waits *)value)->waits);
}

void lock_report_free(struct lock_report *report)
{
	map_free(&report->locks, release_lock);
	map_free(&report->parks, release_parks);
	map_free(&report->functions, release_function);
	sum_free(&report->all_parks);
	others_free(&report->others);
	waiters_free(&report->waiters);
}
