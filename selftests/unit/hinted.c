// SPDX-License-Identifier: GPL-2.0
/* For how long hints were in force, through windows, merges and reports. */
#include "windows.h"

#include "reader/compute/subtract.h"
#include "reader/compute/join.h"

#define HINTED(ns) "hints hinted_ns=" #ns "\n"
#define TOTALS(now, hints) HEAD("a", now) hints ROW("/", 1, 0) END(1)

static void make_window(struct snapshot *window, const char *first,
			const char *second)
{
	struct snapshot earlier, later;

	assert_int_equal(parse_text(&earlier, first), 0);
	assert_int_equal(parse_text(&later, second), 0);
	assert_int_equal(snapshot_subtract(window, &earlier, &later), 0);
	snapshot_free(&earlier);
	snapshot_free(&later);
}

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

#define FILES                                                                  \
	SAVE("all", HINTED(10000000000) APP RAN)                               \
	SAVE("none", HINTED(0) APP RAN) SAVE("old", APP RAN)

TEST(a_merge_has_the_mean_hinted_time)
{
	expect_output(
		FILES
		"hinted() { lockstat --input - --json | jq .window.hinted_ns; };"
		"lockstat merge all | hinted; lockstat merge all none | hinted;"
		"lockstat merge all old | hinted",
		"10000000000\n5000000000\nnull");
}

TEST(reports_say_when_hints_were_in_force)
{
	expect_output(
		FILES
		"lockstat merge all none >half; for file in all half none old; do"
		" lockstat --input $file | tr '\\n' ' ' | grep -o 'from parks[^;]\\{,30\\}s of\\|from parks[.]' || echo -;"
		"done",
		"from parks.\nfrom parks for only 5.00s of\n-\n-");
}

#define EXPORT(hints)                                                                 \
	"lockstat export --input - <<'E' | grep ^lockstat_hinted || echo -\n" TOTALS( \
		9000000000, hints) "E\n"

TEST(hinted_time_is_exported_if_it_is_known)
{
	expect_output(EXPORT(HINTED(1500000000)) EXPORT(""),
		      "lockstat_hinted_seconds_total 1.5\n-");
}
