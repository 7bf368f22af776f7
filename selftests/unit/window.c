// SPDX-License-Identifier: GPL-2.0
/* Parsing snapshots, and subtracting them across cgroups' comings and goings. */
#include "reader/compute/subtract.h"
#include "reader/compute/view.h"
#include "unit.h"

/* clang-format off */
static const char before[] = HEAD("a", 100)
	ROW("/", 1, 0)
	ROW("/p", 2, 1) WAKEUPS(10, 1000)
	"cgroupfs quota_usec=5 period_usec=9 usage_usec=70\n"
	"blame culprit=/x seat=1 ns=600\nblame culprit=/y seat=2 ns=400\n"
	"retired path=/p row=2\n" WAKEUPS(1, 100)
	ROW("/p/a", 3, 2) WAKEUPS(20, 2000) "blame culprit=/x seat=1 ns=2000\n"
	ROW("/p/a/b", 4, 3) WAKEUPS(40, 4000)
	END(5);

/* /p/a waited thrice more, was retired with its child, and was made again. */
static const char after[] = HEAD("a", 300)
	ROW("/", 1, 0)
	ROW("/p", 2, 1) WAKEUPS(12, 1200)
	"cgroupfs quota_usec=6 period_usec=9 usage_usec=100\n"
	"blame culprit=/x seat=3 ns=50\nblame culprit=/y seat=2 ns=520\n"
	"blame culprit=expired ns=630\n"
	"retired path=/p row=2\n" WAKEUPS(64, 6400) "blame culprit=expired ns=2300\n"
	ROW("/p/a", 9, 2) WAKEUPS(5, 500)
	END(4);
/* clang-format on */

static int subtract(struct snapshot *window, const char *first,
		    const char *second)
{
	struct snapshot earlier, later;
	int err;

	assert_int_equal(parse_text(&earlier, first), 0);
	assert_int_equal(parse_text(&later, second), 0);
	err = snapshot_subtract(window, &earlier, &later);
	snapshot_free(&earlier);
	snapshot_free(&later);
	return err;
}

static void expect_entry(const struct entry *entry, const char *path,
			 enum entry_kind kind, uint64_t count)
{
	assert_string_equal(entry->path, path);
	assert_int_equal(entry->kind, kind);
	assert_int_equal(entry->samples.hists[LOCKSTAT_WAKEUP].count, count);
	assert_int_equal(entry->samples.hists[LOCKSTAT_WAKEUP].sum_ns,
			 100 * count);
}

TEST(window_across_a_retirement)
{
	struct view_options shape = { .max_depth = UINT64_MAX };
	struct snapshot window;
	struct view view;

	assert_int_equal(subtract(&window, before, after), 0);
	shape.root = window.cgroups;
	view_build(&view, &window, &shape);
	assert_int_equal(view.nr_entries, 3);
	expect_entry(&view.entries[0], "/p/a", ENTRY_OWN, 5);
	expect_entry(&view.entries[1], "/p", ENTRY_RETIRED, 3);
	expect_entry(&view.entries[2], "/p", ENTRY_OWN, 2);
	assert_int_equal(view.entries[1].samples.unnamed[BLAME_OTHERS].ns, 300);
	view_free(&view);

	shape.tree = true;
	view_build(&view, &window, &shape);
	assert_int_equal(view.nr_entries, 3);
	expect_entry(&view.entries[0], "/", ENTRY_SUBTREE, 10);
	expect_entry(&view.entries[1], "/p", ENTRY_SUBTREE, 10);
	expect_entry(&view.entries[2], "/p/a", ENTRY_SUBTREE, 5);
	view_free(&view);
	snapshot_free(&window);
}

TEST(window_pairs_culprits_by_seat)
{
	const struct cgroup *cgroup;
	struct snapshot window;

	assert_int_equal(subtract(&window, before, after), 0);
	cgroup = snapshot_find_path(&window, "/p");
	assert_int_equal(cgroup->own.culprits[0].blame.ns, 50);
	assert_int_equal(cgroup->own.culprits[1].blame.ns, 120);
	assert_int_equal(cgroup->own.unnamed[BLAME_OTHERS].ns, 30);
	assert_int_equal(samples_blame_ns(&cgroup->own), 200);
	assert_int_equal(cgroup->values[CPU_USAGE], 30);
	assert_true(cgroup->limit_changed);
	snapshot_free(&window);
}

