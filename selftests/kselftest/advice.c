// SPDX-License-Identifier: GPL-2.0
/* Each remedy, applied as it is printed, removes half of its wait or more. */
#include <stdlib.h>

#include "lib/advice.h"
#include "lib/reader.h"
#include "lib/test.h"

#define PERIOD (50 * MSEC)
#define QUOTA (10 * MSEC)
/* Not a multiple of the period, so that bursts begin at each phase of it. */
#define CYCLE (313 * MSEC)
#define WINDOW (8 * CYCLE)

SANDBOX(advice);
SANDBOX(pool);
SANDBOX(neighbour);

FIXTURE_VARIANT(advice)
{
	int threads;
	/* The CPU time that each thread needs in a cycle; 0 for all it can get. */
	uint64_t work_ns;
	const char *verdict, *kind;
	/* A limit above it, which does not bind yet; or 0. */
	uint64_t outer_quota_ns;
};

FIXTURE_VARIANT_ADD(advice, steady){ 1, 0, "steady", "raise-quota" };
FIXTURE_VARIANT_ADD(advice, nested){ 1, 0, "steady", "raise-quota", 2 * QUOTA };
FIXTURE_VARIANT_ADD(advice, bursty){ 8, 4 * MSEC, "bursty", "raise-quota" };
FIXTURE_VARIANT_ADD(advice, small_bursts){ 4, 4 * MSEC, "bursty",
					   "allow-burst" };

static uint64_t cpu_time_ns(void)
{
	struct timespec time;

	MUST(!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time));
	return time.tv_sec * SEC + time.tv_nsec;
}

static void work_in_bursts(void *work_ns)
{
	for (;;) {
		uint64_t end;

		sleep_ns(CYCLE - now_ns() % CYCLE);
		end = cpu_time_ns() + *(uint64_t *)work_ns;
		while (cpu_time_ns() < end)
			spin_ns(20 * USEC);
	}
}

static uint64_t throttled_so_far(void)
{
	return cgroup_throttled_ns("team") + cgroup_throttled_ns("team/app");
}

static uint64_t throttled_in_a_window(void)
{
	const uint64_t before = throttled_so_far();

	sleep_ns(WINDOW);
	return throttled_so_far() - before;
}

TEST_F(advice, removes_throttling)
{
	uint64_t work_ns = variant->work_ns, before;
	const char *command;

	NEED_METRIC("throttle");
	cgroup_delegate("team");
	if (variant->outer_quota_ns)
		cgroup_limit("team", variant->outer_quota_ns, PERIOD);
	cgroup_limit("team/app", QUOTA, PERIOD);
	if (!strcmp(variant->kind, "allow-burst") &&
	    access(cgroup_file("team/app", "cpu.max.burst"), F_OK))
		SKIP(return, "no cpu.max.burst");
	for (int i = 0; i < variant->threads; i++)
		worker_start(worker_spawn(
			"team/app", ANY_CPU, FAIR,
			work_ns ? work_in_bursts : spin_forever, &work_ns));
	before = throttled_in_a_window();
	CHECK_AT_LEAST("throttled ns before", before, PERIOD);

	command = advice_ask("throttle", "team/app", WINDOW);
	EXPECT_STREQ(variant->verdict,
		     json_query(command, ".limits[0].verdict"));
	advice_follow(command, variant->kind);
	sleep_ns(CYCLE);
	CHECK_RANGE("throttled ns after", throttled_in_a_window(), 0,
		    before / 10);
}

static uint64_t stalled_in_a_window(void)
{
	window_open();
	sleep_ns(SEC);
	window_close();
	return booked("app", LOCKSTAT_THROTTLE).sum_ns;
}

TEST_F(pool, is_told_its_size)
{
	const char *command, *advice;
	pid_t workers[8];
	uint64_t before;
	char *rest;
	int size;

	NEED_METRIC("throttle");
	cgroup_limit("app", 2 * QUOTA, PERIOD);
	for (int i = 0; i < 8; i++) {
		workers[i] = worker_spawn("app", 0, FAIR, spin_forever, NULL);
		worker_start(workers[i]);
	}
	before = stalled_in_a_window();

	command = advice_ask("diagnose", "app", SEC);
	EXPECT_STREQ("fewer-threads raise-quota", advice_kinds(command));
	advice = strstr(output_of(command), "run at most ");
	ASSERT_NE(NULL, advice);
	size = (int)strtol(advice + strlen("run at most "), &rest, 10);
	ASSERT_EQ(rest, strstr(rest, " busy"));
	ASSERT_EQ(1, size);
	for (int i = size; i < 8; i++)
		worker_kill(workers[i]);
	CHECK_RANGE("throttled ns after", stalled_in_a_window(), 1, before / 2);
}

