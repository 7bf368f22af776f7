// SPDX-License-Identifier: GPL-2.0
/* A real-time or deadline thread that its own budget holds has no culprit. */
#include <sched.h>
#include <sys/syscall.h>

#include "lib/reader.h"
#include "lib/test.h"

#define RUNTIME (20 * MSEC)
#define PERIOD (100 * MSEC)
#define WINDOW (3 * SEC)

SANDBOX(deadline);
SANDBOX(realtime);

static void get_a_deadline(void)
{
	/* The first struct sched_attr, which not every libc declares. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		uint32_t nice, priority;
		uint64_t runtime, deadline, period;
	} attr = { sizeof(attr), SCHED_DEADLINE, 0,	0, 0,
		   RUNTIME,	 PERIOD,	 PERIOD };

	MUST(!syscall(SYS_sched_setattr, 0, &attr, 0));
}

static void overrun(void *unused)
{
	get_a_deadline();
	spin_forever(NULL);
}

/* It mostly runs out as it goes to sleep, and is woken without a budget. */
static void overrun_in_pieces(void *unused)
{
	get_a_deadline();
	for (;;) {
		spin_ns(300 * USEC);
		sleep_ns(100 * USEC);
	}
}

static void finish_early(void *unused)
{
	get_a_deadline();
	for (;;) {
		spin_ns(RUNTIME / 4);
		sched_yield();
	}
}

static uint64_t run_for_a_window(pid_t pid)
{
	struct usage start;

	worker_start(pid);
	sleep_ns(PERIOD);
	window_open();
	start = worker_usage(pid);
	sleep_ns(WINDOW);
	window_close();
	return worker_usage_since(pid, start).cpu_ns;
}

static const char *verdict(void)
{
	return json_query(
		format("lockstat diagnose --no-stacks --interval 2s --cgroup %s",
		       cgroup_path("app")),
		"[.verdict, .findings[1:][].verdict] | join(\" \")");
}

FIXTURE_VARIANT(deadline)
{
	worker_fn *work;
	bool has_neighbour;
};

FIXTURE_VARIANT_ADD(deadline, alone){ overrun, false };
FIXTURE_VARIANT_ADD(deadline, beside_a_hog){ overrun, true };
FIXTURE_VARIANT_ADD(deadline, in_pieces){ overrun_in_pieces, true };

/* Most wakeups find budget left, and take only as long as the kernel needs. */
static uint64_t ns_in_ordinary_wakeups(void)
{
	const struct hist wakeups = booked("app", LOCKSTAT_WAKEUP);

	return wakeups.count * hist_percentile(&wakeups, 50);
}

TEST_F(deadline, is_held_by_its_budget)
{
	if (variant->has_neighbour)
		worker_start(worker_spawn("hog", 0, FAIR, spin_forever, NULL));
	run_for_a_window(
		worker_spawn("app", ANY_CPU, FAIR, variant->work, NULL));

	CHECK_AT_LEAST("ns queued", booked_queued_ns("app"), WINDOW / 2);
	CHECK_NEAR("blame on its budget", blamed_ns("app", "budget"),
		   booked_queued_ns("app") - ns_in_ordinary_wakeups(), 2);
	CHECK_NEAR("all blame", blamed_ns("app", NULL), booked_queued_ns("app"),
		   1);
	EXPECT_STREQ("budget-bound", verdict());
}

TEST_F(realtime, a_yield_until_the_next_period_is_no_wait)
{
	worker_start(worker_spawn("hog", 0, FAIR, spin_forever, NULL));
	run_for_a_window(
		worker_spawn("app", ANY_CPU, FAIR, finish_early, NULL));

	CHECK_NEAR("switches", booked_switches("app"), WINDOW / PERIOD, 10);
	CHECK_RANGE("ns queued", booked_queued_ns("app"), 0, WINDOW / 100);
	CHECK_EXACT("waits that end before they begin", dropped("clock_step"),
		    0);
	EXPECT_STREQ("nothing-found", verdict());
}

static void spin_for_a_window(void *unused)
{
	spin_ns(WINDOW);
}

TEST_F(realtime, is_not_the_victim_of_ordinary_threads)
{
	const pid_t pid = worker_spawn("app", 0, 1, spin_for_a_window, NULL);
	const struct usage start = worker_usage(pid);
	struct snapshot *snapshot;

	worker_start(worker_spawn("hog", 0, FAIR, spin_forever, NULL));
	window_open();
	worker_run(pid);
	window_close();

	CHECK_AT_LEAST("ns queued", booked_queued_ns("app"), WINDOW / 100);
	CHECK_NEAR("blame on its budget", blamed_ns("app", "budget"),
		   booked_queued_ns("app"), 5);
	CHECK_AT_LEAST("the hog's blame on it",
		       blamed_ns("hog", cgroup_path("app")), WINDOW / 2);

	snapshot = snapshot_take();
	CHECK_NEAR("ns run as real-time",
		   row_number(snapshot_row(snapshot, ROW_CGROUP, "app"),
			      "realtime", "ns"),
		   worker_usage_since(pid, start).cpu_ns, 2);
	CHECK_EXACT("the hog's",
		    row_number(snapshot_row(snapshot, ROW_CGROUP, "hog"),
			       "realtime", "ns"),
		    0);
	snapshot_free(snapshot);
}

static void work_a_while(void *pause_ns)
{
	for (;;) {
		spin_ns(10 * MSEC);
		sleep_ns(*(uint64_t *)pause_ns);
	}
}

TEST_F(realtime, is_the_victim_of_a_higher_priority)
{
	uint64_t short_pause = 17 * MSEC, long_pause = 31 * MSEC;

	worker_start(worker_spawn("hog", 0, 2, work_a_while, &short_pause));
	run_for_a_window(worker_spawn("app", 0, 1, work_a_while, &long_pause));

	CHECK_AT_LEAST("ns queued", booked_queued_ns("app"), WINDOW / 30);
	CHECK_NEAR("blame on it", blamed_ns("app", cgroup_path("hog")),
		   booked_queued_ns("app"), 5);
}

SANDBOX_MAIN
