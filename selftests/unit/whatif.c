// SPDX-License-Identifier: GPL-2.0
/* 'whatif' on services small enough to work out by hand, and what it refuses. */
#include "unit.h"

#include "scene.h"

#define WHATIF "lockstat-trace whatif "
/* A candidate as "name verdict value value...", in microseconds. */
#define CURVES                                                                 \
	" --json | jq -r '.candidates[] | "                                    \
	"[.name, .verdict, .curve[].estimate_ns / 1000] | join(\" \")'"
/* It must exit with 1. */
#define REFUSAL                                                                       \
	" --json >$T/out || [ $? = 1 ] && jq -r '.fit.reproduces, .fit.covers_tail, " \
	"(.candidates | length), .refusal' $T/out | cut -d. -f1"

/*
 * A hundred requests come at once. Each takes 800 us of a's one worker, and then
 * holds a lock for 1 ms on one of b's four. The last but one is the p99.
 */
static void make_lock_limited(bool marked)
{
	static const struct symbol place = { SYMBOL_DATA, "db_lock", "app" };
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

/* Were the lock's waits constants, halving a or doubling b would seem to help. */
TEST(whatif_waits_come_out_of_the_model)
{
	make_lock_limited(true);
	expect_output(WHATIF "$IN" CURVES,
		      "lock:<db> helps 94850 89900 79950 79700\n"
		      "cpu:a flat 99760 99720 99600 99400\n"
		      "workers:a flat 99800\n"
		      "workers:b flat 99800 99800 99800");
	expect_output(
		WHATIF "$IN | grep -E \"^(lock|cpu|A model)\" | tr -s ' '",
		"A model's estimate of p99 after each fix, best first; it is not a measurement.\n"
		"lock:<db> -50% 79.7ms -20.1% helps\n"
		"cpu:a -50% 99.4ms -0.4% flat: not worth the work\n"
		"lock:<db> -5% 94.8ms |######################################\n"
		"cpu:a -5% 99.8ms |########################################");
}

TEST(whatif_objectives)
{
#define BASELINE                                                               \
	" --json | jq -c '[.objective, .baseline_ns // .baseline_share, .candidates[0].name]'"
	make_lock_limited(true);
	expect_output(WHATIF "$IN --objective p50" BASELINE,
		      "[\"p50\",50800000,\"lock:<db>\"]");
	expect_output(WHATIF "$IN --objective p95" BASELINE,
		      "[\"p95\",95800000,\"lock:<db>\"]");
	expect_output(WHATIF "$IN --objective queue-p99" BASELINE,
		      "[\"queue-p99\",95000000,\"lock:<db>\"]");
	expect_output(WHATIF "$IN --objective miss:90ms" BASELINE,
		      "[\"miss\",0.11,\"lock:<db>\"]");
	expect_output(
		WHATIF
		"$IN --objective miss:1s --json | jq -c '[.candidates[].verdict] | unique'",
		"[\"flat\"]");
	expect_error(WHATIF "$IN --objective p90", "choose from p50");
	expect_error(WHATIF "$IN --objective miss:50", "such as miss:50ms");
}

TEST(whatif_draws_an_svg)
{
	make_lock_limited(true);
	expect_output(
		WHATIF
		"$IN --svg $T/a.svg --top 2 >/dev/null; "
		"grep -oE \"A model's estimate|>[0-9]\\. [^<]*\" $T/a.svg; grep -c '<circle' $T/a.svg",
		"A model's estimate\n>1. lock:&#60;db&#62;\n>2. cpu:a\n8");
	expect_error(WHATIF "$IN --svg /dev/full >/dev/null", "cannot write");
	expect_error(WHATIF "$IN --svg $SPANS", "would overwrite");
}

/* One thread does 3 ms of a and then b, which is 1 ms on the CPU and 2 asleep. */
static void make_one_thread(void)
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

TEST(whatif_worker_keeps_its_request_through_stages)
{
	make_one_thread();
	expect_output(WHATIF "$IN --objective p50" CURVES,
		      "cpu:a helps 5850 5700 5250 4500\n"
		      "sleep:b helps 5900 5800 5500 5000\n"
		      "cpu:b helps 5950 5900 5750 5500\n"
		      "workers:a flat 6000");
}

TEST(whatif_ranks_by_effort)
{
	make_one_thread();
	expect_output(
		WHATIF
		"$IN --effort cpu:a=2:3 --effort cpu:b=0.5 --effort sleep:b=2 --json | "
		"jq -c '[.candidates[] | .name, .score]'",
		"[\"cpu:b\",2000000,\"sleep:b\",1000000,\"cpu:a\",500000,\"workers:a\",null]");
	expect_error(WHATIF "$IN --effort cpu=1",
		     "choose from cpu:a, cpu:b, sleep:b, workers:a");
	expect_error(WHATIF "$IN --effort cpu:a=0", "above zero");
	expect_error(WHATIF "$IN --effort cpu:a=1:", "NAME=DAYS:RISK");
	expect_error(WHATIF "$IN --effort cpu:a=1 --effort cpu:a=2", "twice");
}

/* On one CPU, a second worker only makes the first request wait for the second. */
TEST(whatif_calls_harm_by_its_name)
{
	scene_begin((struct scene){ .cpus = 1 });
	scene_thread(1);
	scene_row(1, "a", 1, 0, 0, 10000);
	scene_row(2, "a", 1, 0, 10000, 20000);
	scene_end();
	expect_output(
		WHATIF "$IN --objective p50" CURVES,
		"cpu:a helps 9500 9000 7500 5000\nworkers:a harmful 19500");
}

static void add_throttling(uint32_t tid, double from, double to)
{
	struct wait wait =
		scene_wait(tid, LOCKSTAT_EVENT_PREEMPT, from, from, to);

	wait.throttled_ns = wait.end_ns - wait.start_ns;
	scene_add(wait);
}

/* 50 ms of work on 20 ms a period. Periods begin at 30 ms. */
TEST(whatif_quota_is_a_budget_each_period)
{
	scene_begin((struct scene){ .quota_us = 20000 });
	add_throttling(1, 60000, 130000);
	add_throttling(1, 150000, 230000);
	scene_row(1, "a", 1, 40000, 40000, 240000);
	scene_end();
	expect_output(WHATIF "$IN" CURVES,
		      "cpu:a helps 197500 195000 107500 95000\n"
		      "quota helps 196000 115000 110000 100000\n"
		      "workers:a flat 200000");
}

/* Thread 2 serves no request, but spends 15 ms of the quota and of a burst. */
TEST(whatif_counts_the_other_threads)
{
	scene_begin((struct scene){ .quota_us = 20000, .burst_us = 10000 });
	scene_sleep(2, 0, 1000);
	scene_sleep(2, 16000, 17000);
	scene_sleep(1, 100, 20000);
	add_throttling(1, 34900, 100000);
	scene_row(1, "a", 1, 0, 0, 100);
	scene_row(2, "a", 1, 20000, 20000, 105000);
	scene_end();
	expect_output(WHATIF "$IN --json | jq .baseline_ns", "85000000");
}

/* Thread 1 takes the lock back at once, three times, while thread 2 sleeps. */
TEST(whatif_lock_may_be_unfair)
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
	expect_output(
		WHATIF
		"$IN --json | jq -c '[.baseline_ns, .fit.median_request_error]'",
		"[3500000,0]");
}

