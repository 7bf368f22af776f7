// SPDX-License-Identifier: GPL-2.0
/* Time that a quota takes is told apart from time that other threads take. */
#include <sys/utsname.h>

#include "lib/test.h"

#define FOREVER (3600 * SEC)
#define DEEPEST_LIMIT 32

SANDBOX(throttle);

/* A worker that spins for as long as it is told, each time it is started. */
struct spinner {
	pid_t pid;
	_Atomic uint64_t until;
	uint64_t started_at;
	uint64_t stopped_at;
	struct usage start;
};

static void spin_on_demand(void *arg)
{
	struct spinner *spinner = arg;

	for (;;) {
		while (now_ns() < spinner->until)
			spin_ns(MSEC);
		spinner->stopped_at = now_ns();
		worker_yield();
	}
}

static struct spinner *spinner_spawn(const char *cgroup)
{
	struct spinner *spinner = shared_alloc(sizeof(*spinner));

	spinner->pid = worker_spawn(cgroup, 0, FAIR, spin_on_demand, spinner);
	return spinner;
}

static void spinner_start(struct spinner *spinner, uint64_t ns)
{
	spinner->start = worker_usage(spinner->pid);
	window_open();
	spinner->started_at = now_ns();
	spinner->until = spinner->started_at + ns;
	worker_start(spinner->pid);
}

/* Returns its wall time less its CPU time. */
static uint64_t spinner_finish(struct spinner *spinner)
{
	worker_wait(spinner->pid);
	window_close();
	return spinner->stopped_at - spinner->started_at -
	       worker_usage_since(spinner->pid, spinner->start).cpu_ns;
}

static uint64_t spinner_run(struct spinner *spinner, uint64_t ns)
{
	spinner_start(spinner, ns);
	return spinner_finish(spinner);
}

/*
 * Lifts the quota of @limited, and only then stops the spinner. One that stops
 * with its quota overdrawn leaves the group throttled for the rest of the
 * period, and cpu.stat counts that time although nobody waits.
 */
static uint64_t spinner_release(struct spinner *spinner, const char *limited)
{
	cgroup_write(limited, "cpu.max", "max");
	spinner->until = 0;
	return spinner_finish(spinner);
}

static uint64_t spinner_run_under(struct spinner *spinner, const char *limited,
				  uint64_t ns)
{
	spinner_start(spinner, FOREVER);
	sleep_ns(ns);
	return spinner_release(spinner, limited);
}

static uint64_t throttle_ns(const char *cgroup)
{
	return booked(cgroup, LOCKSTAT_THROTTLE).sum_ns;
}

/* A thread that has the CPU to itself loses time only to its quota. */
TEST_F(throttle, lone_spinner)
{
	uint64_t truth;

	NEED_METRIC("throttle");
	cgroup_limit("app", 10 * MSEC, 50 * MSEC);
	spinner_run_under(spinner_spawn("app"), "app", 3 * SEC);

	truth = cgroup_throttled_ns("app");
	CHECK_AT_LEAST("throttled_usec in ns", truth, 2 * SEC);
	CHECK_NEAR("throttle ns", throttle_ns("app"), truth, 2);
	CHECK_RANGE("wakeup + preempt ns", booked_queued_ns("app"), 0,
		    truth / 100);
}

/* A child shows its parent's quota, and no neighbour is blamed for that. */
TEST_F(throttle, parents_quota_beside_a_hog)
{
	uint64_t lost;

	NEED_METRIC("throttle");
	cgroup_limit("pod", 20 * MSEC, 100 * MSEC);
	cgroup_write("pod", "cgroup.subtree_control", "+cpu");
	worker_start(worker_spawn("hog", 0, FAIR, spin_forever, NULL));
	lost = spinner_run_under(spinner_spawn("pod/app"), "pod", 4 * SEC);

	CHECK_EXACT("the child's own cpu.stat", cgroup_throttled_ns("pod/app"),
		    0);
	CHECK_NEAR("throttle ns", throttle_ns("pod/app"),
		   cgroup_throttled_ns("pod"), 2);
	CHECK_NEAR("runnable ns", booked_runnable_ns("pod/app"), lost, 2);
	CHECK_NEAR("the hog's blame", blamed_ns("pod/app", cgroup_path("hog")),
		   lost - cgroup_throttled_ns("pod"), 5);
	CHECK_EXACT("all blame", blamed_ns("pod/app", NULL),
		    booked_queued_ns("pod/app"));
}

