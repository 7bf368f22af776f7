/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A storm does one unkind thing over and over, in processes of its own, until
 * it is told to stop. Each also copes with the module being unloaded.
 */
#ifndef STRESS_STORMS_H
#define STRESS_STORMS_H

#include <stdbool.h>
#include <stdint.h>

enum storm {
	STORM_LOCKS, /* mutexes, PI mutexes and timeouts, under a quota */
	STORM_CGROUPS, /* created, used and removed, with zombies */
	STORM_FORKS, /* with few pids, and exec from a second thread */
	STORM_SIGNALS, /* at futex waiters; SIGSTOP and the freezer too */
	STORM_HOTPLUG,
	STORM_TRACER, /* ftrace comes and goes on the same tracepoints */
	STORM_READERS, /* 32: quick, slow, a byte at a time, and killed */
	/* Between them, the next three take every place for a stream. */
	STORM_STREAMS,
	STORM_STACKS, /* perf copies the stacks of chosen waits */
	STORM_QUERIES, /* for waiters as they wake and exit, and for symbols */
	STORM_EVENTS, /* the module's trace events go on and off */
	NR_STORMS,
};

void storm_start(enum storm storm);
const char *storm_name(enum storm storm);

/* The fewest rounds that any of its processes has finished. */
uint64_t storm_rounds(enum storm storm);

/* While held, storms close the module's files and open no more. */
void storms_hold(bool held);

/* Ends all storms. Dies if one has failed. */
void storms_stop(void);

#endif /* STRESS_STORMS_H */
