// SPDX-License-Identifier: GPL-2.0
#include "tenant.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cgroup.h"
#include "sandbox.h"
#include "util.h"
#include "window.h"
#include "worker.h"

#define THREADS_MAX "/proc/sys/kernel/threads-max"
/* The least that the C library takes is 16 KiB on x86, but 128 KiB on arm64. */
#define STACK_SIZE ((size_t)PTHREAD_STACK_MIN + (16 << 10))

struct tour {
	const char *parent;
	unsigned int nr;
	void (*stay)(const char *cgroup);
};

void tenant_make_empty(const char *parent, unsigned int nr)
{
	cgroup_delegate(parent);
	for (unsigned int i = 0; i < nr; i++)
		MUST(!mkdir(cgroup_file(parent, format("%u", i)), 0755));
}

static void visit_each(void *arg)
{
	const struct tour *tour = arg;
	char cgroup[4096];

	for (unsigned int i = 0; i < tour->nr; i++) {
		snprintf(cgroup, sizeof(cgroup), "%s/%u", tour->parent, i);
		cgroup_move(cgroup, 0);
		tour->stay(cgroup);
	}
}

static void make_and_visit(struct tour tour)
{
	pid_t pid;

	tenant_make_empty(tour.parent, tour.nr);
	pid = worker_spawn(format("%s/0", tour.parent), 0, FAIR, visit_each,
			   &tour);
	worker_run(pid);
	worker_kill(pid);
}

static void park_once(const char *cgroup)
{
	park_times(1, 100 * USEC);
}

void tenant_make_used(const char *parent, unsigned int nr)
{
	make_and_visit((struct tour){ parent, nr, park_once });
}

static void overdraw(const char *cgroup)
{
	cgroup_limit(cgroup, MSEC, 20 * MSEC);
	while (!cgroup_throttled_ns(cgroup))
		sched_yield();
}

void tenant_make_limited(const char *parent, unsigned int nr)
{
	make_and_visit((struct tour){ parent, nr, overdraw });
}

int tenant_make_chain(const char *parent, unsigned int depth)
{
	int dir;

	cgroup_create(parent);
	dir = open(cgroup_file(parent, ""), O_RDONLY | O_DIRECTORY);
	MUST(dir >= 0);
	while (depth--) {
		const int above = dir;

		MUST(!mkdirat(above, "d", 0755));
		dir = openat(above, "d", O_RDONLY | O_DIRECTORY);
		MUST(dir >= 0);
		close(above);
	}
	return dir;
}

struct sleepers {
	unsigned int nr;
	atomic_uint nr_asleep;
};

static void *sleep_for_good(void *arg)
{
	struct sleepers *sleepers = arg;

	sleepers->nr_asleep++;
	for (;;)
		pause();
	return NULL;
}

static void make_sleepers(void *arg)
{
	const struct sleepers *sleepers = arg;
	char *stacks = mmap(NULL, (size_t)sleepers->nr * STACK_SIZE,
			    PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	pthread_attr_t attr;
	pthread_t thread;

	MUST(stacks != MAP_FAILED && !pthread_attr_init(&attr));
	madvise(stacks, (size_t)sleepers->nr * STACK_SIZE, MADV_NOHUGEPAGE);
	for (size_t i = 1; i < sleepers->nr; i++) {
		MUST(!pthread_attr_setstack(&attr, stacks + i * STACK_SIZE,
					    STACK_SIZE));
		MUST(!pthread_create(&thread, &attr, sleep_for_good, arg));
	}
	sleep_for_good(arg);
}

pid_t tenant_start_sleepers(const char *cgroup, unsigned int nr)
{
	struct sleepers *sleepers = shared_alloc(sizeof(*sleepers));
	pid_t pid;

	MUST(sandbox_override(THREADS_MAX, "60000", file_read(THREADS_MAX)));
	sleepers->nr = nr;
	pid = worker_spawn(cgroup, ANY_CPU, FAIR, make_sleepers, sleepers);
	worker_start(pid);
	while (sleepers->nr_asleep < nr) {
		MUST(waitpid(pid, NULL, WNOHANG) == 0);
		sleep_ns(100 * MSEC);
	}
	return pid;
}

uint64_t service_run_throttled(const char *cgroup, uint64_t ns)
{
	pid_t pid;

	window_open();
	cgroup_limit(cgroup, 5 * MSEC, 50 * MSEC);
	pid = worker_spawn(cgroup, 0, FAIR, spin_forever, NULL);
	worker_start(pid);
	sleep_ns(ns);
	/* Or cpu.stat would count the rest of a period in which nobody waits. */
	cgroup_write(cgroup, "cpu.max", "max");
	worker_kill(pid);
	window_close();
	return cgroup_throttled_ns(cgroup);
}
