// SPDX-License-Identifier: GPL-2.0
/* Traces in OTLP, with different roots, paths, threads and clocks. */
#include "catalog.h"
#include "scene.h"

#define SERVER 2
#define CLIENT 3
#define CONSUMER 5

static void begin(void)
{
	scene_begin((struct scene){ .is_traced = true });
}

static void throttle(uint32_t tid, double from, double to)
{
	struct wait wait =
		scene_wait(tid, LOCKSTAT_EVENT_PREEMPT, from, from, to);

	wait.throttled_ns = wait_ns(&wait);
	scene_add(wait);
}

/* The quick branch has a late child. */
SCENE(trace_two_branches)
{
	begin();
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 2050, 2));
	scene_sleep(2, 0, 250);
	throttle(2, 700, 1200);
	scene_sleep(3, 0, 250);
	scene_span(1, 1, 0, "root", 1, 100, 2300);
	scene_span(1, 2, 1, "slow", 2, 300, 2000);
	scene_span(1, 3, 2, "inner", 2, 600, 1300);
	scene_span(1, 4, 1, "quick", 3, 350, 1600);
	scene_span(1, 5, 4, "late", 3, 1000, 1500);
	scene_span(1, 6, 1, "forgotten", 3, 2200, 9000);
	scene_end();
}

SCENE(trace_handler_after_middleware)
{
	begin();
	scene_thread(1);
	scene_span(1, 1, 0, "root", 1, 100, 1000);
	scene_span(1, 2, 1, "middleware", 1, 200, 300);
	scene_span(1, 3, 2, "handler", 1, 400, 900);
	scene_end();
}

/* The child wakes its parent, which takes its CPU and ends first. */
SCENE(trace_child_outlasts_parent)
{
	begin();
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 800, 2));
	scene_add(scene_wait(2, LOCKSTAT_EVENT_PREEMPT, 800, 800, 1100));
	scene_span(1, 1, 0, "root", 1, 100, 1000);
	scene_span(1, 2, 1, "child", 2, 200, 1200);
	scene_end();
}

/*
 * [SKEW_US]
 *
 * The thread is throttled while the other host works, and again when the answer is there.
 */
SCENE(trace_remote_call)
{
	const double skew = scene_number(0);

	begin();
	throttle(1, 400, 900);
	scene_sleep(1, 900, 1400);
	throttle(1, 1400, 1700);
	scene_span(1, 9, 0, "browser", 1, 0, 5000, "edge");
	scene_span(1, 1, 9, "root", 1, 100, 2000, .kind = SERVER);
	scene_span(1, 2, 1, "GET", 1, 200, 1800, .kind = CLIENT);
	scene_span(1, 3, 2, "lookup", 1, skew + 300, skew + 1300, "stock",
		   SERVER);
	scene_span(1, 4, 3, "SELECT", 1, skew + 400, skew + 500, "stock");
	scene_span(2, 1, 0, "elsewhere", 1, 100, 200, "stock");
	scene_end();
}

SCENE(trace_producer_and_consumer)
{
	begin();
	scene_thread(1);
	scene_span(1, 1, 0, "send", 1, 100, 900);
	scene_span(1, 2, 1, "receive", 1, 1100, 1200, .kind = CONSUMER);
	scene_end();
}

SCENE(trace_event_loop)
{
	begin();
	throttle(1, 600, 800);
	scene_span(1, 1, 0, "a", 1, 100, 2000);
	scene_span(1, 2, 1, "own", 1, 1500, 1900);
	scene_span(2, 1, 0, "b", 1, 500, 900);
	scene_span(3, 1, 0, "b", 1, 850, 1000);
	scene_end();
}

static void add_named(struct wait wait, const char *comm)
{
	snprintf(wait.thread.comm, COMM_SIZE, "%s", comm);
	scene_add(wait);
}

/*
 * [go]
 *
 * Thread 1 runs the span and waits for a lock. Thread 2 is throttled, and then sleeps.
 */
SCENE(trace_two_threads)
{
	const uint32_t flags = streq(scene_word(0), "go") ? THREAD_GO : 0;
	struct wait other = scene_wait(2, LOCKSTAT_EVENT_SLEEP, 0, 700, 1000);

	begin();
	other.throttled_ns = 300000;
	other.thread.flags = flags;
	add_named(other, "http-nio-8080-e");
	other = scene_wait(2, LOCKSTAT_EVENT_SLEEP, 1100, 5000, 5000);
	other.thread.flags = flags;
	add_named(other, "http-nio-8080-e");
	add_named(scene_wait(1, LOCKSTAT_EVENT_SLEEP, 0, 50, 50),
		  "http-nio-8080-e");
	add_named(scene_wait(1, LOCKSTAT_EVENT_LOCK, 300, 800, 800),
		  "http-nio-8080-e");
	add_named(scene_wait(1, LOCKSTAT_EVENT_SLEEP, 900, 1500, 1500),
		  "http-nio-8080-e");
	add_named(scene_wait(1, LOCKSTAT_EVENT_SLEEP, 2100, 5000, 5000),
		  "http-nio-8080-e");
	scene_span(1, 1, 0, "root", 1, 100, 2000);
	scene_end();
}

SCENE(trace_two_services)
{
	begin();
	scene_sleep(1, 5000, 6000);
	scene_span(1, 1, 0, "ours", 0, 100, 200);
	scene_span(2, 1, 0, "theirs", 0, 300, 500, "stock");
	scene_end();
}

/*
 * STEP_US EARLY_SPAN_US
 *
 * The clock is stepped between 3 and 3.1 ms. A span at 4.1 ms sleeps for 300 us.
 */
SCENE(trace_clock_step)
{
	const double step = scene_number(0), early = scene_number(1);

	begin();
	scene_sleep(1, 4200, 4500);
	scene_sleep(1, 9000, 9500);
	scene_clocks(3000, 0);
	scene_clocks(3100, step);
	scene_span(1, 1, 0, "before", 1, early, early + 100);
	scene_span(2, 1, 0, "after", 1, 4100 + step, 4600 + step);
	scene_span(3, 1, 0, "across", 1, 2900, 3300 + step);
	scene_end();
}
