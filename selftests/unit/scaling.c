// SPDX-License-Identifier: GPL-2.0
/* The scalability law on runs whose truth is known. */
#include "unit.h"

#include <math.h>

#include "tracer/analysis/ranks.h"
#include "tracer/scaling/law.h"

#define EXPERIMENTS 1000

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
