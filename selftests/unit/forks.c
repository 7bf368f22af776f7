// SPDX-License-Identifier: GPL-2.0
/* 'whatif' on services that fork and join, and with clients that retry. */
#include "unit.h"

#include "scene.h"

#define WHATIF "lockstat-trace whatif "
/* The baseline, and each candidate's last point, in microseconds. */
#define ESTIMATES                                                                                \
	" --json | jq -r '.baseline_ns / 1000, (.candidates[] | select(.verdict != \"flat\") | " \
	"\"\\(.name) \\(.curve[-1].estimate_ns / 1000)\")'"

/* Halving the slow branch gains only until the quick one is the slower. */
static void add_branches(void)
{
	scene_sleep(2, 200, 4100);
	scene_sleep(3, 200, 3100);
}

TEST(forks_in_a_trace)
{
	scene_begin((struct scene){ .is_traced = true });
	add_branches();
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 4100, 2));
	scene_span(1, 1, 0, "root", 1, 100, 4200);
	scene_span(1, 2, 1, "slow", 2, 200, 4100);
	scene_span(1, 3, 1, "quick", 3, 200, 3100);
	scene_span(1, 4, 1, "merge", 1, 4100, 4200);
	scene_end();
	expect_output(WHATIF "$IN" ESTIMATES, "4100\nsleep:slow 3100");
}

TEST(forks_in_rows)
{
	scene_begin((struct scene){ 0 });
	add_branches();
	scene_thread(1);
	scene_thread(4);
	scene_row(1, "fork", 1, 100, 100, 200);
	scene_row(1, "slow", 2, 200, 200, 4100);
	scene_row(1, "quick", 3, 200, 200, 3100);
	scene_row(1, "join", 4, 4100, 4100, 4200);
	scene_end();
	expect_output(WHATIF "$IN" ESTIMATES, "4100\nsleep:slow 3100");
	/* With no join, the request ends with its last branch. */
	expect_output("sed /join/d $SPANS | " WHATIF
		      "-i $REC --spans -" ESTIMATES,
		      "4000\nsleep:slow 3000");

	/* One row may do both, and sleep between. */
	scene_begin((struct scene){ 0 });
	add_branches();
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 4100, 2));
	scene_row(1, "both", 1, 100, 100, 4200);
	scene_row(1, "slow", 2, 200, 200, 4100);
	scene_row(1, "quick", 3, 200, 200, 3100);
	scene_end();
	expect_output(WHATIF "$IN" ESTIMATES, "4100\nsleep:slow 3100");
}

/* Three shards on two workers. The parent wakes for each, before the third has begun. */
TEST(forks_that_queue_gain_from_workers)
{
	scene_begin((struct scene){ .is_traced = true });
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 1200, 2));
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 1200, 1500, 3));
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 1500, 2200, 2));
	scene_sleep(2, 200, 1200);
	scene_sleep(2, 1201, 2200);
	scene_sleep(3, 200, 1500);
	scene_span(1, 1, 0, "root", 1, 100, 2300);
	scene_span(1, 2, 1, "shard", 2, 200, 1200);
	scene_span(1, 3, 1, "shard", 3, 200, 1500);
	scene_span(1, 4, 1, "shard", 2, 1201, 2200);
	scene_end();
	expect_output(WHATIF "$IN" ESTIMATES " | grep workers",
		      "workers:shard 1500");
}

TEST(forks_of_a_real_service)
{
	expect_output(
		WHATIF
		"-i samples/fan-out-2.rec --spans samples/fan-out-otlp.json --json | "
		"jq -c '.model.pools[].stage, .fit.unmodelled.other_thread_ns, "
		".fit.median_request_error < 0.05, .candidates[0].name'",
		"\"GET /search\"\n\"shard\"\n0\ntrue\n\"sleep:shard\"");
}

TEST(forks_know_a_traces_locks)
{
	scene_begin((struct scene){ .is_traced = true });
	scene_sleep(1, 200, 1200);
	scene_add(scene_woken(2, LOCKSTAT_EVENT_LOCK, 200, 1200, 1));
	scene_sleep(2, 1200, 2200);
	for (unsigned int i = 1; i <= 2; i++) {
		scene_span(i, 1, 0, "root", i, 200, 200 + 1000 * i);
		scene_span(i, 2, 1, "lock:db", i, 1000 * i - 800,
			   200 + 1000 * i);
	}
	scene_end();
	expect_output(WHATIF "$IN" ESTIMATES, "2000\nlock:db 1000");
}

/* Four requests come at once, and each takes the one worker 10 ms. */
static void make_burst(void)
{
	scene_begin((struct scene){ 0 });
	for (size_t i = 0; i < 4; i++) {
		const double start = 1e4 * (double)i;

		scene_sleep(1, start, start + 1e4);
		scene_row(i, "query", 1, 0, start, start + 1e4);
	}
	scene_end();
}

TEST(retries_are_served_as_well_as_the_first_tries)
{
#define RETRY                                                                  \
	" --json | jq -c '[.retry[]][2:], .baseline_ns // .baseline_ratio'"
	make_burst();
	/* Two time out at 25 ms. Their second tries end at 50 and 60 ms, too late for one. */
	expect_output(WHATIF "$IN --retry 25ms:2" RETRY,
		      "[1.5,0.25,100,100,50]\n50000000");
	expect_output(WHATIF "$IN --retry 25ms:3 --objective retries" RETRY,
		      "[1.75,0,100,100,33.3333333]\n1.75");
	expect_output(WHATIF "$IN --retry 25ms:1" RETRY,
		      "[1,0.5,100,100,null]\n25000000");
	expect_output(WHATIF "$IN --retry 1s:3" RETRY,
		      "[1,0,100,100,33.3333333]\n40000000");
	expect_output(
		WHATIF
		"$IN --retry 25ms:3 --objective retries | grep -o '^sleep:query .*helps\\|above 33.3'",
		"above 33.3\nsleep:query      -50%     1.00x  -42.9%  helps");
	expect_output(WHATIF "$IN --json | jq .retry", "null");
}

TEST(retries_bad_options)
{
	static const char *const values[] = { "50:3",	 "50ms", "50ms:0",
					      "50ms:11", "0s:2", ":3",
					      "50ms:x" };

	make_burst();
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		setenv("VALUE", values[i], 1);
		expect_error(WHATIF "$IN --retry $VALUE",
			     "write TIMEOUT:TRIES");
	}
	expect_error(WHATIF "$IN --objective retries",
		     "needs clients that retry");
	expect_error(WHATIF "-i $REC --retry 1s:2", "--retry needs requests");
}