/* The worst request itself waits 3 ms of 100 for the lock. The rest is a queue. */
TEST(whatif_gives_no_curve_behind_an_unmarked_lock)
{
	make_lock_limited(false);
	expect_output(
		WHATIF "$IN" REFUSAL,
		"true\nfalse\n0\nToo much of the tail is due to waits that cannot be modelled, "
		"mostly waits for locks that the log does not mark, above all db_lock");
	expect_output(
		WHATIF
		"$IN --svg $T/a.svg 2>&1 | grep -oE 'No curve|not written|CURVE' | sort || ls $T",
		"No curve\nnot written");
}

/* @wait is within a request of 10 ms. */
static void expect_unmodelled(struct wait wait, const char *expected)
{
	scene_add(wait);
	scene_row(1, "a", 1, 0, 0, 10000);
	scene_end();
	expect_output(
		WHATIF
		"$IN --json >$T/out || true; jq -r '[.fit.covers_tail, "
		"(.fit.unmodelled | to_entries[] | select(.value > 0).key)] | join(\" \")' $T/out",
		expected);
}

TEST(whatif_names_what_it_cannot_model)
{
	struct wait wait = scene_wait(1, LOCKSTAT_EVENT_PARK, 1000, 2100, 2100);

	scene_begin((struct scene){ 0 });
	expect_unmodelled(wait, "true");
	scene_begin((struct scene){ 0 });
	scene_add(wait);
	wait.type = LOCKSTAT_EVENT_KERNEL_SLEEP;
	expect_unmodelled(wait, "false kernel_lock_ns");

	wait.type = LOCKSTAT_EVENT_PARK;
	wait.flags = LOCKSTAT_EVENT_HANDOFF;
	scene_begin((struct scene){ 0 });
	expect_unmodelled(wait, "false other_thread_ns");
	wait.start_ns += 200000;
	scene_begin((struct scene){ 0 });
	expect_unmodelled(wait, "true other_thread_ns");

	wait = scene_wait(1, LOCKSTAT_EVENT_PREEMPT, 1000, 1000, 3000);
	wait.throttled_ns = 2000000;
	scene_begin((struct scene){ 0 });
	expect_unmodelled(wait, "false other_quota_ns");
	wait.throttled_ns = 0;
	wait.culprit_row = OTHER_ROW;
	wait.culprit_ns = 2000000;
	scene_begin((struct scene){ 0 });
	expect_unmodelled(wait, "false neighbour_ns");

	scene_begin((struct scene){ 0 });
	scene_thread(2);
	scene_row(1, "b", 2, 15000, 15000, 16000);
	expect_unmodelled(scene_wait(1, LOCKSTAT_EVENT_IO, 0, 5000, 5000),
			  "false gap_ns");
}

