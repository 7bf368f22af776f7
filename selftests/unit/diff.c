// SPDX-License-Identifier: GPL-2.0
/* lockstat diff: its statistics, and how it reads a gate. */
#include "unit.h"

#include "reader/compute/gate.h"

#define TRIALS 300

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
