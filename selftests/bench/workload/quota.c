// SPDX-License-Identifier: GPL-2.0
/*
 * The case under a CPU limit. lockstat ignores a limit until it has throttled,
 * so this one does that first. Then it is raised out of reach, because the time
 * for which it held the threads would count as the operations' cost.
 */
#define _GNU_SOURCE
#include <err.h>
#include <sched.h>
#include <time.h>

#include "workload.h"

#define CGROUP "quota"
#define TIGHT_LIMIT "1000 10000"
#define LOOSE_LIMIT "400000 100000"
#define PATIENCE_SECONDS 2

static long long cpu_stat(const char *key)
{
	return cgroup_counter(CGROUP, "cpu.stat", key);
}

static void get_throttled(void)
{
	const long long before = cpu_stat("nr_throttled");
	const time_t deadline = time(NULL) + PATIENCE_SECONDS;

	cgroup_write(CGROUP, "cpu.max", TIGHT_LIMIT);
	while (cpu_stat("nr_throttled") == before)
		if (time(NULL) > deadline)
			errx(1, "the limit never throttled");
}

/* The first misses a throttle that ends within its period; the second rounds. */
static long long throttling(void)
{
	return cpu_stat("nr_throttled") + cpu_stat("throttled_usec");
}

double case_quota(void)
{
	long long before;
	double ns;

	cgroup_make(CGROUP);
	cgroup_write(CGROUP, "cgroup.procs", "0");
	get_throttled();
	cgroup_write(CGROUP, "cpu.max", LOOSE_LIMIT);

	before = throttling();
	ns = measure_pipe(CGROUP, sched_getcpu());
	if (throttling() != before)
		errx(1, "the limit throttled during the rounds");
	/* Removing the cgroup would leave every later switch checking for limits. */
	cgroup_write(CGROUP, "cpu.max", "max");
	return ns;
}
