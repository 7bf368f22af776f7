// SPDX-License-Identifier: GPL-2.0
/* A cgroup that loses its row and gets another gives no wrong figure. */
#include "reader/compute/exposition.h"
#include "unit.h"

/* clang-format off */
#define TABLE(more) "table name=cgroups used=5 size=5" more "\n"
#define ROW_WITH(path, row, parent, id, more)                                  \
	"cgroup path=" path " row=" #row " parent=" #parent " id=" #id         \
	" state=live created_ns=0" more "\n"
#define USED(usec) "cgroupfs usage_usec=" #usec " weight=7\n"
#define MEASURED                                                               \
	"metric name=blame available=1\nmetric name=throttle available=1\n"
#define STALL "hist metric=throttle count=1 sum_ns=1 buckets=0:1\n"

/* /t/a has a row, */
static const char whole[] = HEAD("i", 1000) MEASURED
	TABLE(" folded=0 folded_waits=4")
	ROW("/", 1, 0) ROW("/svc", 2, 1) WAKEUPS(1, 1)
	ROW("/t", 3, 1) WAKEUPS(2, 2)
	ROW("/t/a", 4, 3) USED(5000) WAKEUPS(100, 100)
	END(4);
/* loses it after 10 more waits, and has 20 more in that of /t, */
static const char folded[] = HEAD("i", 2000) MEASURED
	TABLE(" folded=106 folded_waits=24")
	ROW("/", 1, 0) ROW("/svc", 2, 1) WAKEUPS(2, 2)
	ROW_WITH("/t", 3, 1, 3, " folded=100") WAKEUPS(22, 22) STALL
	"retired path=/t row=3\n" WAKEUPS(110, 110)
	ROW_WITH("/t/b", 5, 3, 5, " folded=6") WAKEUPS(1, 1)
	END(5);
/* and then gets another. /svc/new is really new. */
static const char back[] = HEAD("i", 3000) MEASURED
	TABLE(" folded=3 folded_waits=29")
	ROW("/", 1, 0) ROW("/svc", 2, 1) WAKEUPS(3, 3)
	ROW_WITH("/t", 3, 1, 3, " folded=3") WAKEUPS(27, 27) STALL
	"retired path=/t row=3\n" WAKEUPS(111, 111)
	ROW_WITH("/t/a", 6, 3, 4, "") USED(5030) WAKEUPS(7, 7)
	ROW("/svc/new", 7, 2) USED(9) WAKEUPS(1, 1)
	END(6);
/* clang-format on */

TEST(folded_cgroup_that_comes_back_brings_no_old_cpu_time)
{
	const char *const starts[] = { whole, folded };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		const struct cgroup *cgroup;
		struct snapshot window;

		make_window(&window, starts[i], back);
		cgroup = snapshot_find_path(&window, "/t/a");
		assert_int_equal(cgroup->own.hists[LOCKSTAT_WAKEUP].count, 7);
		assert_int_equal(cgroup->values[CPU_USAGE], 0);
		assert_false(cgroup->known[CPU_USAGE]);
		assert_int_equal(cgroup->values[CPU_WEIGHT], 7);
		assert_int_equal(cgroup->parent->retired.hists->count,
				 i ? 0 : 11);
		cgroup = snapshot_find_path(&window, "/svc/new");
		assert_int_equal(cgroup->values[CPU_USAGE], 9);
		snapshot_free(&window);
	}
}

/* The wakeups that a running export of @texts shows for /t/a at the end. */
static uint64_t count_after(const char *const texts[])
{
	const struct export_options options = EXPORT_DEFAULTS;
	struct exposition expo = { &options };
	struct snapshot earlier = { 0 }, totals;
	uint64_t count;

	for (; *texts; texts++) {
		assert_int_equal(parse_text(&totals, *texts), 0);
		exposition_advance(&expo, earlier.instance ? &earlier : NULL,
				   &totals);
		snapshot_free(&earlier);
		earlier = totals;
	}
	count = series_find(expo.cgroups, expo.nr_cgroups, "/t/a")
			->tally.hists->count;
	exposition_free(&expo);
	snapshot_free(&earlier);
	return count;
}

#define COUNT_AFTER(...) count_after((const char *const[]){ __VA_ARGS__, NULL })

TEST(folded_cgroups_series_carries_on_when_it_comes_back)
{
	/* clang-format off */
	static const char reloaded[] = HEAD("j", 4000) ROW("/", 1, 0)
		ROW("/t/a", 2, 1) WAKEUPS(3, 3) END(2);
	static const char hours_later[] = HEAD("i", 7200000000000)
		ROW("/", 1, 0) END(1);
	static const char back_at_last[] = HEAD("i", 7200000000001)
		ROW("/", 1, 0) ROW("/t/a", 9, 1) WAKEUPS(4, 4) END(2);
	/* clang-format on */

	assert_int_equal(COUNT_AFTER(whole, back), 107);
	assert_int_equal(COUNT_AFTER(whole, folded, folded, back, back), 107);
	assert_int_equal(COUNT_AFTER(whole, back, back_at_last), 111);
	assert_int_equal(COUNT_AFTER(whole, back, reloaded), 3);
	assert_int_equal(COUNT_AFTER(whole, folded, hours_later, back_at_last),
			 4);
}
