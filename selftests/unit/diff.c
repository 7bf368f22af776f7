// SPDX-License-Identifier: GPL-2.0
/* lockstat diff: its statistics, its gates, and what it refuses to judge. */
#include "reader/compute/gate.h"
#include "windows.h"

#define TRIALS 300

#define LOCKED(count, ms) APP RAN WAITS_4MS(lock_wait, count, ms)
#define BASE SAVE("a", LOCKED(1000, 4000))
/* Prints the exit status and the outcome. */
#define GATE(arguments, gate)                                                  \
	"s=0; lockstat diff " arguments " --json --fail-if '" gate             \
	"' >out || s=$?; echo $s $(jq -r .gates[].outcome out)"
#define TOTAL_GATE " --fail-if 'lock_wait.total > +20%'"

/* Poisson arrivals, near enough, of waits spread over ten doublings. */
static struct observation observe(unsigned int mean_count, unsigned int scale)
{
	struct observation window = { .exposure = 1 };

	for (unsigned int i = 0; i < 20 * mean_count; i++) {
		uint64_t one = 1, ns;
		uint32_t bucket;

		if (next_random() % 20)
			continue;
		ns = scale * (1000 + next_random() % 1000);
		ns <<= next_random() % 10;
		bucket = lockstat_bucket(ns);
		hist_add(&window.hist,
			 &(struct hist){ 1, ns, bucket, bucket + 1, &one });
	}
	return window;
}

static void count_calls(unsigned int calls[NR_STATISTICS], unsigned int before,
			unsigned int after, unsigned int scale)
{
	memset(calls, 0, NR_STATISTICS * sizeof(*calls));
	for (int trial = 0; trial < TRIALS; trial++) {
		struct change changes[NR_STATISTICS];
		struct observation windows[2];

		windows[0] = observe(before, 1);
		windows[1] = observe(after, scale);
		windows[1].exposure = ratio(after, before);
		measure_changes(changes, windows, 1);
		for (size_t i = 0; i < NR_STATISTICS; i++)
			calls[i] += !!changes[i].direction;
		hist_free(&windows[0].hist);
		hist_free(&windows[1].hist);
	}
}

TEST(chance_is_seldom_called_a_change)
{
	static const unsigned int sizes[][2] = {
		{ 3, 3 }, { 30, 30 }, { 500, 500 }, { 500, 10 }, { 10, 500 },
	};
	unsigned int calls[NR_STATISTICS];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		count_calls(calls, sizes[i][0], sizes[i][1], 1);
		for (size_t j = 0; j < NR_STATISTICS; j++)
			assert_in_range(calls[j], 0, TRIALS / 100);
	}
}

TEST(waits_three_times_as_long_are_called)
{
	unsigned int calls[NR_STATISTICS];

	count_calls(calls, 500, 500, 3);
	assert_in_range(calls[STAT_RATE], 0, TRIALS / 100);
	assert_int_equal(calls[STAT_TOTAL], TRIALS);
	assert_int_equal(calls[STAT_P99], TRIALS);
}

