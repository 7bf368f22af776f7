// SPDX-License-Identifier: GPL-2.0
/* For how long hints were in force, in windows and in their sums. */
#include "unit.h"

#include "reader/compute/join.h"

#define HINTED(ns) "hints hinted_ns=" #ns "\n"
#define TOTALS(now, hints) HEAD("a", now) hints ROW("/", 1, 0) END(1)

TEST(a_window_has_its_own_hinted_time)
{
	static const struct {
		const char *earlier, *later;
		enum hinting hinting;
		bool known;
	} cases[] = {
		{ TOTALS(100, HINTED(50)), TOTALS(300, HINTED(250)),
		  HINTED_THROUGHOUT, true },
		{ TOTALS(100, HINTED(50)), TOTALS(300, HINTED(249)),
		  HINTED_PARTLY, true },
		{ TOTALS(100, HINTED(50)), TOTALS(300, HINTED(50)),
		  HINTED_NEVER, true },
		/* An older reader saved the first, and left its line out. */
		{ TOTALS(100, ""), TOTALS(300, HINTED(250)), HINTED_NEVER,
		  false },
		{ TOTALS(0, ""), TOTALS(300, HINTED(250)), HINTED_PARTLY,
		  true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct snapshot window;

		make_window(&window, cases[i].earlier, cases[i].later);
		assert_int_equal(snapshot_hinting(&window), cases[i].hinting);
		assert_int_equal(window.hinted_known, cases[i].known);
		snapshot_free(&window);
	}
}

TEST(joined_windows_add_their_hinted_time)
{
	struct snapshot window, earlier;

	make_window(&window, TOTALS(300, HINTED(200)),
		    TOTALS(400, HINTED(300)));
	make_window(&earlier, TOTALS(100, HINTED(0)), TOTALS(300, HINTED(200)));
	window_add_earlier(&window, &earlier);
	assert_int_equal(window.hinted_ns, 300);
	assert_int_equal(snapshot_hinting(&window), HINTED_THROUGHOUT);
	snapshot_free(&earlier);

	make_window(&earlier, TOTALS(50, ""), TOTALS(100, ""));
	window_add_earlier(&window, &earlier);
	assert_false(window.hinted_known);
	assert_int_equal(snapshot_hinting(&window), HINTED_NEVER);
	snapshot_free(&earlier);
	snapshot_free(&window);
}
