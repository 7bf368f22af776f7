// SPDX-License-Identifier: GPL-2.0
/* A verdict heeds freezers, signals, its own reader, and the host that it runs on. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/pool.h"
#include "lib/reader.h"
#include "lib/test.h"

SANDBOX(surroundings);

static const char *diagnosis(const char *cgroup, const char *filter)
{
	return json_query(
		format("lockstat diagnose --no-stacks --interval 1s --cgroup %s",
		       cgroup_path(cgroup)),
		filter);
}

static void have_own_mounts(void)
{
	MUST(!unshare(CLONE_NEWNS));
	MUST(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(!mount("none", "/var/tmp", "tmpfs", 0, NULL));
	MUST(!chdir("/var/tmp"));
}

static const struct pool contended = { 4, sleep_ns, 10 * MSEC, MSEC };

/* Most of its threads were waiting for a lock. The freezer is its parent's. */
TEST_F(surroundings, frozen)
{
	worker_start(
		worker_spawn("box/app", 0, FAIR, run_pool, (void *)&contended));
	sleep_ns(200 * MSEC);
	cgroup_write("box", "cgroup.freeze", "1");
	EXPECT_STREQ("[\"frozen\",false,false]",
		     diagnosis("box/app",
			       "[.verdict, .idle, .locks.deadlocked]"));
	cgroup_write("box", "cgroup.freeze", "0");
	EXPECT_STREQ("lock-bound", diagnosis("box/app", ".verdict"));
}

/* The first letter of the state, in each of the lines of ps that is about @pid. */
static const char *states_in(const char *listing, pid_t pid)
{
	const char *states = "";

	for (const char *line = listing; line; line = strchr(line + 1, '\n')) {
		char *rest;

		if (strtol(line, &rest, 10) == pid)
			states =
				format("%s%c", states, rest[strspn(rest, " ")]);
	}
	return states;
}

TEST_F(surroundings, stopped)
{
	const pid_t pid = worker_spawn("app", 0, FAIR, spin_forever, NULL);
	const char *next_command;
	uint32_t word = 0;

	worker_start(pid);
	worker_stop(pid);
	EXPECT_STREQ("[\"stopped\",false,1]",
		     diagnosis("app",
			       "[.verdict, .idle, .waiting.stopped.threads]"));
	next_command = diagnosis("app", ".next_command");
	EXPECT_STREQ("T", states_in(output_of(next_command), pid));

	/* One job of two is no verdict on the cgroup, which is not idle either. */
	worker_start(worker_spawn("app", 0, FAIR, wait_once, &word));
	EXPECT_STREQ("[\"nothing-found\",false]",
		     diagnosis("app", "[.verdict, .idle]"));
}

/* Its parent cannot be interrupted until it has gone. */
static void block_in_vfork(void *unused)
{
	if (!syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0))
		pause();
}

TEST_F(surroundings, blocked)
{
	worker_start(worker_spawn("app", 0, FAIR, block_in_vfork, NULL));
	EXPECT_STREQ(
		"[\"nothing-found\",\"low\",false,1]",
		diagnosis(
			"app",
			"[.verdict, .confidence, .idle, .waiting.blocked.threads]"));
}

/* Of who delayed /app: the worst neighbour's last name, and whether the reader did. */
static const char *worst_neighbour(void)
{
	return json_query(
		format("lockstat blame --interval 100ms --cgroup %s",
		       cgroup_path("app")),
		".cgroups[0] | [(.advised_against // \"/nobody\" | split(\"/\") | last), .reader_ns > 1e7] | join(\" \")");
}

/* With so many cgroups to read, the reader wants the CPU for most of the window. */
TEST_F(surroundings, reader_is_no_neighbour)
{
	if (IS_DEBUG_KERNEL())
		SKIP(return, "the kernel's own threads are a neighbour here");
	for (int i = 0; i < 400; i++)
		cgroup_create(format("many/%d", i));
	worker_start(worker_spawn("app", 0, FAIR, spin_forever, NULL));
	cgroup_create("shell");
	cgroup_move("shell", getpid());
	worker_pin(0, 0);

	EXPECT_STREQ("nobody true", worst_neighbour());
	EXPECT_STREQ("[]",
		     diagnosis("app",
			       "[.findings[].verdict] - [\"cpu-bound\"]"));
	/* What else runs in the reader's cgroup is a neighbour all the same. */
	worker_start(worker_spawn("shell", 0, FAIR, spin_forever, NULL));
	EXPECT_STREQ("[\"neighbour-bound\"]",
		     diagnosis("app", "[.findings[].verdict]"));
	cgroup_move("/", getpid());
}

