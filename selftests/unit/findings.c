// SPDX-License-Identifier: GPL-2.0
/* The reader's own running is not blamed on its cgroup. */
#include "unit.h"

#include "reader/compute/subtract.h"

/* clang-format off */
#define TOTALS(now, reader_ms, usage_ms, blame_ms)                             \
	HEAD("a", now) ROW("/", 1, 0) ROW("/app", 2, 1)                        \
	"blame culprit=/shell seat=1 ns=" #blame_ms "000000\n"                 \
	"cgroup path=/shell row=3 parent=1 id=3 state=live created_ns=0"       \
	" reader_ns=" #reader_ms "000000\n"                                    \
	"cgroupfs usage_usec=" #usage_ms "000\n"                               \
	END(3)
/* clang-format on */

static void expect_readers_part(const char *later_text, uint64_t reader_ms,
				uint64_t named_ms)
{
	struct snapshot earlier, later, window;
	const struct samples *app;

	assert_int_equal(parse_text(&earlier, TOTALS(1, 10, 10, 10)), 0);
	assert_int_equal(parse_text(&later, later_text), 0);
	assert_int_equal(snapshot_subtract(&window, &earlier, &later), 0);
	app = &window.cgroups[1].own;
	assert_int_equal(app->unnamed[BLAME_READER].ns, reader_ms * 1000000);
	assert_int_equal(samples_blame_ns(app),
			 (reader_ms + named_ms) * 1000000);
	assert_int_equal(app->nr_culprits, !!named_ms);
	snapshot_free(&earlier);
	snapshot_free(&later);
	snapshot_free(&window);
}

TEST(findings_take_the_reader_out_of_its_cgroups_blame)
{
	/* It ran for 50 ms, while eight threads waited. */
	expect_readers_part(TOTALS(2, 60, 60, 410), 400, 0);
	/* A hog in the same cgroup ran for 950 ms. */
	expect_readers_part(TOTALS(2, 60, 1010, 8010), 400, 7600);
	expect_readers_part(TOTALS(2, 60, 1010, 90), 50, 30);
}