/* The worker looks for work only every 10 ms. */
TEST(whatif_gives_no_curve_if_the_model_is_off)
{
	scene_begin((struct scene){ 0 });
	scene_sleep(1, 0, 10000);
	scene_row(1, "a", 1, 2000, 10000, 11000);
	scene_end();
	expect_output(
		WHATIF "$IN" REFUSAL,
		"false\ntrue\n0\nThe model does not reproduce the measured latencies");
}

/* Thread 2 begins at @second, while thread 1 goes on until 1 ms. */
static void make_overlap(size_t request, double second, bool preempted)
{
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

TEST(whatif_refuses_other_shapes_by_name)
{
	make_overlap(1, 0, false);
	expect_error("sed 3s/^1,b,2/2,b,1/ $SPANS | " WHATIF
		     "-i $REC --spans -",
		     "asynchronous worker");
	make_overlap(2, 300, false);
	expect_error(WHATIF "$IN", "line 5: shared lock: lock:l");
}

TEST(whatif_forgives_an_end_that_was_noted_late)
{
	make_overlap(1, 300, true);
	expect_output(WHATIF "$IN --json | jq .baseline_ns", "90000000");
	make_overlap(2, 300, true);
	expect_output(WHATIF "$IN --json | jq .baseline_ns", "89700000");
}

/* Recorded one after the other. A second worker lets them meet. */
TEST(whatif_reports_a_deadlock)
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
	expect_error(WHATIF "$IN", "the model deadlocks");
}
