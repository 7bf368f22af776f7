// SPDX-License-Identifier: GPL-2.0
/*
 * No tenant can make the module slow the host. Each scene is held against the
 * same scene without the module. The guest's clock counts instructions, so the
 * figures do not depend on the machine that runs it.
 */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "lib/tenant.h"
#include "lib/test.h"

#define PREEMPT "/sys/kernel/debug/sched/preempt"
/* The worst wakeup can be missed by as much as this. */
#define NAP (50 * USEC)

RELOADING_SANDBOX(intrusion);

/* Runs a worker in the cgroup "bystander", and returns the figure that it gives. */
static uint64_t observe(int priority, worker_fn *fn)
{
	uint64_t *figure = shared_alloc(sizeof(*figure));
	const pid_t pid = worker_spawn("bystander", 0, priority, fn, figure);

	worker_run(pid);
	worker_kill(pid);
	return *figure;
}

static void find_worst_wakeup(void *arg)
{
	const uint64_t end = now_ns() + 1200 * MSEC;
	uint64_t *worst = arg;

	while (now_ns() < end) {
		const uint64_t due = now_ns() + NAP;
		uint64_t late;

		sleep_ns(NAP);
		late = now_ns() - due;
		*worst = late > *worst ? late : *worst;
	}
}

static void count_work(void *arg)
{
	const uint64_t end = now_ns() + 500 * MSEC;
	uint64_t *rounds = arg;

	for (; now_ns() < end; ++*rounds)
		__asm__ volatile(".rept 4000\n\tnop\n\t.endr");
}

struct figures {
	uint64_t worst_wakeup;
	uint64_t work;
};

static struct figures beside_a_throttled_tenant(void)
{
	struct figures figures;

	cgroup_limit("tenant", 2 * MSEC, 100 * MSEC);
	figures.worst_wakeup = observe(50, find_worst_wakeup);
	cgroup_limit("tenant", MSEC, 5 * MSEC);
	figures.work = observe(FAIR, count_work);
	return figures;
}

/* The kernel visits each of them as it throttles. The module must not. */
TEST_F(intrusion, children_of_a_limit)
{
	struct figures bare, loaded;

	NEED_ROOM_FOR_THOUSANDS();
	module_unload();
	tenant_make_empty("tenant", 4000);
	worker_start(worker_spawn("tenant/main", 0, FAIR, spin_forever, NULL));
	bare = beside_a_throttled_tenant();
	module_reload("");
	NEED_METRIC("throttle");
	loaded = beside_a_throttled_tenant();

	CHECK_NEAR("worst wakeup ns", loaded.worst_wakeup, bare.worst_wakeup,
		   15);
	CHECK_NEAR("work done", loaded.work, bare.work, 10);
}

static void make_and_remove(void *dir)
{
	for (;;) {
		MUST(!mkdirat(*(int *)dir, "job", 0755));
		MUST(!unlinkat(*(int *)dir, "job", AT_REMOVEDIR));
		sleep_ns(50 * MSEC);
	}
}

/* For a tracer of mkdir, the kernel takes time quadratic in the depth. */
TEST_F(intrusion, deep_cgroups)
{
	uint64_t bare;
	int dir;

	NEED_ROOM_FOR_THOUSANDS();
	module_unload();
	dir = tenant_make_chain("tenant", 900);
	worker_start(
		worker_spawn("tenant/main", 0, FAIR, make_and_remove, &dir));
	bare = observe(50, find_worst_wakeup);
	module_reload("");
	CHECK_RANGE("worst wakeup ns", observe(50, find_worst_wakeup), 1,
		    bare + 2 * NAP);
}

static void read_humbly(void *done)
{
	const int fd = open(LOCKSTAT_DEVICE, O_RDONLY);
	char text[4096];

	MUST(fd >= 0 && !setpriority(PRIO_PROCESS, 0, 19));
	while (read(fd, text, sizeof(text)) > 0)
		;
	*(volatile bool *)done = true;
}

/* Closing a packet socket waits for a grace period. */
static uint64_t longest_grace_period(void)
{
	volatile bool *done = shared_alloc(sizeof(*done));
	const pid_t reader =
		worker_spawn("busy", 0, FAIR, read_humbly, (void *)done);
	uint64_t longest = 0;

	worker_start(reader);
	while (!*done) {
		const int fd = socket(AF_PACKET, SOCK_RAW, 0);
		const uint64_t start = now_ns();

		MUST(fd >= 0 && !close(fd));
		if (now_ns() - start > longest)
			longest = now_ns() - start;
		sleep_ns(5 * MSEC);
	}
	worker_kill(reader);
	return longest;
}

/* A reader that is starved of CPU time must not be so inside an RCU section. */
TEST_F(intrusion, counting_many_threads)
{
	char modes[128] = "built-in", first[16] = "";

	NEED_ROOM_FOR_THOUSANDS();
	module_reload("");
	tenant_start_sleepers("tenant", 20000);
	for (int i = 0; i < 4; i++)
		worker_start(worker_spawn("busy", 0, FAIR, spin_forever, NULL));

	/* It lists the kernel's modes, with the present one in parentheses. */
	if (!access(PREEMPT, W_OK)) {
		snprintf(modes, sizeof(modes), "%s", file_read(PREEMPT));
		MUST(sscanf(strchr(modes, '('), "(%15[a-z]", first) == 1);
	}
	for (char *mode = strtok(modes, " ()"); mode;
	     mode = strtok(NULL, " ()")) {
		MUST(!first[0] || sandbox_override(PREEMPT, mode, first));
		CHECK_RANGE(format("longest grace period, %s", mode),
			    longest_grace_period(), 1, 50 * MSEC);
	}
}

SANDBOX_MAIN
