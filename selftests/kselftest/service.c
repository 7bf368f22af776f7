// SPDX-License-Identifier: GPL-2.0
/* The export loop, its history and the doctor, as the module comes and goes. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/reader.h"
#include "lib/test.h"

#define NOBODY 65534
#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

SANDBOX(service);

/* A small disk as the working folder, which goes when the test does. */
static void enter_scratch(void)
{
	MUST(!unshare(CLONE_NEWNS));
	MUST(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(!mount("none", "/var/tmp", "tmpfs", 0, "size=4m,mode=755"));
	MUST(!chdir("/var/tmp"));
}

static bool holds(const char *command)
{
	char *output;
	const int status = shell(command, &output);

	free(output);
	return !status;
}

static bool exports(const char *line)
{
	return holds(format("grep -qsxF '%s' lockstat.prom", line));
}

static bool exports_naps(const char *name, int naps)
{
	return exports(
		format("lockstat_park_wait_seconds_count{cgroup=\"%s\"} %d",
		       cgroup_path(name), naps));
}

static pid_t start_loop(void)
{
	const pid_t pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		MUST(freopen("log", "w", stderr));
		execlp("lockstat", "lockstat", "export", "--textfile", ".",
		       "--interval", "500ms", "--history", "history",
		       "--metric", "park_wait", NULL);
		die("lockstat: %m");
	}
	MUST(pid > 0 && EVENTUALLY(exports("lockstat_up 1")));
	return pid;
}

static int stop_loop(pid_t pid)
{
	int status;

	MUST(!kill(pid, SIGTERM) && waitpid(pid, &status, 0) == pid);
	return status;
}

TEST_F(service, loop_outlives_the_module)
{
	pid_t loop;

	enter_scratch();
	loop = start_loop();
	nap_in("job");
	EXPECT_TRUE(EVENTUALLY(exports_naps("job", NAPS)));

	/* The loop has the device open only while it reads. */
	ASSERT_TRUE(EVENTUALLY(holds("rmmod lockstat 2>&1")));
	module_unload();
	EXPECT_TRUE(EVENTUALLY(exports("lockstat_up 0")));
	EXPECT_FALSE(holds("grep -q cgroup lockstat.prom"));

	MUST(module_try_load(""));
	nap_in("next");
	EXPECT_TRUE(EVENTUALLY(exports_naps("next", NAPS)));
	EXPECT_TRUE(exports("lockstat_up 1"));
	EXPECT_EQ(0, stop_loop(loop));
	EXPECT_STREQ("history lockstat.prom log", output_of("ls -A | xargs"));
	EXPECT_STREQ("2", output_of("wc -l <log"));
}

TEST_F(service, loop_keeps_more_in_the_history_than_it_exports)
{
	pid_t loop;

	enter_scratch();
	loop = start_loop();
	EXPECT_EQ(0, stop_loop(loop));
	EXPECT_TRUE(holds("grep -q '^cgroupfs .*cpuset_cpus=' history/*"));
}

TEST_F(service, loop_outlives_a_full_disk)
{
	pid_t loop;

	enter_scratch();
	loop = start_loop();
	/* The log needs a page before there is none to be had. */
	MUST(holds("fallocate -n -l 4096 log"));
	EXPECT_TRUE(EVENTUALLY(holds(
		"cat /dev/zero >>filler 2>/dev/null; grep -q 'lockstat.prom: No space' log")));
	EXPECT_TRUE(holds(
		"tail -1 lockstat.prom | grep -q '^lockstat_subtree.*_count.* [0-9]*$'"));

	nap_in("job");
	MUST(!unlink("filler"));
	EXPECT_TRUE(EVENTUALLY(exports_naps("job", NAPS)));
	EXPECT_EQ(0, stop_loop(loop));
}

/* "keep SKEW" adds the totals to the history, with a clock SKEW minutes ahead. */
#define KEEP                                                                               \
	"keep() { lockstat snapshot | "                                                    \
	"sed \"s/realtime_ns=[0-9]*/realtime_ns=$(($(date +%s) + 60 * $1))000000000/\" | " \
	"lockstat export --input - --history history; }; "

TEST_F(service, history_makes_room_on_a_full_disk)
{
	enter_scratch();
	MUST(holds(KEEP "keep -8 && keep -6 && keep -4 && keep -2"));
	EXPECT_FALSE(holds("cat /dev/zero >filler 2>/dev/null"));
	nap_in("job");
	EXPECT_TRUE(holds(
		"said=$(lockstat export --history history 2>&1) && echo $said | grep -q 'is full'"));
	EXPECT_TRUE(
		holds(format("grep -q path=%s history/*", cgroup_path("job"))));
	CHECK_RANGE("files", atoi(output_of("ls -A history | wc -l")), 3, 4);
}

/* With a second link to each file, deleting one frees nothing. */
TEST_F(service, history_is_not_emptied_in_vain)
{
	enter_scratch();
	MUST(holds(
		KEEP
		"keep -10 && keep -8 && keep -6 && keep -4 && keep -2 && cp -al history held"));
	EXPECT_FALSE(holds("cat /dev/zero >filler 2>/dev/null"));
	EXPECT_STREQ(
		"1",
		output_of(
			"timeout 1 lockstat export --history history --interval 50ms 2>&1 | grep -c 'No space'"));
	CHECK_RANGE("files", atoi(output_of("ls -A history | wc -l")), 3, 4);
}

/* The clock was set twice. The reader's own CLOCK_MONOTONIC is no help. */
TEST_F(service, since_asks_the_module_how_old_a_snapshot_is)
{
	enter_scratch();
	nap_in("job");
	MUST(holds(KEEP "keep -180"));
	nap_in("job");
	MUST(holds(KEEP "keep -2"));
	nap_in("job");
	EXPECT_STREQ(
		format("%d", 2 * NAPS),
		output_of(format(
			"unshare -Tf --monotonic 86400 lockstat --since 1m --history history --cgroup %s --json 2>said | "
			"jq .cgroups[].metrics.park_wait.count",
			cgroup_path("job"))));
	EXPECT_TRUE(holds("grep -q 'clock has been set' said"));
}

TEST_F(service, since_ends_now_and_names_pods)
{
	enter_scratch();
	MUST(holds("mkdir logs && ln -s gone logs/web_shop_app-" ID ".log"));
	MUST(!setenv("LOCKSTAT_CONTAINER_LOGS", "logs", 1));
	nap_in("crio-" ID);
	MUST(holds("lockstat export --history history"));
	nap_in("crio-" ID);
	nap_in("crio-" ID);
	EXPECT_STREQ(
		format("%d", 2 * NAPS),
		output_of(
			"lockstat --since 1m --history history --pod shop/web --json | jq .cgroups[].metrics.park_wait.count"));
}

#define PROBLEMS                                                               \
	"{ lockstat doctor --json; echo $?; } | jq -r 'numbers, (objects | .findings[] | select(.status == \"problem\").check)' | xargs"

TEST_F(service, doctor)
{
	TH_LOG("\n%s", output_of("lockstat doctor"));
	EXPECT_STREQ("0", output_of(PROBLEMS));
	module_unload();
	EXPECT_STREQ("module 1", output_of(PROBLEMS));
	MUST(module_try_load(""));
	MUST(!setgid(NOBODY) && !setuid(NOBODY));
	EXPECT_STREQ("permissions 1", output_of(PROBLEMS));
}

SANDBOX_MAIN
