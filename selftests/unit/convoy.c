// SPDX-License-Identifier: GPL-2.0
/* Convoys, from the parser to a window. */
#include "unit.h"

#include "reader/compute/subtract.h"

#define LOCKED(now, waited, throttled)                                         \
	HEAD("i", now)                                                         \
	"metric name=throttle available=1\n"                                   \
	"metric name=lock_wait available=1\n"                                  \
	"metric name=convoy available=1\n" ROW(                                \
		"/", 1, 0) "hist metric=lock_wait count=1 sum_ns=" #waited     \
			   " buckets=32:1\n"                                   \
			   "convoy cause=throttled ns=" #throttled "\n"        \
			   "convoy cause=preempted ns=50\n"                    \
			   "convoy cause=invented ns=1\n" END(1)

TEST(convoys_are_subtracted)
{
	struct snapshot earlier, later, window;

	assert_int_equal(parse_text(&earlier, LOCKED(1, 1000, 100)), 0);
	assert_int_equal(parse_text(&later, LOCKED(2, 2000, 900)), 0);
	assert_int_equal(snapshot_subtract(&window, &earlier, &later), 0);
	assert_int_equal(window.cgroups->own.convoy_ns[CONVOY_THROTTLED], 800);
	assert_int_equal(window.cgroups->own.convoy_ns[CONVOY_PREEMPTED], 0);
	snapshot_free(&window);
	later.cgroups->own.convoy_ns[CONVOY_THROTTLED] = 99;
	assert_int_equal(snapshot_subtract(&window, &earlier, &later), -1);
	snapshot_free(&earlier);
	snapshot_free(&later);
}