TEST_F(surroundings, container_without_the_hosts_cgroupfs)
{
	NEED_METRIC("throttle");
	cgroup_limit("app", 10 * MSEC, 50 * MSEC);
	worker_start(worker_spawn("app", 0, FAIR, spin_forever, NULL));
	cgroup_create("box");
	cgroup_move("box", getpid());
	have_own_mounts();
	MUST(!mkdir("host", 0755) && !unshare(CLONE_NEWCGROUP));

	/* The host's mount is kept out of sight, under a tmpfs. */
	MUST(!mount(CGROUP_MOUNT, "host", NULL, MS_MOVE, NULL));
	MUST(!mount("none", CGROUP_MOUNT, "cgroup2", 0, NULL));
	MUST(!mount("none", "host", "tmpfs", 0, NULL));
	EXPECT_STREQ(
		"cgroup_v2 true",
		json_query(
			"lockstat doctor",
			".findings[] | select(.status == \"problem\") |"
			" \"\\(.check) \\(.remedy | contains(\"/sys/fs/cgroup\"))\""));
	EXPECT_STREQ(
		"0 1",
		reader_query(
			"throttle --interval 500ms",
			"\"\\(.limits | length) \\(.blind_spots | map(select(contains(\"mount\"))) | length)\""));

	/* As the remedy says, at any path. */
	MUST(!umount("host"));
	EXPECT_EQ(0, status_of("lockstat doctor"));
	EXPECT_STREQ("raise-quota",
		     reader_query("throttle --interval 500ms",
				  ".limits[0].remedies[0].kind"));
}

static void create_file(const char *path, const char *text)
{
	MUST(!close(creat(path, 0644)));
	file_write(path, text);
}

static void *steal_time(void *unused)
{
	sleep_ns(SEC);
	file_write("stat", "cpu  1 2 3 4 5 6 7 250 9 10\n");
	return NULL;
}

/* The guest has neither, so its files stand in for those of a host that has. */
TEST_F(surroundings, steal_and_sched_ext)
{
	worker_start(worker_spawn("app", 0, FAIR, spin_forever, NULL));
	worker_start(worker_spawn("hog", 0, FAIR, spin_forever, NULL));
	EXPECT_STREQ(
		"[\"high\",1,0]",
		diagnosis(
			"app",
			"[.confidence, (.remedies | length), .platform.steal_ns]"));

	have_own_mounts();
	create_file("stat", "cpu  1 2 3 4 5 6 7 100 9 10\n");
	MUST(!mount("stat", "/proc/stat", NULL, MS_BIND, NULL));
	MUST(!mount("none", "/sys/kernel", "tmpfs", 0, NULL));
	MUST(!mkdir("/sys/kernel/sched_ext", 0755));
	create_file("/sys/kernel/sched_ext/state", "enabled\n");
	thread_start(steal_time, NULL);
	EXPECT_STREQ(
		"[\"medium\",0,1500000000,[\"A sched_ext sc\",\"The hypervisor\"]]",
		json_query(
			format("lockstat diagnose --no-stacks --interval 3s --cgroup %s",
			       cgroup_path("app")),
			"[.confidence, (.remedies | length), .platform.steal_ns, [.doubts[][:14]]]"));
}

static void storm(void *unused)
{
	sleep_ns(11 * SEC);
	burn_cpu(SEC / 5);
}

TEST_F(surroundings, storm_in_a_long_live_window)
{
	for (int i = 0; i < 4; i++)
		worker_start(worker_spawn("app", 0, FAIR, storm, NULL));
	EXPECT_STREQ(
		"5 true",
		reader_query(
			"report --interval 30s",
			".peak | \"\\(.duration_ns / 1e9 | round) \\(.share > 0.95)\""));
}

SANDBOX_MAIN
