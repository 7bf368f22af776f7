// SPDX-License-Identifier: GPL-2.0
/* Storms that work the kernel, and never call the module. */
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../kselftest/lib/cgroup.h"
#include "../kselftest/lib/util.h"
#include "../kselftest/lib/worker.h"
#include "rounds.h"

#define TRACER "/sys/kernel/tracing/instances/lockstat-storm"

void reap(pid_t pid)
{
	MUST(waitpid(pid, NULL, 0) == pid);
}

static pthread_mutex_t mutexes[2];

static void *contend(void *unused)
{
	uint32_t word = 0;

	for (unsigned int i = 0; i < 40; i++) {
		pthread_mutex_lock(&mutexes[i % 2]);
		futex(&word, FUTEX_WAIT_PRIVATE, 0, 20 * USEC);
		pthread_mutex_unlock(&mutexes[i % 2]);
	}
	return NULL;
}

void fight(void)
{
	pthread_mutexattr_t inherit;
	pthread_t threads[4];

	pthread_mutexattr_init(&inherit);
	pthread_mutexattr_setprotocol(&inherit, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&mutexes[0], NULL);
	pthread_mutex_init(&mutexes[1], &inherit);

	for (int i = 0; i < 4; i++)
		threads[i] = thread_start(contend, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

/*
 * The kernel prints under its own lock when a period's timer overruns three times,
 * and lockdep objects. A loaded host can stall a CPU for that long if it is short.
 */
void locks_round(struct gust *gust)
{
	cgroup_write("locks", "cpu.max",
		     gust->rounds % 4 == 3 ? "max" : "20000 200000");
	fight();
}

/* Every other path is one that was used before. */
void cgroups_round(struct gust *gust)
{
	const uint64_t round = gust->rounds;
	const char *name = format("churn%u-%llu", gust->index,
				  round % 2 ? 0ULL : (unsigned long long)round);
	siginfo_t info;
	pid_t pid;

	MUST(!mkdir(cgroup_file(name, ""), 0755));
	pid = fork();
	MUST(pid >= 0);
	if (!pid) {
		cgroup_move(name, 0);
		sleep_ns(10 * USEC);
		_exit(0);
	}
	MUST(!waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT));
	MUST(!info.si_status);
	cgroup_remove(name);
	reap(pid);
}

static void *exec_true(void *unused)
{
	execl("/bin/true", "true", NULL);
	_exit(1);
}

void forks_round(struct gust *gust)
{
	pid_t pids[8];

	for (int i = 0; i < 8; i++) {
		pids[i] = fork();
		MUST(pids[i] >= 0);
		if (!pids[i] && !i)
			pthread_join(thread_start(exec_true, NULL), NULL);
		if (!pids[i])
			_exit(0);
	}
	for (int i = 0; i < 8; i++)
		reap(pids[i]);
}

static void ignore(int signal)
{
}

static void *wait_in_futexes(void *timeout)
{
	uint32_t word = 2;

	for (;;)
		futex(&word, FUTEX_WAIT_PRIVATE, 2, timeout ? SEC : 0);
	return NULL;
}

void signals_round(struct gust *gust)
{
	pid_t pid;

	signal(SIGUSR1, ignore);
	cgroup_create("frozen");
	pid = fork();
	MUST(pid >= 0);
	if (!pid) {
		thread_start(wait_in_futexes, &pid);
		wait_in_futexes(NULL);
	}
	cgroup_move("frozen", pid);

	for (int i = 0; i < 10; i++) {
		for (int j = 0; j < 20; j++)
			MUST(!kill(pid, SIGUSR1));
		MUST(!kill(pid, SIGSTOP));
		sleep_ns(MSEC);
		MUST(!kill(pid, SIGCONT));
		cgroup_write("frozen", "cgroup.freeze", "1");
		sleep_ns(MSEC);
		cgroup_write("frozen", "cgroup.freeze", "0");
	}
	MUST(!kill(pid, SIGKILL));
	reap(pid);
}

void hotplug_round(struct gust *gust)
{
	const int cpu = 1 + (int)(gust->rounds % (uint64_t)(nr_cpus() - 1));
	const char *online =
		format("/sys/devices/system/cpu/cpu%d/online", cpu);

	file_write(online, "0");
	sleep_ns(100 * MSEC);
	file_write(online, "1");
	sleep_ns(300 * MSEC);
}

void tracer_round(struct gust *gust)
{
	static const char *const events[] = {
		"sched/sched_switch",  "sched/sched_waking",
		"cgroup/cgroup_mkdir", "cgroup/cgroup_rmdir",
		"lock/contention_end",
	};

	MUST(!mkdir(TRACER, 0700) || errno == EEXIST);
	for (size_t i = 0; i < 2 * sizeof(events) / sizeof(*events); i++) {
		/* Older kernels lack the last. */
		file_try_write(format(TRACER "/events/%s/enable",
				      events[i / 2]),
			       i % 2 ? "0" : "1");
		sleep_ns(50 * MSEC);
	}
	MUST(!rmdir(TRACER));
}
