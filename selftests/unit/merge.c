// SPDX-License-Identifier: GPL-2.0
/* Merging many hosts takes little memory. */
#include "reader/compute/merge.h"
#include "unit.h"

#define BLAME(culprit, ms) "blame culprit=" culprit " seat=1 ns=" #ms "000000\n"

size_t __sanitizer_get_current_allocated_bytes(void);

TEST(a_thousand_hosts_take_no_more_than_their_sources)
{
	struct merge merge = { .grouping =
				       &(struct grouping){ GROUP_BY_PATH } };
	size_t after_ten = 0;

	for (unsigned int i = 0; i < 1000; i++) {
		char *text = xasprintf(
			HEAD("%u", 9) ROW("/", 1, 0) BLAME("/%064x", 1)
				ROW("/%064x", 2, 1) WAKEUPS(1, 2100)
					BLAME("/", 1) END(2),
			i, i, i);
		struct snapshot host;

		assert_int_equal(parse_text(&host, text), 0);
		assert_int_equal(merge_add(&merge, &host), 0);
		snapshot_free(&host);
		free(text);
		if (i == 9)
			after_ten = __sanitizer_get_current_allocated_bytes();
	}
	assert_in_range(__sanitizer_get_current_allocated_bytes(), after_ten,
			after_ten + 1024 * sizeof(struct source));
	assert_int_equal(merge_finish(&merge), 0);
	assert_int_equal(merge.sum.nr_cgroups, 2);
	assert_int_equal(samples_switches(&merge.sum.cgroups[1].own), 1000);
	merge_free(&merge);
}