/* Time in which two limits both hold a thread counts once. */
TEST_F(throttle, nested_limits)
{
	struct spinner *spinner;
	uint64_t lost;

	NEED_METRIC("throttle");
	cgroup_limit("outer", 30 * MSEC, 170 * MSEC);
	cgroup_write("outer", "cgroup.subtree_control", "+cpu");
	cgroup_limit("outer/inner", 7 * MSEC, 40 * MSEC);
	/* With a sibling to drain it, the outer limit binds too. */
	worker_start(worker_spawn("outer/other", 0, FAIR, spin_forever, NULL));
	spinner = spinner_spawn("outer/inner");
	spinner_start(spinner, FOREVER);
	sleep_ns(3 * SEC);
	cgroup_write("outer/inner", "cpu.max", "max");
	lost = spinner_release(spinner, "outer");

	CHECK_AT_LEAST("inner throttled_usec in ns",
		       cgroup_throttled_ns("outer/inner"), 1);
	CHECK_NEAR("runnable ns", booked_runnable_ns("outer/inner"), lost, 2);
	CHECK_RANGE("throttle ns", throttle_ns("outer/inner"),
		    lost - cgroup_usage_ns("outer/other") - lost / 50,
		    lost + lost / 50);
}

/* From 6.18 on, a thread must run to be held, and so a wait has one episode. */
static bool throttles_whole_groups(void)
{
	struct utsname name;

	MUST(!uname(&name));
	return strverscmp(name.release, "6.18") < 0;
}

/*
 * A light thread's waits outlast the episodes that a CPU remembers, and are only
 * partly throttled. It is held when its heavy sibling is, whose waits are short.
 */
TEST_F(throttle, long_waits_under_nested_limits)
{
	uint64_t truth;
	pid_t light, heavy, other;

	NEED_METRIC("throttle");
	if (!throttles_whole_groups())
		SKIP(return, "this kernel throttles each thread by itself");
	cgroup_limit("outer", 16 * MSEC, 29 * MSEC);
	cgroup_delegate("outer");
	cgroup_limit("outer/inner", 9 * MSEC, 41 * MSEC);
	cgroup_delegate("outer/inner");
	light = worker_spawn("outer/inner/light", 0, FAIR, spin_forever, NULL);
	cgroup_write("outer/inner/light", "cpu.weight", "1");
	/* All start together. Alone, the light one would have many short waits. */
	heavy = worker_spawn("outer/inner/heavy", 0, FAIR, spin_forever, NULL);
	/* At 1,000 ticks a second, the light one's turns are short and so come often. */
	cgroup_write("outer/inner/heavy", "cpu.weight", "200");
	other = worker_spawn("outer/other", 0, FAIR, spin_forever, NULL);
	window_open();
	worker_start(light);
	worker_start(heavy);
	worker_start(other);
	sleep_ns(4 * SEC);
	cgroup_write("outer/inner", "cpu.max", "max");
	cgroup_write("outer", "cpu.max", "max");
	worker_stop(light);
	window_close();

	truth = throttle_ns("outer/inner/heavy");
	CHECK_RANGE("the heavy one's throttle ns", truth, 2 * SEC,
		    cgroup_throttled_ns("outer") +
			    cgroup_throttled_ns("outer/inner"));
	CHECK_RANGE("the light one's waits",
		    booked_switches("outer/inner/light"), 1, 10);
	CHECK_NEAR("its throttle ns", throttle_ns("outer/inner/light"), truth,
		   2);
}

