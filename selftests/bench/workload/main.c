// SPDX-License-Identifier: GPL-2.0
/*
 * Time one kernel operation: workload CASE OPERATIONS CGROUP
 *
 * Prints the nanoseconds that one operation took in the median round, and how
 * many times the workload slept in all, which a tracing tool must have seen.
 *
 * The threads share a CPU under a policy where a wakeup does not preempt. So
 * each operation is exactly one wakeup, one sleep and one switch, and no time
 * passes outside them. The remote cases and "migrate" use a second CPU.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "../marker.h"
#include "workload.h"

static const struct bench_case {
	const char *name;
	double (*run)(void);
	bool always_sleeps;
} cases[] = {
	{ "syscall", case_syscall, false },
	{ "switch", case_switch, true },
	{ "cross", case_cross, true },
	{ "futex", case_futex, true },
	{ "remote", case_remote, false },
	{ "remote-futex", case_remote_futex, false },
	{ "crowd", case_crowd, true },
	{ "shuffled", case_shuffled, true },
	{ "queue", case_queue, true },
	{ "quota", case_quota, true },
	{ "migrate", case_migrate, true },
};

static const char *top_cgroup;
static long operations; /* in a round */
static cpu_set_t given_cpus;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static uint64_t time_round(void (*trip)(void), long trips)
{
	const uint64_t start = now_ns();

	while (trips--)
		trip();
	return now_ns() - start;
}

/* Rounds are long, so that work which a tool does now and then is counted. */
double measure(void (*trip)(void), long operations_in_trip)
{
	const long trips = (operations - 1) / operations_in_trip + 1;
	const int median = ROUNDS / 2;
	uint64_t elapsed[ROUNDS];

	operations = trips * operations_in_trip;
	time_round(trip, trips); /* to warm up */
	mark();
	for (int round = 0; round < ROUNDS; round++)
		elapsed[round] = time_round(trip, trips);
	mark();
	qsort(elapsed, ROUNDS, sizeof(*elapsed), compare);
	return (double)elapsed[median] / (double)operations;
}

long parse_count(const char *text, long max, const char *what)
{
	char *end;
	const long count = strtol(text, &end, 10);

	if (*end || count < 1 || count > max)
		errx(2, "'%s' is not a number of %s from 1 to %ld", text, what,
		     max);
	return count;
}

long long read_counter(const char *path, const char *key)
{
	const size_t length = strlen(key);
	FILE *stream = fopen(path, "r");
	char line[256];

	if (!stream)
		err(2, "%s", path);
	while (fgets(line, sizeof(line), stream)) {
		if (strncmp(line, key, length) != 0 || line[length] != ' ')
			continue;
		fclose(stream);
		return strtoll(strrchr(line, ' '), NULL, 10);
	}
	errx(2, "%s has no %s", path, key);
}

void pipe_wake(int fd)
{
	if (write(fd, "", 1) != 1)
		err(2, "write");
}

void pipe_wait(int fd)
{
	char byte;

	if (read(fd, &byte, 1) != 1)
		errx(2, "the other side has gone");
}

void cgroup_make(const char *cgroup)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", top_cgroup, cgroup);
	if (mkdir(path, 0755) && errno != EEXIST)
		err(2, "%s", path);
}

void cgroup_write(const char *cgroup, const char *file, const char *text)
{
	char path[PATH_MAX];
	FILE *stream;

	snprintf(path, sizeof(path), "%s/%s/%s", top_cgroup, cgroup, file);
	stream = fopen(path, "w");
	if (!stream || fputs(text, stream) < 0 || fclose(stream))
		err(2, "%s", path);
}

long long cgroup_counter(const char *cgroup, const char *file, const char *key)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", top_cgroup, cgroup, file);
	return read_counter(path, key);
}

/* One that taskset gave us, if it gave more than one. */
int other_cpu(void)
{
	const int own = sched_getcpu();

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (cpu != own && CPU_ISSET(cpu, &given_cpus))
			return cpu;
	return !own;
}

void pin(pid_t thread, int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(thread, sizeof(cpus), &cpus))
		err(2, "cannot run on CPU %d", cpu);
}

void run_on_cpu(int cpu)
{
	pin(0, cpu);
}

void set_policy(int policy, int priority)
{
	const struct sched_param param = { .sched_priority = priority };

	if (sched_setscheduler(0, policy, &param))
		err(2, "cannot set the scheduling policy");
}

static long sleeps_so_far(void)
{
	struct rusage self, children;

	getrusage(RUSAGE_SELF, &self);
	getrusage(RUSAGE_CHILDREN, &children);
	return self.ru_nvcsw + children.ru_nvcsw;
}

static const struct bench_case *find_case(const char *name)
{
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		if (!strcmp(cases[i].name, name))
			return &cases[i];
	errx(2, "no case is named '%s'", name);
}

int main(int argc, char **argv)
{
	const struct bench_case *chosen;
	long sleeps, expected;
	double ns;

	if (argc != 4)
		errx(2, "expected CASE OPERATIONS CGROUP");
	chosen = find_case(argv[1]);
	operations = parse_count(argv[2], INT_MAX, "operations");
	top_cgroup = argv[3];

	cgroup_make("a");
	cgroup_write("a", "cgroup.procs", "0");
	if (sched_getaffinity(0, sizeof(given_cpus), &given_cpus))
		err(2, "sched_getaffinity");
	run_on_cpu(sched_getcpu());
	set_policy(SCHED_BATCH, 0);

	sleeps = sleeps_so_far();
	ns = chosen->run();
	sleeps = sleeps_so_far() - sleeps;

	expected = chosen->always_sleeps ? (ROUNDS + 1) * operations : 0;
	if (sleeps < expected * 98 / 100)
		errx(1, "only %ld of %ld operations slept; is the CPU busy?",
		     sleeps, expected);
	printf("%.1f %ld\n", ns, sleeps);
	return 0;
}
