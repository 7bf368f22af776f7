// SPDX-License-Identifier: GPL-2.0
/* Kprobes can be turned off behind the module's back, which must not hide a quota. */
#include "lib/reader.h"
#include "lib/test.h"

#define PERIOD (50 * MSEC)
#define KPROBES "/sys/kernel/debug/kprobes/enabled"

SANDBOX(disarmed);
SANDBOX(rearmed);

FIXTURE_VARIANT(disarmed)
{
	const char *knob;
	int threads;
	bool has_neighbour;
};

FIXTURE_VARIANT_ADD(disarmed, kprobes){ KPROBES, 1, false };
FIXTURE_VARIANT_ADD(disarmed, beside_a_hog){ KPROBES, 4, true };
FIXTURE_VARIANT_ADD(disarmed, ftrace){ "/proc/sys/kernel/ftrace_enabled", 1,
				       false };

static const char *verdict_over(int seconds)
{
	return json_query(
		format("lockstat diagnose --no-stacks --interval %ds --cgroup %s",
		       seconds, cgroup_path("app")),
		"[.verdict, .confidence, .doubts[0][:15], any(.remedies[]; .kind == \"raise-quota\")] | join(\" \")");
}

static bool rides_on_ftrace(void)
{
	return strstr(
		output_of(
			"grep walk_tg_tree_from /sys/kernel/debug/kprobes/list"),
		"[FTRACE]");
}

TEST_F(disarmed, is_still_quota_bound)
{
	NEED_METRIC("throttle");
	if (strstr(variant->knob, "ftrace") && !rides_on_ftrace())
		SKIP(return, "these kprobes do not use ftrace");
	if (!sandbox_override(variant->knob, "0", "1")) {
		MUST(errno == EOPNOTSUPP);
		SKIP(return, "this kernel does not let ftrace be turned off");
	}
	cgroup_limit("app", PERIOD / 10, PERIOD);
	for (int i = 0; i < variant->threads; i++)
		worker_start(worker_spawn("app", 0, FAIR, spin_forever, NULL));
	if (variant->has_neighbour)
		worker_start(worker_spawn("hog", 0, FAIR, spin_forever, NULL));

	EXPECT_STREQ("kprobes_disarmed",
		     metric_unavailable("throttle") ?: "available");
	EXPECT_STREQ("quota-bound medium cpu.stat counts true",
		     verdict_over(2));
	EXPECT_STREQ(
		"1",
		output_of(
			"lockstat doctor | grep -c '^problem.*kprobes_disarmed'"));
	EXPECT_STREQ(
		"lockstat_kprobes_disarmed 1",
		output_of("lockstat export | grep ^lockstat_kprobes_disarmed"));

	file_write(variant->knob, "1");
	EXPECT_EQ(NULL, metric_unavailable("throttle"));
}

static void *disarm_for_a_while(void *unused)
{
	sleep_ns(2 * SEC);
	file_write(KPROBES, "0");
	sleep_ns(3 * SEC);
	file_write(KPROBES, "1");
	return NULL;
}

/* Both of the window's snapshots find them armed. */
TEST_F(rearmed, within_a_window)
{
	NEED_METRIC("throttle");
	cgroup_limit("app", PERIOD / 10, PERIOD);
	MUST(sandbox_override(KPROBES, "1", "1"));
	worker_start(worker_spawn("app", 0, FAIR, spin_forever, NULL));
	thread_start(disarm_for_a_while, NULL);
	EXPECT_STREQ("quota-bound medium cpu.stat counts true",
		     verdict_over(8));
}

/* Out of step with the quota's periods. */
static void run_in_bursts(void *unused)
{
	for (;;) {
		spin_ns(25 * MSEC);
		sleep_ns(8 * MSEC);
	}
}

/* The outer limit is lifted unseen, and never throttles again. */
TEST_F(rearmed, after_a_lost_end)
{
	uint64_t throttled_ns;
	pid_t pid;

	NEED_METRIC("throttle");
	cgroup_delegate("team");
	cgroup_limit("team", MSEC, SEC);
	pid = worker_spawn("team/app", 0, FAIR, spin_forever, NULL);
	worker_start(pid);
	wait_throttled(pid);
	MUST(sandbox_override(KPROBES, "0", "1"));
	cgroup_write("team", "cpu.max", "max");
	sleep_ns(PERIOD);
	file_write(KPROBES, "1");

	/* After most of its own limit's episodes, it queues behind the hog. */
	cgroup_limit("team/app", PERIOD / 25, PERIOD);
	worker_start(worker_spawn("hog", 0, 1, run_in_bursts, NULL));
	sleep_ns(SEC);
	window_open();
	throttled_ns = cgroup_throttled_ns("team/app");
	sleep_ns(4 * SEC);
	throttled_ns = cgroup_throttled_ns("team/app") - throttled_ns;
	window_close();
	CHECK_NEAR("throttled ns", booked("team/app", LOCKSTAT_THROTTLE).sum_ns,
		   throttled_ns, 4);
}

SANDBOX_MAIN