TEST(gates_are_read_as_people_type_them)
{
	static const struct {
		const char *text;
		struct gate gate;
	} cases[] = {
		{ "lock_wait.total > +20%",
		  { NULL, LOCKSTAT_LOCK_WAIT, STAT_TOTAL, 1, false,
		    GATE_RELATIVE, 0.2 } },
		{ " Wakeup.P99>2 ms\r",
		  { NULL, LOCKSTAT_WAKEUP, STAT_P99, 1, false, GATE_LEVEL,
		    2e6 } },
		{ "preempt.p99.9 >= +0.5s",
		  { NULL, LOCKSTAT_PREEMPT, STAT_P999, 1, true, GATE_ABSOLUTE,
		    5e8 } },
		{ "throttle.total > 0",
		  { NULL, LOCKSTAT_THROTTLE, STAT_TOTAL, 1, false, GATE_LEVEL,
		    0 } },
		{ "wakeup.rate < -50 %",
		  { NULL, LOCKSTAT_WAKEUP, STAT_RATE, -1, false, GATE_RELATIVE,
		    -0.5 } },
		{ "throttle.total > 10ms/s",
		  { NULL, LOCKSTAT_THROTTLE, STAT_TOTAL, 1, false, GATE_LEVEL,
		    1e7 } },
	};
	static const char *const refused[] = {
		"",
		"wakeup.p99",
		"wakeup > 1ms",
		"wake.p99 > 1ms",
		"wakeup.p42 > 1ms",
		"wakeup.p99 >",
		"wakeup.p99 >> 1ms",
		"wakeup.p99 > 2000000",
		"wakeup.total > +5/s",
		"wakeup.p99 > 2,5ms",
		"wakeup.p99 > 2 5ms",
		"wakeup.p99 > 2ms/s",
		"wakeup.p99 < 20%",
		"wakeup.rate > nan",
		"wakeup.rate > 2ms",
		"wakeup.rate > 1/op",
		"wakeup.p99 > 1 && preempt.p99 > 1",
	};
	struct gate gate;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct gate *wanted = &cases[i].gate;

		assert_int_equal(gate_parse(&gate, cases[i].text, false), 0);
		assert_true(gate.metric == wanted->metric &&
			    gate.statistic == wanted->statistic &&
			    gate.sense == wanted->sense &&
			    gate.or_equal == wanted->or_equal &&
			    gate.kind == wanted->kind &&
			    gate.limit == wanted->limit);
	}
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_int_equal(gate_parse(&gate, refused[i], false), -1);
}

TEST(a_relative_gate_needs_size_and_support)
{
#define RISE GATE("a b", "lock_wait.total > +20%")
	expect_output(BASE SAVE("b", LOCKED(1500, 6000)) RISE, "1 failed");
	expect_output(BASE SAVE("b", LOCKED(1180, 4720)) RISE, "0 passed");
	expect_output(SAVE("a", LOCKED(2, 8)) SAVE("b", LOCKED(4, 16)) RISE,
		      "0 undecided");
}

TEST(buckets_side_by_side_are_not_told_apart)
{
#define IN(bucket)                                                             \
	BASE SAVE("b", APP RAN WAITS_IN(bucket, lock_wait, 1000, 4100))
	expect_output(IN(207) GATE("a b", "lock_wait.p99 > +1%"),
		      "0 undecided");
	expect_output(IN(208) GATE("a b", "lock_wait.p99 > +1%"), "1 failed");
	/* Bucket 206 is from 3.93 to 4.06 ms. */
	expect_output(BASE GATE("a a", "lock_wait.p99 > 3.9ms"), "1 failed");
	expect_output(BASE GATE("a a", "lock_wait.p99 > 3.95ms"),
		      "0 undecided");
	expect_output(BASE GATE("a a", "lock_wait.p99 > 4.1ms"), "0 passed");
}

TEST(the_baselines_spread_is_the_noise_floor)
{
#define UNSTEADY SAVE("lo", LOCKED(700, 2800)) SAVE("hi", LOCKED(1300, 5200))
	expect_output(UNSTEADY SAVE("b", LOCKED(1500, 6000))
			      GATE("lo hi b", "lock_wait.total > +20%"),
		      "0 undecided");
	expect_output(UNSTEADY SAVE("b", LOCKED(1700, 6800))
			      GATE("lo hi b", "lock_wait.total > +20%"),
		      "1 failed");
}

TEST(operations_take_the_place_of_seconds)
{
	expect_output(
		BASE SAVE(
			"b",
			LOCKED(2000,
			       8000)) "lockstat diff a b --ops 500,1000 --json" TOTAL_GATE
				      "| jq -c '[.per, (.cgroups[].metrics.lock_wait.total_ns | .before, .after)]'",
		"[\"operation\",8000000,8000000]");
	expect_error(BASE "lockstat diff a a --ops 1,000,2,000",
		     "give 2 whole numbers");
	expect_error(BASE "lockstat diff a a --ops 5,0", "above zero");
}

