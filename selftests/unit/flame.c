// SPDX-License-Identifier: GPL-2.0
/* 'flame' in both formats. Go's own pprof reads the profiles. */
#include "unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "frames.h"
#include "scene.h"

#define FLAME "lockstat-trace flame -i $REC "
#define PPROF(options)                                                           \
	FLAME "--format pprof >$T/p 2>/dev/null; HOME=$T TZ=UTC $PPROF " options \
	      " $T/p 2>&1 "
#define FLAT "| awk '$2 ~ /%$/ && $1 + 0 { print $1, $6 $7 }'"
#define ESTIMATES "| grep -c 'The figures are estimates' || true"

static const struct stack *const get = STACK(LIBC("futex_wait"),
					     LIBC("pthread_mutex_lock"),
					     APP("get"), APP("main"));
static const struct stack *const nap = STACK(LIBC("nanosleep"), APP("nap"));
static const struct stack *const timer = STACK(KERNEL("do_nanosleep"));
static const struct stack *const odd = STACK(APP("caf\xc3\xa9\xff"));
static const struct symbol place = { SYMBOL_DATA, "cache_lock", "/bin/app" };

static struct wait wait_in(const struct stack *stack,
			   enum lockstat_event_type type, double from,
			   double runnable, double to)
{
	struct wait wait = scene_wait(7, type, from, runnable, to);

	strcpy(wait.thread.process, "app");
	wait.stack = stack;
	return wait;
}

static void begin(uint64_t flags)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS | flags,
				    .stack_rate = 100 });
}

/* One lock wait in three parts stands for four; one sleep stands for itself. */
static void make_sampled(void)
{
	struct wait wait;

	begin(0);
	wait = wait_in(get, LOCKSTAT_EVENT_LOCK, 0, 1000, 1230);
	wait.throttled_ns = 30000;
	wait.place = &place;
	wait.chance = LOCKSTAT_CERTAIN / 4;
	scene_add(wait);
	wait = wait_in(NULL, LOCKSTAT_EVENT_LOCK, 2000, 2900, 3000);
	wait.chance = 0;
	scene_add(wait);
	wait = wait_in(nap, LOCKSTAT_EVENT_SLEEP, 4000, 7000, 7007);
	wait.kernel_stack = timer;
	wait.cgroup_row = OTHER_ROW;
	scene_add(wait);
	/* Its stack was lost. */
	wait = wait_in(NULL, LOCKSTAT_EVENT_PREEMPT, 8000, 8000, 8025);
	wait.chance = LOCKSTAT_CERTAIN / 2;
	scene_add(wait);
	scene_end();
}

TEST(flame_weighs_chosen_waits)
{
	make_sampled();
	expect_output(
		FLAME "2>/dev/null",
		"app;[no stack];[preempt] 50\n"
		"app;main;get;pthread_mutex_lock;futex_wait;[lock cache_lock] 4000\n"
		"app;main;get;pthread_mutex_lock;futex_wait;[throttle] 120\n"
		"app;main;get;pthread_mutex_lock;futex_wait;[wakeup] 800\n"
		"app;nap;nanosleep;[timer];[sleep] 3000\n"
		"app;nap;nanosleep;[wakeup] 7");
}

TEST(flame_says_when_it_estimates)
{
	make_sampled();
	expect_output(FLAME "2>&1 >/dev/null " ESTIMATES, "1");
	expect_output(PPROF("-comments") ESTIMATES, "1");

	for (int chosen_only = 0; chosen_only < 2; chosen_only++) {
		begin(chosen_only ? RECORDING_CHOSEN_ONLY : 0);
		scene_add(wait_in(nap, LOCKSTAT_EVENT_SLEEP, 0, 10, 10));
		scene_end();
		expect_output(FLAME "2>&1 >/dev/null " ESTIMATES,
			      chosen_only ? "1" : "0");
		expect_output(PPROF("-comments") ESTIMATES,
			      chosen_only ? "1" : "0");
	}
}

