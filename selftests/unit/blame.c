// SPDX-License-Identifier: GPL-2.0
/* "others" and "squares" come through every sum and difference of blame. */
#include "unit.h"

#include "reader/compute/join.h"
#include "reader/compute/subtract.h"

static void expect_blame(struct blame blame, uint64_t ns, uint64_t squares)
{
	assert_int_equal(blame.ns, ns);
	assert_int_equal(blame.squares, squares);
}

TEST(blame_error_is_the_root_of_the_squares)
{
	assert_int_equal(blame_error_ns((struct blame){ 9, 0 }), 0);
	assert_int_equal(blame_error_ns((struct blame){ 9, 2 }), 46341);
	assert_int_equal(blame_error_ns((struct blame){ 9, UINT64_MAX }),
			 UINT64_C(1) << 47);
}

/* clang-format off */
static const char before[] = HEAD("a", 100) ROW("/", 1, 0)
	ROW("/p", 2, 1)
	"blame culprit=/x seat=1 ns=600 squares=60\n"
	"blame culprit=/y seat=2 ns=400 squares=40\n"
	"blame culprit=unknown ns=10 squares=1\n"
	"blame culprit=others ns=100 squares=10\n"
	ROW("/p/a", 3, 2)
	"blame culprit=/x seat=1 ns=2000 squares=200\n"
	"blame culprit=self ns=50 squares=5\n"
	"blame culprit=unknown ns=30\n"
	"blame culprit=others ns=700 squares=70\n"
	END(3);

/* /x lost its seat in /p, and /p/a retired. Both had grown first. */
static const char after[] = HEAD("a", 300) ROW("/", 1, 0)
	ROW("/p", 2, 1)
	"blame culprit=/y seat=2 ns=520 squares=52\n"
	"blame culprit=unknown ns=30 squares=3\n"
	"blame culprit=others ns=150 squares=15\n"
	"blame culprit=expired ns=630 squares=63\n"
	"retired path=/p row=2\n"
	"blame culprit=self ns=60 squares=6\n"
	"blame culprit=unknown ns=35\n"
	"blame culprit=others ns=740 squares=74\n"
	"blame culprit=expired ns=2300 squares=230\n"
	END(3);
/* clang-format on */

static void take_window(struct snapshot *window)
{
	struct snapshot earlier, later;

	assert_int_equal(parse_text(&earlier, before), 0);
	assert_int_equal(parse_text(&later, after), 0);
	assert_int_equal(snapshot_subtract(window, &earlier, &later), 0);
	snapshot_free(&earlier);
	snapshot_free(&later);
}

TEST(blame_of_a_lost_seat_or_a_retired_row_goes_to_others)
{
	const struct samples *own, *retired;
	struct snapshot window;

	take_window(&window);
	own = &window.cgroups[1].own;
	expect_blame(own->culprits->blame, 120, 12);
	expect_blame(own->unnamed[BLAME_UNKNOWN], 20, 2);
	expect_blame(own->unnamed[BLAME_OTHERS], 50 + 30, 5 + 3);
	assert_int_equal(samples_blame_ns(own), 220);

	retired = &window.cgroups[1].retired;
	expect_blame(retired->unnamed[BLAME_SELF], 10, 1);
	expect_blame(retired->unnamed[BLAME_UNKNOWN], 5, 0);
	expect_blame(retired->unnamed[BLAME_OTHERS], 40 + 300, 4 + 30);
	expect_blame(retired->unnamed[BLAME_EXPIRED], 0, 0);
	snapshot_free(&window);
}

TEST(blame_adds_up_over_the_history)
{
	struct snapshot window, earlier;
	const struct samples *own;

	take_window(&window);
	take_window(&earlier);
	window_add_earlier(&window, &earlier);
	own = &window.cgroups[1].own;
	assert_int_equal(own->nr_culprits, 1);
	expect_blame(own->culprits->blame, 240, 24);
	expect_blame(own->unnamed[BLAME_OTHERS], 160, 16);
	snapshot_free(&window);
	snapshot_free(&earlier);
}
