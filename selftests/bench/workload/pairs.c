// SPDX-License-Identifier: GPL-2.0
/* The cases in which two threads wake each other, and the one with no wait. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

enum side {
	TIMER,
	PEER,
};

static int pipes[2][2];
static pthread_mutex_t mutexes[2] = { PTHREAD_MUTEX_INITIALIZER,
				      PTHREAD_MUTEX_INITIALIZER };
static int peer_cpu;

static void syscall_trip(void)
{
	syscall(SYS_getppid);
}

static void pipe_trip(void)
{
	pipe_wake(pipes[PEER][1]);
	pipe_wait(pipes[TIMER][0]);
}

static _Noreturn void pipe_peer(const char *cgroup)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	cgroup_make(cgroup);
	cgroup_write(cgroup, "cgroup.procs", "0");
	run_on_cpu(peer_cpu);
	for (;;) {
		pipe_wait(pipes[PEER][0]);
		pipe_wake(pipes[TIMER][1]);
	}
}

double measure_pipe(const char *cgroup, int cpu)
{
	double ns;
	pid_t peer;

	if (pipe(pipes[TIMER]) || pipe(pipes[PEER]))
		err(2, "pipe");
	peer_cpu = cpu;
	peer = fork();
	if (peer < 0)
		err(2, "fork");
	if (!peer)
		pipe_peer(cgroup);
	close(pipes[TIMER][1]);
	ns = measure(pipe_trip, 2);
	kill(peer, SIGKILL);
	waitpid(peer, NULL, 0);
	return ns;
}

/* Each side sleeps on its own mutex, which glibc lets the other side unlock. */
static void futex_wake(enum side side)
{
	pthread_mutex_unlock(&mutexes[side]);
}

static void futex_wait(enum side side)
{
	pthread_mutex_lock(&mutexes[side]);
}

static void futex_trip(void)
{
	futex_wake(PEER);
	futex_wait(TIMER);
}

static _Noreturn void *futex_peer(void *unused __attribute__((unused)))
{
	run_on_cpu(peer_cpu);
	for (;;) {
		futex_wait(PEER);
		futex_wake(TIMER);
	}
}

static double measure_futex(int cpu)
{
	pthread_t peer;

	futex_wait(TIMER);
	futex_wait(PEER);
	peer_cpu = cpu;
	errno = pthread_create(&peer, NULL, futex_peer, NULL);
	if (errno)
		err(2, "pthread_create");
	return measure(futex_trip, 2);
}

double case_syscall(void)
{
	return measure(syscall_trip, 1);
}

double case_switch(void)
{
	return measure_pipe("a", sched_getcpu());
}

double case_cross(void)
{
	return measure_pipe("b", sched_getcpu());
}

double case_remote(void)
{
	return measure_pipe("a", other_cpu());
}

double case_futex(void)
{
	return measure_futex(sched_getcpu());
}

double case_remote_futex(void)
{
	return measure_futex(other_cpu());
}
