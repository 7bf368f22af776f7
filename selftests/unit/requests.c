// SPDX-License-Identifier: GPL-2.0
/* The percentiles that 'requests' reports. */
#include "unit.h"

#include "tracer/analysis/ranks.h"

TEST(requests_percentiles_are_exact)
{
	uint64_t values[1000];

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = (i * 7919 % 1000 + 1) << 40;
	assert_int_equal(percentile_of(values, 1000, 99) >> 40, 990);
	assert_int_equal(percentile_of(values, 1000, 50) >> 40, 500);
	assert_true(mean_of_worst(values, 1000) == 995.5 * 0x1p40);
	assert_int_equal(percentile_of((uint64_t[]){ 5, 5, 9, 5 }, 4, 50), 5);
	assert_int_equal(percentile_of((uint64_t[]){ 5, 5, 9, 5 }, 4, 99), 9);
}
