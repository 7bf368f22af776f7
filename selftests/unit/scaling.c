// SPDX-License-Identifier: GPL-2.0
/* The scalability law on runs whose truth is known, and the wait that grows. */
#include "unit.h"

#include <math.h>

#include "tracer/analysis/ranks.h"
#include "tracer/scaling/law.h"
#include "windows.h"

#define SCALING "lockstat-trace scaling "
#define EXPERIMENTS 1000
/* 1,000 a second, with a contention of 0.05 and a coherence of 0.002. */
#define EXACT "1=1000 2=1897.533 4=3407.155 8=5471.956 16=7174.888 32=7057.786"
#define MISFIT " --json >$T/out || [ $? = 1 ] && jq -c .law,.misfit[:25] $T/out"

static double uniform(void)
{
	return (double)(next_random() % 1000000 + 1) / 1000001;
}

static bool holds(struct bounded estimate, double truth)
{
	return estimate.low <= truth && truth <= estimate.high;
}

static double median_error(struct readings *millionths)
{
	return (double)readings_finish(millionths, 50) / 1e6;
}

/* Three runs at each of eight sizes, each off by 3%. */
TEST(scaling_recovers_known_coefficients_from_noise)
{
	static const double sizes[] = { 1, 2, 4, 8, 12, 16, 24, 32 };
	static const double truths[] = { 0.05, 0.002, 21.79 };
	struct readings errors[ARRAY_SIZE(truths)] = { 0 };
	size_t covered[ARRAY_SIZE(truths)] = { 0 };

	for (size_t e = 0; e < EXPERIMENTS; e++) {
		struct trial trials[3 * ARRAY_SIZE(sizes)];
		struct law law;

		for (size_t i = 0; i < ARRAY_SIZE(trials); i++) {
			const double n = sizes[i / 3];
			const double radius = sqrt(-2 * log(uniform()));

			trials[i] = (struct trial){
				n,
				1000 * n /
					(1 + (n - 1) * (truths[0] +
							truths[1] * n)) *
					(1 + 0.03 * radius *
						     cos(2 * M_PI * uniform()))
			};
		}
		assert_int_equal(law_fit(&law, trials, ARRAY_SIZE(trials)), 0);
		assert_int_equal(law.verdict, LAW_FITS);
		for (size_t i = 0; i < ARRAY_SIZE(truths); i++) {
			const struct bounded found[] = { law.contention,
							 law.coherence,
							 law.best };

			covered[i] += holds(found[i], truths[i]);
			readings_add(&errors[i],
				     round_u64(1e6 *
					       fabs(found[i].value / truths[i] -
						    1)));
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(truths); i++) {
		const double error = median_error(&errors[i]);

		print_message(
			"# %g: median error %.1f%%, within the interval in %zu\n",
			truths[i], 100 * error, covered[i]);
		assert_true(error < 0.1);
		assert_in_range(covered[i], 930, i < 2 ? 970 : EXPERIMENTS);
	}
}

TEST(scaling_gives_the_bound_and_the_best)
{
	expect_output(SCALING EXACT
		      " --json | jq -c '[.law[].value * 1000 | round / 1000]'",
		      "[1000,0.05,0.002,20,21.794]");
	expect_output(SCALING EXACT " | grep peaks",
		      "Throughput peaks at about 22 workers, with 7397/s.");
	/* Amdahl's law alone, and no run with one worker. */
	expect_output(
		SCALING
		"2=1818 4=3077 6=4000 8=4706 11=5500 | grep -o 'do not show.*falls\\|^contention *[^ ]*' | tr -s ' '",
		"contention 0.1\ndo not show that throughput ever falls");
}

TEST(scaling_says_when_the_law_does_not_fit)
{
	expect_output(SCALING "1=100 2=200 4=400 8=400 16=400" MISFIT,
		      "null\n\"the runs are too far from\"");
	expect_output(
		SCALING
		"$(for n in {1..16}; do echo $n=$((n < 6 ? n : 6)); done)" MISFIT,
		"null\n\"the runs miss its curve i\"");
	expect_output(SCALING "1=100 2=260 4=700 8=1900 16=4500" MISFIT,
		      "null\n\"more workers each do more\"");
	expect_output(SCALING "1=1000 2=500 4=400 8=363.6 16=347.8" MISFIT,
		      "null\n\"throughput falls faster t\"");
}

TEST(scaling_bad_runs)
{
	expect_error(SCALING,
		     "runs at 0 numbers of workers, and the law needs 5");
	expect_error(SCALING "1=10 2=19 4=30 4=31 8=40", "runs at 4 numbers");
	expect_error(SCALING EXACT " 64", "'64' is no run");
	expect_error(SCALING EXACT " 64=5,120", "'64=5,120' is no run");
	expect_error(SCALING EXACT " 0=5", "out of range");
	expect_error(SCALING EXACT " 64=nan", "out of range");
	expect_error(SCALING EXACT " 64=5:samples/v1-totals.txt",
		     "is not a window");
	expect_error(SCALING EXACT " 64=5:samples/v1-window.txt --cgroup /none",
		     "samples/v1-window.txt: ");
}

/* With 16 workers an operation takes 1.23 ms longer, and there are 71,749 in ten seconds. */
TEST(scaling_names_the_wait_that_grows)
{
#define GROWTH(rows)                                                                          \
	SAVE("one", APP RAN)                                                                  \
	SAVE("many", APP RAN rows)                                                            \
	SCALING "--cgroup /app 1=1000:one 2=1897.533 4=3407.155 8=5471.956 16=7174.888:many " \
		"--json | jq -c '.growth | [.cause, (.time_ns, .waits.lock_ns | . / 1000 | round)]'"
	expect_output(GROWTH(WAITS_1MS(preempt, 20000) WAITS_1MS(
			      lock_wait, 60000) WAITS_1MS(lock_handoff, 10000)),
		      "[\"lock\",1230,697]");
	/* Most of this wait for a lock is for a CPU, after the handoff. */
	expect_output(GROWTH(WAITS_1MS(preempt, 50000) WAITS_1MS(
			      lock_wait, 60000) WAITS_1MS(lock_handoff, 50000)),
		      "[\"runqueue\",1230,139]");
	expect_output(GROWTH(WAITS_1MS(throttle, 80000)),
		      "[\"throttled\",1230,0]");
	expect_output(GROWTH(WAITS_1MS(lock_wait, 1000) ROW("/other", 3, 1)
				     WAITS_1MS(lock_wait, 90000)),
		      "[null,1230,14]");
}