/* Limits are timed down to a depth. The episodes of deeper ones are counted. */
TEST_F(throttle, deep_limits)
{
	char timed[128] = "d", untimed[sizeof(timed) + 2];

	NEED_METRIC("throttle");
	/* The test's own cgroup is the first level. */
	for (int level = 2; level < DEEPEST_LIMIT; level++) {
		cgroup_delegate(timed);
		snprintf(timed + strlen(timed), 3, "/d");
	}
	snprintf(untimed, sizeof(untimed), "%s/d", timed);
	cgroup_delegate(timed);
	cgroup_limit(timed, 10 * MSEC, 50 * MSEC);
	spinner_run_under(spinner_spawn(untimed), timed, SEC);
	CHECK_NEAR("throttle ns", throttle_ns(untimed),
		   cgroup_throttled_ns(timed), 2);
	CHECK_EXACT("drops", dropped("throttle_table_full"), 0);

	cgroup_limit(untimed, 10 * MSEC, 50 * MSEC);
	spinner_run_under(spinner_spawn(untimed), untimed, SEC);
	CHECK_AT_LEAST("drops one level further down",
		       dropped("throttle_table_full"), 10);
}

/* All who run this wake at the same moment, so all but one must wait. */
static void take_turns(void *unused)
{
	for (;;) {
		sleep_ns(8 * MSEC - now_ns() % (8 * MSEC));
		spin_ns(MSEC);
	}
}

/* A quota does not bind real-time threads, so their waits are not its doing. */
TEST_F(throttle, fifo_is_exempt)
{
	NEED_METRIC("throttle");
	/* Its children have no cpu controller, so they share its run queue. */
	cgroup_limit("app", 5 * MSEC, 100 * MSEC);
	for (int i = 0; i < 2; i++)
		worker_start(worker_spawn("app/fifo", 0, 1, take_turns, NULL));
	spinner_run(spinner_spawn("app/fair"), SEC);

	CHECK_AT_LEAST("fair throttle ns", throttle_ns("app/fair"), SEC / 2);
	CHECK_AT_LEAST("FIFO wakeup + preempt ns", booked_queued_ns("app/fifo"),
		       50 * MSEC);
	CHECK_EXACT("FIFO throttle samples",
		    booked("app/fifo", LOCKSTAT_THROTTLE).count, 0);
}

static void wake_into(struct __test_metadata *_metadata, const char *cgroup)
{
	const uint64_t lost = spinner_run(spinner_spawn(cgroup), 0);

	CHECK_AT_LEAST("delay", lost, 100 * MSEC);
	CHECK_NEAR("throttle ns", throttle_ns(cgroup), lost, 5);
	CHECK_NEAR("runnable ns", booked_runnable_ns(cgroup), lost, 2);
}

static void exhaust_quota(void)
{
	pid_t pid;

	cgroup_limit("app", 10 * MSEC, SEC);
	pid = worker_spawn("app/burner", 0, FAIR, spin_forever, NULL);
	worker_start(pid);
	/* The first period is a short one. */
	sleep_ns(SEC);
	while (cgroup_throttled_ns("app") < SEC)
		sleep_ns(50 * MSEC);
	wait_throttled(pid);
}

/* A thread woken into a throttled group waits for the quota, not for a CPU. */
TEST_F(throttle, wake_into_throttled_group)
{
	NEED_METRIC("throttle");
	exhaust_quota();
	wake_into(_metadata, "app/sleeper");
}

/* A group that is born under a throttled parent is throttled from the start. */
TEST_F(throttle, created_while_throttled)
{
	NEED_METRIC("throttle");
	exhaust_quota();
	cgroup_write("app", "cgroup.subtree_control", "+cpu");
	wake_into(_metadata, "app/new");
}

static void write_max(pid_t pid)
{
	cgroup_write("app", "cpu.max", "max");
}

static void move_out(pid_t pid)
{
	cgroup_move("free", pid);
}

/* A new group is likely to get the address of one that was just freed. */
static void toggle_controller(pid_t pid)
{
	cgroup_write("", "cgroup.subtree_control", "-cpu");
	sleep_ns(200 * MSEC);
	cgroup_write("", "cgroup.subtree_control", "+cpu");
}