/* A list of these ends with an empty one. */
struct setting {
	const char *cgroup, *file, *text;
};

static const struct setting two_slices[] = {
	{ "a", "cgroup.subtree_control", "+cpu" },
	{ "b", "cgroup.subtree_control", "+cpu" },
	{ NULL },
};
static const struct setting idle_app[] = {
	{ "app", "cpu.idle", "1" },
	{ NULL },
};
static const struct setting high_weights[] = {
	{ "app", "cpu.weight", "5000" },
	{ "hog", "cpu.weight", "10000" },
	{ NULL },
};

FIXTURE_VARIANT(neighbour)
{
	const char *kind, *victim, *hog;
	/* Written once both exist; may be NULL. */
	const struct setting *setup;
	int more_hogs, hog_priority;
	worker_fn *work;
};

/* A service that is mostly asleep. */
static void serve(void *unused)
{
	for (unsigned int i = 0;; i++) {
		sleep_ns(7 * MSEC + i % 7 * 613 * USEC);
		spin_ns(500 * USEC);
	}
}

FIXTURE_VARIANT_ADD(neighbour, hog){ "raise-weight", "app", "hog" };
FIXTURE_VARIANT_ADD(neighbour, crowd){ "raise-weight", "app", "hog", NULL, 4 };
FIXTURE_VARIANT_ADD(neighbour,
		    light_service){ "raise-weight", "app", "hog",
				    NULL,	    2,	   .work = serve };
FIXTURE_VARIANT_ADD(neighbour, other_slice){ "raise-weight", "a/app", "b/hog",
					     two_slices };
FIXTURE_VARIANT_ADD(neighbour, no_controller){ "raise-weight", "a/b/app",
					       "a/b/hog" };
FIXTURE_VARIANT_ADD(neighbour, idle_victim){ "raise-weight", "app", "hog",
					     idle_app };
FIXTURE_VARIANT_ADD(neighbour, heaviest){ "lower-weight", "app", "hog",
					  high_weights };
FIXTURE_VARIANT_ADD(neighbour, realtime){ "leave-realtime", "app", "hog",
					  .hog_priority = 1 };

static uint64_t delay_in_a_window(pid_t pid)
{
	const struct usage start = worker_usage(pid);

	sleep_ns(3 * SEC);
	return worker_usage_since(pid, start).run_delay_ns;
}

/* It leaves the test a fifth of the CPU. */
static void hog_in_bursts(void *unused)
{
	for (;;) {
		spin_ns(40 * MSEC);
		sleep_ns(10 * MSEC);
	}
}

TEST_F(neighbour, gives_way)
{
	const pid_t victim = worker_spawn(variant->victim, 0, FAIR,
					  variant->work ?: spin_forever, NULL);
	const pid_t hog = worker_spawn(
		variant->hog, 0, variant->hog_priority,
		variant->hog_priority ? hog_in_bursts : spin_forever, NULL);
	struct usage followed;
	const char *command;
	uint64_t before;

	if (variant->setup == idle_app &&
	    access(cgroup_file("app", "cpu.idle"), F_OK))
		SKIP(return, "no cpu.idle");
	if (variant->work == serve &&
	    access("/sys/kernel/debug/sched/base_slice_ns", F_OK))
		SKIP(return, "before EEVDF, a light service runs at once");
	for (const struct setting *s = variant->setup; s && s->file; s++)
		cgroup_write(s->cgroup, s->file, s->text);
	for (int i = 0; i < variant->more_hogs; i++)
		worker_start(worker_spawn(format("hog%d", i), 0, FAIR,
					  spin_forever, NULL));
	worker_start(hog);
	worker_start(victim);
	before = delay_in_a_window(victim);
	CHECK_AT_LEAST("ns queued before", before, 200 * MSEC);

	/* One remedy in all, although each of the two waits for the other. */
	if (!variant->more_hogs)
		EXPECT_EQ(NULL,
			  strchr(advice_kinds(advice_ask("blame", "", SEC)),
				 ' '));
	command = advice_ask(variant->setup ? "blame" : "diagnose",
			     variant->victim, 2 * SEC);
	ASSERT_STREQ(variant->kind, advice_kinds(command));
	advice_follow(command, variant->kind);
	/* Under CFS, one turn at the idle weight puts off the next for seconds. */
	followed = worker_usage(victim);
	ASSERT_TRUE(EVENTUALLY(worker_usage_since(victim, followed).cpu_ns >
			       20 * MSEC));
	sleep_ns(SEC / 2);
	CHECK_RANGE("ns queued after", delay_in_a_window(victim), 0,
		    before / 2);
}

SANDBOX_MAIN
