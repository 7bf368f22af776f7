// SPDX-License-Identifier: GPL-2.0
/*
 * The case in which every wait changes CPUs. Two threads have a CPU each. In
 * turn, one wakes the other on its own CPU, where the wakee has to wait, sends
 * it home from that run queue, and sleeps.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

/* One as it is woken, and one from the run queue. */
#define MOVES_IN_A_WAIT 2

static struct side {
	int pipe[2];
	int cpu;
	pid_t thread;
	clockid_t cpu_clock;
	long ran_abroad;
} timer, peer;

static long trips;

static long long cpu_time(const struct side *side)
{
	struct timespec used;

	if (clock_gettime(side->cpu_clock, &used))
		err(2, "clock_gettime");
	return used.tv_sec * 1000000000LL + used.tv_nsec;
}

/* Our waker may not be asleep yet, and would be moved as a running thread. */
static void wait_until_off_cpu(const struct side *side)
{
	long long before = cpu_time(side), after;

	while ((after = cpu_time(side)) != before) {
		before = after;
#ifdef __x86_64__
		/* Where emulated CPUs take turns, this ends ours. */
		__builtin_ia32_pause();
#endif
	}
}

static void wake_and_move(const struct side *self, const struct side *other)
{
	wait_until_off_cpu(other);
	pin(other->thread, self->cpu);
	pipe_wake(other->pipe[1]);
	pin(other->thread, other->cpu);
}

static void wait_for_turn(struct side *self)
{
	pipe_wait(self->pipe[0]);
	self->ran_abroad += sched_getcpu() != self->cpu;
}

static void migrate_trip(void)
{
	wake_and_move(&timer, &peer);
	wait_for_turn(&timer);
	trips++;
}

static void settle(struct side *self)
{
	run_on_cpu(self->cpu);
	self->thread = gettid();
	errno = pthread_getcpuclockid(pthread_self(), &self->cpu_clock);
	if (errno)
		err(2, "pthread_getcpuclockid");
}

static _Noreturn void *run_peer(void *unused __attribute__((unused)))
{
	settle(&peer);
	pipe_wake(timer.pipe[1]);
	for (;;) {
		wait_for_turn(&peer);
		wake_and_move(&peer, &timer);
	}
}

/* A thread that went there and back, and did not run there, moved as it waited. */
static void prove_moves(const struct side *side)
{
	long long moved;
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/task/%d/sched", side->thread);
	moved = read_counter(path, "se.nr_migrations") / MOVES_IN_A_WAIT -
		side->ran_abroad;
	if (moved < trips * 98 / 100)
		errx(1, "only %lld of %ld waits migrated; are the CPUs busy?",
		     moved, trips);
}

double case_migrate(void)
{
	pthread_t thread;
	double ns;

	if (pipe(timer.pipe) || pipe(peer.pipe))
		err(2, "pipe");
	/* In a slow guest the waker's slice would end, and the wakee run there. */
	set_policy(SCHED_FIFO, 1);
	timer.cpu = sched_getcpu();
	peer.cpu = other_cpu();
	settle(&timer);
	errno = pthread_create(&thread, NULL, run_peer, NULL);
	if (errno)
		err(2, "pthread_create");
	pipe_wait(timer.pipe[0]);

	ns = measure(migrate_trip, 2);
	prove_moves(&timer);
	prove_moves(&peer);
	return ns;
}
