// SPDX-License-Identifier: GPL-2.0
/* What diagnose reads: the fields of cgroupfs, and the waits under way. */
#include "unit.h"

#include "common/read/fields.h"
#include "reader/compute/subtract.h"

#define WAITING(state, threads, seconds)                                       \
	"waiting state=" #state " threads=" #threads " oldest_ns=" #seconds    \
	"000000000\n"

TEST(fields_of_cgroupfs)
{
	static const char io[] = "8:0 rbytes=1 rios=3\n8:16 rbytes=20 rios=4\n";
	static const char psi[] = "some avg10=9.00 total=5\nfull total=2\n";
	static const struct {
		const char *text, *field;
		int value;
	} cases[] = {
		{ "max 100\n", "0", -1 },
		{ "max 100\n", "1", 100 },
		{ "oom_group_kill 9\noom 1\noom_kill 2\n", "oom_kill", 2 },
		{ "oom_kill 2\n", "oom", -1 },
		{ psi, "some total=", 5 },
		{ psi, "full total=", 2 },
		{ "some total=5\n", "full total=", -1 },
		{ io, "rbytes=", 21 },
		{ "", "rios=", 0 },
		{ "8:0 rios=18446744073709551615\n8:1 rios=1\n", "rios=", -1 },
		{ "0-3,8,10-11\n", "#", 7 },
		{ "0-3,8,10-11\n", "$", 11 },
		{ "\n", "#", -1 },
		{ "3-0\n", "#", -1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value;

		assert_int_equal(find_field(cases[i].text, cases[i].field,
					    &value),
				 cases[i].value >= 0);
		assert_int_equal(value,
				 cases[i].value < 0 ? 0 : cases[i].value);
	}
}

TEST(waits_under_way_are_kept_and_never_subtracted)
{
	struct snapshot earlier, later, window = { 0 };
	const struct waiting *waiting;

	assert_int_equal(parse_text(&earlier,
				    HEAD("a", 1) ROW("/", 1, 0)
					    WAITING(lock, 5, 9) END(1)),
			 0);
	assert_int_equal(parse_text(&later, HEAD("a", 2) ROW("/", 1, 0)
						    WAITING(lock, 2, 3)
							    WAITING(novel, 1, 1)
								    END(1)),
			 0);
	assert_int_equal(snapshot_subtract(&window, &earlier, &later), 0);
	waiting = &window.cgroups->own.waiting[WAITING_LOCK];
	assert_int_equal(waiting->threads, 2);
	assert_int_equal(waiting->oldest_ns, 3000000000);
	snapshot_free(&earlier);
	snapshot_free(&later);
	snapshot_free(&window);
}