TEST(only_one_instance_is_subtracted)
{
	struct snapshot window;

	assert_int_equal(subtract(&window, before,
				  HEAD("b", 300) ROW("/", 1, 0) END(1)),
			 -1);
	assert_non_null(strstr(last_error(), "reloaded"));
	assert_int_equal(subtract(&window, before,
				  HEAD("a", 300) ROW("/", 1, 0) END(1)),
			 -1);
	assert_non_null(strstr(last_error(), "lower"));
	assert_int_equal(subtract(&window, after, before), -1);
	assert_non_null(strstr(last_error(), "order"));
}

TEST(a_cut_at_any_byte_is_noticed)
{
	for (int len = 1; len < (int)strlen(before) - 1; len++) {
		char *text = xasprintf("%.*s", len, before);
		struct snapshot snapshot;

		assert_int_equal(parse_text(&snapshot, text), -1);
		if (!strstr(last_error(), "text is cut short"))
			assert_string_equal(last_error(), text);
		free(text);
	}
}

#define TWICE(line) line "\n" line "\n"

TEST(a_window_has_one_start)
{
	struct snapshot snapshot;

	assert_int_equal(parse_text(&snapshot, "lockstat-window 1\n" TWICE(
						       "window start_ns=1")),
			 -1);
	assert_non_null(strstr(last_error(), "the line 'window' comes twice"));
}

TEST(damage_is_refused)
{
	static const char *const cases[][2] = {
		{ "hist metric=wakeup count=2 sum_ns=1 buckets=1:1\n" END(1),
		  "add up" },
		{ "hist metric=wakeup count=1 sum_ns=1 buckets=433:1\n" END(1),
		  "range" },
		{ WAKEUPS(1, 18446744073709551616) END(1), "64 bits" },
		{ WAKEUPS(1, 1) WAKEUPS(1, 1) END(1), "two histograms" },
		{ TWICE("hist metric=wakeup count=0 sum_ns=1") END(1),
		  "two histograms" },
		{ "metric name=wakeup available=0\n" END(1),
		  "the metric 'wakeup' comes twice" },
		{ TWICE("table name=t used=1 size=1") END(1),
		  "the table 't' comes twice" },
		{ TWICE("waiting state=lock threads=1 oldest_ns=1") END(1),
		  "the state 'lock' comes twice" },
		{ TWICE("cgroupfs weight=1") END(1),
		  "the key 'weight' comes twice" },
		{ TWICE("k8s namespace=n pod=p") END(1),
		  "the line 'k8s' comes twice" },
		{ "module version=1 instance=b retain_seconds=1\n" END(1),
		  "the line 'module' comes twice" },
		{ "host name=h kernel=k cpus=1 boot_time=1\n" END(1),
		  "the line 'host' comes twice" },
		{ "time realtime_ns=1 monotonic_ns=2 loaded_ns=0\n" END(1),
		  "the line 'time' comes twice" },
		{ TWICE("hints hinted_ns=1") END(1),
		  "the line 'hints' comes twice" },
		{ "source load=1 start_ns=0 end_ns=1\n" END(1),
		  "after a cgroup" },
		{ ROW("/a", 2, 2) END(2), "parent" },
		{ ROW("/a", 1, 1) END(2), "rising" },
		{ ROW("/a%00", 2, 1) END(2), "escape" },
		{ ROW("/a", 2, 1) ROW("/a", 3, 1) END(3), "two rows" },
		{ END(2), "should have 2 rows" },
		{ END(1) END(1), "after the 'end'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text = xasprintf(HEAD("a", 1) ROW("/", 1, 0) "%s",
				       cases[i][0]);
		struct snapshot snapshot;

		assert_int_equal(parse_text(&snapshot, text), -1);
		if (!strstr(last_error(), cases[i][1]))
			assert_string_equal(last_error(), cases[i][1]);
		free(text);
	}
}
