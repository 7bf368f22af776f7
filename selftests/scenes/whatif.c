// SPDX-License-Identifier: GPL-2.0
/* Services small enough to work out by hand, and some that cannot be modelled. */
#include "catalog.h"
#include "scene.h"

/*
 * [unmarked]
 *
 * A hundred requests come at once. Each takes 800 us of a's one worker, and then
 * holds a lock for 1 ms on one of b's four. The last but one is the p99.
 */
SCENE(lock_limited_service)
{
	static const struct symbol place = { SYMBOL_DATA, "db_lock", "app" };
	const bool marked = !streq(scene_word(0), "unmarked");
	double free_at[4] = { 0 };

	scene_begin((struct scene){ 0 });
	scene_thread(1);
	for (size_t i = 0; i < 100; i++) {
		const double queued = 800.0 * (double)(i + 1);
		const double got = 800 + 1000.0 * (double)i;
		const double start = free_at[i % 4] > queued ? free_at[i % 4] :
							       queued;
		const uint32_t tid = 2 + i % 4;
		struct wait wait =
			scene_wait(tid, LOCKSTAT_EVENT_LOCK, start, got, got);

		wait.place = &place;
		scene_add(wait);
		scene_sleep(tid, got, got + 1000);
		free_at[i % 4] = got + 1000;
		scene_row(i, "a", 1, 0, queued - 800, queued);
		scene_row(i, "b", tid, queued, start, got + 1000);
		if (marked)
			scene_row(i, "lock:<db>", tid, start, got, got + 1000);
	}
	scene_end();
}

/* One thread does 3 ms of a and then b, which is 1 ms on the CPU and 2 asleep. */
SCENE(one_thread_in_two_stages)
{
	scene_begin((struct scene){ 0 });
	for (size_t i = 0; i < 2; i++) {
		const double start = 6000.0 * (double)i;

		scene_row(i, "a", 1, 0, start, start + 3000);
		scene_row(i, "b", 1, start + 3000, start + 3000, start + 6000);
		scene_sleep(1, start + 4000, start + 6000);
	}
	scene_end();
}

SCENE(two_requests_on_one_cpu)
{
	scene_begin((struct scene){ .cpus = 1 });
	scene_thread(1);
	scene_row(1, "a", 1, 0, 0, 10000);
	scene_row(2, "a", 1, 0, 10000, 20000);
	scene_end();
}

static void add_throttling(uint32_t tid, double from, double to)
{
	struct wait wait =
		scene_wait(tid, LOCKSTAT_EVENT_PREEMPT, from, from, to);

	wait.throttled_ns = wait.end_ns - wait.start_ns;
	scene_add(wait);
}

/* 50 ms of work on 20 ms a period. Periods begin at 30 ms. */
SCENE(request_over_three_periods)
{
	scene_begin((struct scene){ .quota_us = 20000 });
	add_throttling(1, 60000, 130000);
	add_throttling(1, 150000, 230000);
	scene_row(1, "a", 1, 40000, 40000, 240000);
	scene_end();
}

/* Thread 2 serves no request, but spends 15 ms of the quota and of a burst. */
SCENE(bystander_spends_the_quota)
{
	scene_begin((struct scene){ .quota_us = 20000, .burst_us = 10000 });
	scene_sleep(2, 0, 1000);
	scene_sleep(2, 16000, 17000);
	scene_sleep(1, 100, 20000);
	add_throttling(1, 34900, 100000);
	scene_row(1, "a", 1, 0, 0, 100);
	scene_row(2, "a", 1, 20000, 20000, 105000);
	scene_end();
}

/* Thread 1 takes the lock back at once, three times, while thread 2 sleeps. */
SCENE(lock_taken_back_at_once)
{
	scene_begin((struct scene){ 0 });
	scene_thread(1);
	scene_add(scene_wait(2, LOCKSTAT_EVENT_LOCK, 500, 3000, 3000));
	scene_row(9, "b", 2, 500, 500, 4000);
	scene_row(9, "lock:l", 2, 500, 3000, 4000);
	for (size_t i = 0; i < 3; i++) {
		const double start = 1000.0 * (double)i;

		scene_row(i, "a", 1, start / 10, start, start + 1000);
		scene_row(i, "lock:l", 1, start, start, start + 1000);
	}
	scene_end();
}

