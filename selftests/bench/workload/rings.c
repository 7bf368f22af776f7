// SPDX-License-Identifier: GPL-2.0
/* The cases in which many threads, in many cgroups, pass tokens round rings. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "workload.h"

#define MAX_THREADS 10000
#define QUEUE_PAIRS 100
#define STACK_SIZE (64UL * 1024)
/*
 * In the first trips round a big ring, an operation's cost still drifts by
 * hundreds of instructions, with no tool loaded too.
 */
#define SETTLING_TRIPS 8

struct layout {
	const char *name;
	int nr_cgroups;
	int nr_threads;
	int ring_size;
	bool shuffled;
};

/* The first is the main thread, which keeps the time. */
static struct member {
	int pipe[2];
	int cgroup;
	const struct member *next;
} members[MAX_THREADS];

static _Noreturn void *pass_tokens(void *arg)
{
	const struct member *self = arg;

	for (;;) {
		pipe_wait(self->pipe[0]);
		pipe_wake(self->next->pipe[1]);
	}
}

static void ring_trip(void)
{
	pipe_wake(members->next->pipe[1]);
	pipe_wait(members->pipe[0]);
}

/* In the same way every time. The main thread stays in the first cgroup. */
static void shuffle_cgroups(int nr_threads)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int i = nr_threads - 1; i > 1; i--) {
		struct member *other = &members[1 + nrand48(seed) % i];
		const int cgroup = other->cgroup;

		other->cgroup = members[i].cgroup;
		members[i].cgroup = cgroup;
	}
}

static void link_members(const struct layout *layout)
{
	const rlim_t nr_files = 2 * MAX_THREADS + 100;
	const int size = layout->ring_size;

	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ nr_files, nr_files }))
		err(2, "cannot raise the limit on open files");
	for (int i = 0; i < layout->nr_threads; i++) {
		if (pipe(members[i].pipe))
			err(2, "pipe");
		members[i].next = &members[i - i % size + (i + 1) % size];
		members[i].cgroup = i % layout->nr_cgroups;
	}
	if (layout->shuffled)
		shuffle_cgroups(layout->nr_threads);
}

/* A thread starts in its creator's cgroup, which saves moving each of them. */
static void fill_cgroup(const struct layout *layout, int number)
{
	pthread_attr_t attr;
	pthread_t thread;
	char cgroup[32];

	snprintf(cgroup, sizeof(cgroup), "%s/%d", layout->name, number);
	cgroup_make(cgroup);
	cgroup_write(cgroup, "cgroup.type", "threaded");
	cgroup_write(cgroup, "cgroup.threads", "0");

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	for (int i = 1; i < layout->nr_threads; i++) {
		if (members[i].cgroup != number)
			continue;
		errno = pthread_create(&thread, &attr, pass_tokens,
				       &members[i]);
		if (errno)
			err(2, "pthread_create");
	}
	pthread_attr_destroy(&attr);
	/* Real-time threads would keep the module's worker off the only CPU. */
	if (sched_getscheduler(0) == SCHED_FIFO)
		usleep(1000);
}

static double measure_rings(const struct layout *layout)
{
	cgroup_make(layout->name);
	cgroup_write(layout->name, "cgroup.procs", "0");
	cgroup_write(layout->name, "cgroup.subtree_control", "+cpu");
	link_members(layout);
	for (int number = layout->nr_cgroups - 1; number >= 0; number--)
		fill_cgroup(layout, number);
	sleep(1); /* for the threads to start, and the cgroups to be named */

	for (int i = layout->ring_size; i < layout->nr_threads;
	     i += layout->ring_size)
		pipe_wake(members[i].pipe[1]);
	for (int i = 0; i < SETTLING_TRIPS; i++)
		ring_trip();
	return measure(ring_trip, layout->nr_threads);
}

double case_crowd(void)
{
	return measure_rings(&(struct layout){ "crowd", 1000, MAX_THREADS,
					       MAX_THREADS, false });
}

double case_shuffled(void)
{
	return measure_rings(&(struct layout){ "shuffled", 1000, MAX_THREADS,
					       MAX_THREADS, true });
}

/* First in, first out: each wakee waits behind one thread of every other pair. */
double case_queue(void)
{
	const char *text = getenv("BENCH_QUEUE");
	int pairs = QUEUE_PAIRS;

	if (text && *text)
		pairs = (int)parse_count(text, MAX_THREADS / 2, "pairs");
	set_policy(SCHED_FIFO, 1);
	return measure_rings(
		&(struct layout){ "queue", pairs, 2 * pairs, 2, false });
}