static void remove_and_create(pid_t pid)
{
	move_out(pid);
	cgroup_remove("app");
	sleep_ns(200 * MSEC);
	cgroup_create("app");
	cgroup_move("app", pid);
}

SANDBOX(upset);

FIXTURE_VARIANT(upset)
{
	void (*end_throttling)(pid_t pid);
	const char *home;
};

FIXTURE_VARIANT_ADD(upset, write_max){ write_max, "app" };
FIXTURE_VARIANT_ADD(upset, move_cgroup){ move_out, "free" };
FIXTURE_VARIANT_ADD(upset, disable_cpu){ toggle_controller, "app" };
FIXTURE_VARIANT_ADD(upset, rmdir){ remove_and_create, "app" };

static void check_not_throttled(struct __test_metadata *_metadata,
				struct spinner *spinner, const char *cgroup)
{
	uint64_t lost;

	worker_start(worker_spawn("hog", 0, FAIR, spin_forever, NULL));
	lost = spinner_run(spinner, SEC / 2);
	CHECK_EXACT("throttle ns afterwards", throttle_ns(cgroup), 0);
	CHECK_NEAR("wakeup + preempt ns afterwards", booked_queued_ns(cgroup),
		   lost, 2);
}

/* However throttling ends, it leaves no wild value, and ends in the books. */
TEST_F(upset, while_throttled)
{
	struct spinner *spinner;
	uint64_t lost;

	NEED_METRIC("throttle");
	cgroup_create("free");
	cgroup_limit("app", 5 * MSEC, SEC);
	spinner = spinner_spawn("app");
	spinner_start(spinner, 2 * SEC);
	sleep_ns(1300 * MSEC);
	wait_throttled(spinner->pid);
	variant->end_throttling(spinner->pid);
	lost = spinner_finish(spinner);

	CHECK_NEAR("runnable ns",
		   booked_runnable_ns("app") + booked_runnable_ns("free"), lost,
		   2);
	CHECK_NEAR("throttle ns", throttle_ns("app") + throttle_ns("free"),
		   lost, 5);
	check_not_throttled(_metadata, spinner, variant->home);
}

/* A group that was throttled at load is measured rightly from then on. */
TEST_F(throttle, load_while_throttled)
{
	struct spinner *spinner;
	uint64_t lost;

	NEED_METRIC("throttle");
	cgroup_limit("app", 5 * MSEC, 200 * MSEC);
	spinner = spinner_spawn("app");
	module_unload();
	spinner->until = UINT64_MAX;
	worker_start(spinner->pid);
	wait_throttled(spinner->pid);
	MUST(module_try_load(""));
	worker_stop(spinner->pid);

	lost = spinner_run_under(spinner, "app", 2 * SEC);
	CHECK_NEAR("throttle ns", throttle_ns("app"), lost, 2);
	check_not_throttled(_metadata, spinner, "app");
}

/*
 * Without ftrace or a jump, an x86 kprobe is a breakpoint, and its handler
 * counts as an NMI. Lockdep objects if that takes a lock that a worker takes too.
 */
TEST_F(throttle, probe_as_a_breakpoint)
{
	const char *optimize = "/proc/sys/debug/kprobes-optimization";
	uint64_t lost;

	NEED_METRIC("throttle");
	if (!access(optimize, F_OK))
		MUST(sandbox_override(optimize, "0", file_read(optimize)));

	cgroup_limit("first", 5 * MSEC, 50 * MSEC);
	spinner_run_under(spinner_spawn("first"), "first", 200 * MSEC);
	/* Its clock is swept away once the group is offline. */
	cgroup_write("", "cgroup.subtree_control", "-cpu");
	sleep_ns(6 * SEC);
	cgroup_delegate("");

	cgroup_limit("app", 5 * MSEC, 50 * MSEC);
	lost = spinner_run_under(spinner_spawn("app"), "app", 2 * SEC);
	CHECK_NEAR("throttle ns", throttle_ns("app"), lost, 2);
}

SANDBOX_MAIN