TEST(flame_unfinished_waits_are_just_runnable)
{
	struct wait wait;

	begin(0);
	wait = wait_in(nap, LOCKSTAT_EVENT_SLEEP, 0, 100, 130);
	wait.flags = LOCKSTAT_EVENT_UNFINISHED;
	scene_add(wait);
	wait = wait_in(nap, LOCKSTAT_EVENT_PREEMPT, 125, 125, 130);
	wait.flags = LOCKSTAT_EVENT_UNFINISHED;
	scene_add(wait);
	scene_end();
	expect_output(FLAME "2>/dev/null", "app;nap;nanosleep;[runnable] 35\n"
					   "app;nap;nanosleep;[sleep] 100");
}

TEST(flame_pprof_ranks_the_waiting_function_first)
{
	make_sampled();
	expect_output(PPROF("-top -unit us") FLAT,
		      "4920us get\n3007us nap\n50us [nostack]");
	/* Nothing else: pprof has no complaint, and looks for no symbols. */
	expect_output(
		PPROF("-top") "| sed '/^Showing/,$d; /^h, cgroup/,/estimates/d; s/, Total.*//'",
		"File: app\nType: delay\nTime: 2027-01-15 08:00:00 UTC\nDuration: 9.03ms");
	expect_output(
		PPROF("-raw") "| grep -E 'Period|/count|\\[FN\\]' | sed 's/ *$//'",
		"PeriodType: contentions count\nPeriod: 1\n"
		"contentions/count delay/nanoseconds\n"
		"1: 0x0/0x11/0x0 /bin/app  [FN]\n"
		"2: 0x0/0x1/0x0 [unknown]  [FN]");
}

TEST(flame_pprof_counts_a_split_wait_once)
{
	make_sampled();
	expect_output(PPROF("-top -contentions") FLAT,
		      "4 get\n2 [nostack]\n1 nap");
	/* The sleep is counted even if its first part is left out. */
	expect_output(
		FLAME
		"--no-idle --format pprof >$T/p 2>/dev/null; HOME=$T $PPROF -top -contentions $T/p " FLAT,
		"4 get\n2 [nostack]\n1 nap");
}

TEST(flame_pprof_has_labels)
{
	make_sampled();
	expect_output(
		PPROF("-tags -unit us") "| awk '/Total/ { printf \"\\n%s\", $1 } /%/ { printf \" %s=%d\", $NF, $1 }'",
		"\ncall: pthread_mutex_lock=4920 nanosleep=3007"
		"\ncgroup: /app=4970 /other=3007"
		"\nlock: cache_lock=4000"
		"\nprocess: app=7977"
		"\nsleep: timer=3000"
		"\nwait: lock=4000 sleep=3000 wakeup=807 throttle=120 preempt=50");
}

TEST(flame_pprof_names_are_text)
{
	begin(0);
	scene_add(wait_in(odd, LOCKSTAT_EVENT_IO, 0, 5, 5));
	scene_end();
	expect_output(PPROF("-top -unit us") FLAT, "5us caf\xc3\xa9%FF");
}

TEST(flame_pprof_of_nothing_is_a_profile)
{
	begin(0);
	scene_end();
	expect_output(PPROF("-raw") "| grep /count",
		      "contentions/count delay/nanoseconds");
}

TEST(flame_errors)
{
	const int terminal = posix_openpt(O_RDWR | O_NOCTTY);

	begin(0);
	scene_end();
	expect_error(FLAME "--format svg", "folded or pprof");
	expect_error("(" FLAME "--format pprof >/dev/full) 2>&1 | tail -n 1",
		     "No space left");

	assert_true(terminal >= 0 && !unlockpt(terminal));
	setenv("TERMINAL", ptsname(terminal), 1);
	expect_error(FLAME "--format pprof >$TERMINAL", "is a terminal");
	close(terminal);
}