/* @wait is within a request of 10 ms. */
static void end_in_request(struct wait wait)
{
	scene_add(wait);
	scene_row(1, "a", 1, 0, 0, 10000);
	scene_end();
}

SCENE(request_parks)
{
	scene_begin((struct scene){ 0 });
	end_in_request(scene_wait(1, LOCKSTAT_EVENT_PARK, 1000, 2100, 2100));
}

SCENE(request_meets_a_kernel_lock)
{
	struct wait wait;

	scene_begin((struct scene){ 0 });
	wait = scene_wait(1, LOCKSTAT_EVENT_PARK, 1000, 2100, 2100);
	scene_add(wait);
	wait.type = LOCKSTAT_EVENT_KERNEL_SLEEP;
	end_in_request(wait);
}

/* LENGTH_US */
SCENE(request_waits_for_a_thread)
{
	struct wait wait;

	scene_begin((struct scene){ 0 });
	wait = scene_wait(1, LOCKSTAT_EVENT_PARK, 2100 - scene_number(0), 2100,
			  2100);
	wait.flags = LOCKSTAT_EVENT_HANDOFF;
	end_in_request(wait);
}

/* Its own cgroup has no quota. */
SCENE(request_meets_another_quota)
{
	struct wait wait;

	scene_begin((struct scene){ 0 });
	wait = scene_wait(1, LOCKSTAT_EVENT_PREEMPT, 1000, 1000, 3000);
	wait.throttled_ns = 2000000;
	end_in_request(wait);
}

SCENE(request_meets_a_neighbour)
{
	struct wait wait;

	scene_begin((struct scene){ 0 });
	wait = scene_wait(1, LOCKSTAT_EVENT_PREEMPT, 1000, 1000, 3000);
	wait.culprit_row = OTHER_ROW;
	wait.culprit_ns = 2000000;
	end_in_request(wait);
}

SCENE(request_with_io_and_a_gap)
{
	scene_begin((struct scene){ 0 });
	scene_thread(2);
	scene_row(1, "b", 2, 15000, 15000, 16000);
	end_in_request(scene_wait(1, LOCKSTAT_EVENT_IO, 0, 5000, 5000));
}

/* The worker looks for work only every 10 ms. */
SCENE(worker_polls_for_requests)
{
	scene_begin((struct scene){ 0 });
	scene_sleep(1, 0, 10000);
	scene_row(1, "a", 1, 2000, 10000, 11000);
	scene_end();
}

/*
 * REQUEST START_US [preempted]
 *
 * Thread 2 begins on REQUEST at START_US, while thread 1 goes on with request 1
 * until 1 ms.
 */
SCENE(two_rows_overlap)
{
	const size_t request = round_u64(scene_number(0));
	const double second = scene_number(1);
	const bool preempted = streq(scene_word(2), "preempted");

	scene_begin((struct scene){ 0 });
	scene_thread(1);
	scene_thread(2);
	if (preempted)
		scene_add(scene_wait(1, LOCKSTAT_EVENT_PREEMPT, second + 10,
				     second + 10, 990));
	scene_row(1, "a", 1, 0, 0, 1000);
	scene_row(request, "b", 2, second, second, 90000);
	if (request != 1) {
		scene_row(1, "lock:l", 1, 0, 0, 1000);
		scene_row(request, "lock:l", 2, second, second, 90000);
	}
	scene_end();
}

/* Recorded one after the other. A second worker lets them meet. */
SCENE(requests_lock_in_opposite_orders)
{
	scene_begin((struct scene){ 0 });
	scene_thread(1);
	for (size_t i = 0; i < 2; i++) {
		const double start = 1000.0 * (double)i;

		scene_row(i, "a", 1, 0, start, start + 1000);
		scene_row(i, i ? "lock:x" : "lock:y", 1, start, start,
			  start + 900);
		scene_row(i, i ? "lock:y" : "lock:x", 1, start + 500,
			  start + 500, start + 800);
	}
	scene_end();
}