TEST(a_better_median_with_a_worse_tail_is_called_out)
{
	expect_output(
		BASE SAVE(
			"b", APP RAN
			"hist metric=lock_wait count=1000 sum_ns=4150000000 buckets=174:950,270:50\n") "lockstat diff a b | grep -c -e 'tail is worse' -e '100.0%   0.0% |-' -e '0.0%   5.0% |+'",
		"3");
}

TEST(no_waits_is_a_true_zero)
{
#define UNLOCKED BASE SAVE("b", APP VALUES("usage_usec=5"))
	expect_output(UNLOCKED GATE("a b --cgroup /app",
				    "lock_wait.p99 > +20%"),
		      "0 passed");
	expect_output(UNLOCKED GATE("b a --cgroup /app",
				    "lock_wait.p99 > +20%"),
		      "1 failed");
}

TEST(what_cannot_be_seen_never_passes)
{
	expect_error(BASE SAVE("b", ROW("/new", 2, 1)
					    RAN) "lockstat diff a b" TOTAL_GATE,
		     "/app is missing from b");
	expect_error(BASE SAVE("b", "") "lockstat diff a b --cgroup /app",
		     "b: unknown cgroup");
	expect_error(
		BASE SAVE("b",
			  APP) "lockstat diff a b --cgroup /app" TOTAL_GATE,
		"/app did not run in b");
	expect_error(SAVE("b", APP) "lockstat diff b b" TOTAL_GATE,
		     "no cgroup ran");
	expect_error(
		BASE
		"grep -v name=lock_wait a >b; lockstat diff a b" TOTAL_GATE,
		"lock_wait was not measured");
	expect_error(BASE "head -c -9 a >b; lockstat diff a b" TOTAL_GATE,
		     "b is cut short");
	expect_output(BASE SAVE("b", APP RAN WAITING(lock, 2, 9))
			      GATE("a b", "lock_wait.total > +20%"),
		      "1 failed");
}

TEST(a_canary_is_paired_with_its_baseline)
{
#define BOTH                                                                   \
	SAVE("w", LOCKED(1000, 4000) ROW("/canary", 3, 1)                      \
			  RAN WAITS_4MS(lock_wait, 3000, 12000))
#define PAIR " --cgroup /canary --baseline-cgroup /app"
	expect_output(BOTH GATE("w" PAIR, "lock_wait.total > +190%"),
		      "1 failed");
	expect_output(BOTH BASE GATE("a w" PAIR, "lock_wait.total > +210%"),
		      "0 passed");
	expect_error(BOTH "lockstat diff w", "needs two files");
	expect_error(BOTH "lockstat diff w --baseline-cgroup /app",
		     "add --cgroup");
}

TEST(totals_are_subtracted_only_within_one_load)
{
#define TOTALS(name, instance, now, count)                                     \
	"cd $T; cat >" name " <<E\n" HEAD(instance, now) ROW("/", 1, 0)        \
		WAKEUPS(count, count) END(1) "E\n"
#define RATES                                                                  \
	"--json | jq -c '[.after.subtracted, (.cgroups[].metrics.wakeup.rate | .before, .after)]'"
#define FIRST TOTALS("a", "x", 1000000000, 100)
	expect_output(FIRST TOTALS("b", "x", 2000000000,
				   500) "lockstat diff a b " RATES,
		      "[true,100,400]");
	expect_output(FIRST TOTALS("b", "y", 2000000000,
				   500) "lockstat diff a b " RATES,
		      "[false,100,250]");
	expect_error(FIRST TOTALS("b", "x", 2000000000,
				  500) "lockstat diff b a",
		     "wrong order");
}
