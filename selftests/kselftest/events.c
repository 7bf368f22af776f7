// SPDX-License-Identifier: GPL-2.0
/* The module's trace events, in ftrace and perf. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/handoff.h"
#include "lib/test.h"
#include "lib/tracefs.h"

#define HEALTH "/sys/kernel/debug/lockstat/health"

#define ROUNDS 20
#define ASLEEP (20 * MSEC)
#define DELAY (3 * MSEC)

SANDBOX(events);

static uint64_t delay_of(unsigned int round)
{
	return DELAY;
}

static const struct handoffs *spawn_handoffs(void)
{
	return handoffs_spawn((struct handoffs){ ROUNDS, ASLEEP, delay_of });
}

static bool is_event(const char *line, const char *event)
{
	return strstr(line, format(": %s: ", event));
}

/* An event names the lock and the waker, and fires in the thread that waited. */
TEST_F(events, describe_a_handoff)
{
	const struct handoffs *handoff = spawn_handoffs();
	uint64_t nr = 0, asleep = 0, queued = 0;
	char *trace;

	tracefs_start("lock_wait", "waiter");
	handoffs_run(handoff);
	trace = tracefs_stop();

	for (char *rest = trace, *line; (line = next_line(&rest));) {
		ASSERT_TRUE(is_event(line, "lock_wait"));
		ASSERT_EQ(thread_of(line), handoff->waiter);
		ASSERT_EQ(field(line, "address"), (uintptr_t)&handoff->word);
		ASSERT_EQ(field(line, "waker_tid"), (uint64_t)handoff->waker);
		ASSERT_EQ(field(line, "wait_ns"),
			  field(line, "asleep_ns") + field(line, "queued_ns"));
		nr++;
		asleep += field(line, "asleep_ns");
		queued += field(line, "queued_ns");
	}
	CHECK_EXACT("events", nr, ROUNDS);
	CHECK_NEAR("asleep ns", asleep, ROUNDS * ASLEEP, 5);
	CHECK_NEAR("queued ns", queued, ROUNDS * DELAY, 5);
	EXPECT_NE(strstr(file_read(HEALTH), "\ntrace missed=0\n"), NULL);
	free(trace);
}

static void work_and_rest(void *unused)
{
	for (int i = 0; i < 5; i++) {
		spin_ns(15 * MSEC);
		sleep_ns(5 * MSEC);
	}
	take_naps(NULL);
}

/* Each switch-in has one event of its kind, with the histograms' times. */
TEST_F(events, match_the_histograms)
{
	uint64_t preemptions = 0, parks = 0, sleeps = 0;
	uint64_t queued = 0, throttled = 0;
	struct usage usage;
	char *trace;
	pid_t pid;

	NEED_METRIC("throttle");
	pid = worker_spawn("app", 0, FAIR, work_and_rest, NULL);
	cgroup_limit("app", 10 * MSEC, 50 * MSEC);
	usage = worker_usage(pid);
	tracefs_start("", "app");
	window_open();
	worker_run(pid);
	window_close();
	trace = tracefs_stop();
	usage = worker_usage_since(pid, usage);

	for (char *rest = trace, *line; (line = next_line(&rest));) {
		ASSERT_EQ(thread_of(line), pid);
		if (is_event(line, "kernel_lock_wait"))
			continue;
		preemptions += is_event(line, "preempt_wait");
		parks += is_event(line, "park_wait");
		sleeps += is_event(line, "sleep_wait");
		queued += field(line, "queued_ns");
		throttled += field(line, "throttled_ns");
	}
	CHECK_EXACT("preemptions", preemptions, usage.preemptions);
	CHECK_EXACT("parks", parks, NAPS);
	CHECK_EXACT("other sleeps", sleeps, usage.sleeps - NAPS);
	CHECK_EXACT("queued ns", queued,
		    booked("app", LOCKSTAT_WAKEUP).sum_ns +
			    booked("app", LOCKSTAT_PREEMPT).sum_ns);
	CHECK_AT_LEAST("throttled ns", throttled, 50 * MSEC);
	CHECK_EXACT("throttled ns", throttled,
		    booked("app", LOCKSTAT_THROTTLE).sum_ns);
	free(trace);
}

/* A fast disk may answer before the thread has slept. */
static void wait_for_the_disk(void *path)
{
	static char block[4096] __attribute__((aligned(4096)));
	const int fd = open(path, O_RDONLY | O_DIRECT);
	const uint64_t before = own_sleeps();

	MUST(fd >= 0);
	while (own_sleeps() - before < ROUNDS)
		MUST(pread(fd, block, sizeof(block), 0) == sizeof(block));
}

TEST_F(events, tell_io_from_sleep)
{
	uint64_t nr = 0;
	glob_t disks;
	char *trace;
	pid_t pid;

	if (glob("/dev/{nvme0n1,sda,vda}", GLOB_BRACE, NULL, &disks))
		SKIP(return, "no disk");
	pid = worker_spawn("app", 0, 1, wait_for_the_disk, disks.gl_pathv[0]);
	globfree(&disks);
	tracefs_start("io_wait", "app");
	worker_run(pid);
	trace = tracefs_stop();

	for (char *rest = trace, *line; (line = next_line(&rest));)
		nr += is_event(line, "io_wait") && thread_of(line) == pid;
	CHECK_EXACT("waits for the disk", nr, ROUNDS);
	free(trace);
}

/* A sleep from before the load does not pass for one of no length. */
TEST_F(events, admit_an_unknown_start)
{
	const pid_t pid = worker_spawn("app", 0, 1, take_naps, NULL);
	uint64_t nr = 0;
	char *trace;

	module_reload("");
	tracefs_start("", "app");
	worker_run(pid);
	trace = tracefs_stop();

	for (char *rest = trace, *line; (line = next_line(&rest));) {
		if (!is_event(line, "kernel_lock_wait"))
			ASSERT_EQ(field(line, "no_start"), (uint64_t)!nr++);
	}
	CHECK_AT_LEAST("events", nr, 1 + NAPS);
	free(trace);
}

/* Returns the errno, or 0. The event stays open, and children inherit it. */
static int count_own(const char *id)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = strtoull(id, NULL, 10),
		.exclude_kernel = 1,
		.inherit = 1,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0 ? errno :
								       0;
}

/* A user may count the kernel's events, but not turn these on for the host. */
TEST_F(events, need_privilege_in_perf)
{
	const char *paranoid = "/proc/sys/kernel/perf_event_paranoid";
	glob_t ids;
	pid_t child;

	MUST(sandbox_override(paranoid, "2", file_read(paranoid)));
	MUST(!glob(TRACEFS "/events/{sched/sched_switch,lockstat*/*}/id",
		   GLOB_BRACE, NULL, &ids));
	CHECK_EXACT("the module's events", ids.gl_pathc - 1, 7);
	for (size_t i = 0; i < ids.gl_pathc; i++) {
		const char *id = file_read(ids.gl_pathv[i]);

		MUST(!seteuid(65534));
		EXPECT_EQ(count_own(id), i ? EPERM : 0)
		TH_LOG("%s", ids.gl_pathv[i]);
		MUST(!seteuid(0));
		EXPECT_EQ(count_own(id), 0);
	}
	globfree(&ids);

	/* As when root traces a user's process. */
	MUST(!seteuid(65534));
	child = fork();
	if (!child)
		_exit(0);
	ASSERT_GT(child, 0);
	MUST(waitpid(child, NULL, 0) == child);
}

SANDBOX_MAIN
