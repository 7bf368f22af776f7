// SPDX-License-Identifier: GPL-2.0
/* Cgroups without a row are never lost in silence, and never give a wrong figure. */
#include <stdio.h>

#include "reader/compute/exposition.h"
#include "reader/render/save.h"
#include "unit.h"
#include "reader/compute/subtract.h"
#include "reader/compute/join.h"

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

/* Writes the files whole, folded and back; and old, from before folding. */
#define FILES                                                                            \
	"cd $T; echo \"$WHOLE\" >whole; echo \"$FOLDED\" >folded; echo \"$BACK\" >back;" \
	"sed -E 's/ folded[a-z_]*=[0-9]+//g; s/instance=i/instance=old/' folded >old;"
#define KEYS                                                                   \
	" | grep -oE '^(table|cgroup) [^ ]*| (used|size|folded[a-z_]*)=[0-9]+' | xargs;"

static void give_files(void)
{
	setenv("WHOLE", whole, 1);
	setenv("FOLDED", folded, 1);
	setenv("BACK", back, 1);
}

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

/* Saves @window in $WINDOW, and frees it. */
static void give_window(struct snapshot *window)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	snapshot_save(out, window);
	fclose(out);
	setenv("WINDOW", text, 1);
	free(text);
	snapshot_free(window);
}

TEST(folded_keys_are_saved_and_unknown_ones_stay_unknown)
{
	give_files();
	expect_output(
		FILES "lockstat snapshot --input folded" KEYS
		      "lockstat snapshot --input old" KEYS,
		"table name=cgroups used=5 size=5 folded=106 folded_waits=24 cgroup path=/ cgroup path=/svc cgroup path=/t folded=100 cgroup path=/t/b folded=6\n"
		"table name=cgroups used=5 size=5 cgroup path=/ cgroup path=/svc cgroup path=/t cgroup path=/t/b");
	expect_error(FILES
		     "sed s/folded=6/folded=-6/ folded | lockstat --input -",
		     "folded=-6 is not a whole number");
	expect_error(FILES "sed s/waits=24/waits=/ folded | lockstat --input -",
		     "folded_waits= is not a whole number");
}

TEST(folded_counter_is_subtracted_and_gauges_are_as_at_the_end)
{
	struct snapshot window;

	make_window(&window, folded, back);
	give_window(&window);
	expect_output(
		"echo \"$WINDOW\"" KEYS,
		"table name=cgroups used=5 size=5 folded=3 folded_waits=5 cgroup path=/ cgroup path=/svc cgroup path=/t folded=3 cgroup path=/t/a cgroup path=/svc/new");

	/* As if an older reader had saved the first, and dropped the keys. */
	make_window(&window, HEAD("i", 1) TABLE("") ROW("/", 1, 0) END(1),
		    back);
	give_window(&window);
	expect_output("grep ^table <<<$WINDOW",
		      "table name=cgroups used=5 size=5 folded=3");
}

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

TEST(folded_cgroup_is_not_called_removed_in_the_history)
{
	struct snapshot window, earlier;

	make_window(&window, whole, folded);
	make_window(&earlier,
		    HEAD("i", 500) TABLE(" folded=9 folded_waits=1")
			    ROW("/", 1, 0) END(1),
		    whole);
	window_add_earlier(&window, &earlier);
	snapshot_free(&earlier);
	give_window(&window);
	expect_output(
		"lockstat --input - <<<$WINDOW | grep -o '^/t/a.*row';"
		"lockstat --json --input - <<<$WINDOW | jq -c '[.folded, .folded_waits, (.cgroups[0] | .path, .removed, .lost_row)]';"
		"lockstat diagnose --json --cgroup /t/a --input - <<<$WINDOW | jq .span_ns",
		"/t/a // lost its row\n[106,23,\"/t/a\",false,true]\n500");
}

TEST(folded_figures_are_merged_if_every_host_has_them)
{
	give_files();
	expect_output(
		FILES
		"sed s/instance=i/instance=j/ back >other;"
		"lockstat merge folded other --group /t" KEYS
		"lockstat merge folded old --group /t" KEYS
		"grep -v ^table old | lockstat merge folded - --group /t" KEYS,
		"table name=cgroups used=10 size=10 folded=109 folded_waits=53 cgroup path=/ cgroup path=/(other) cgroup path=/t folded=109\n"
		"table name=cgroups used=10 size=10 cgroup path=/ cgroup path=/(other) cgroup path=/t folded=106\n"
		"cgroup path=/ cgroup path=/(other) cgroup path=/t folded=106");
}

TEST(folded_descendants_are_shown_in_every_report)
{
#define MARKED                                                                 \
	" --input folded | grep -o '/[a-z/]* // with [0-9]* folded' | paste -sd,;"
#define COUNTED                                                                \
	" | jq -c '[.folded, .folded_waits, .cgroups[].folded_descendants]';"
	give_files();
	expect_output(
		FILES "lockstat" MARKED "lockstat --tree" MARKED
		      "lockstat --depth 1" MARKED "lockstat blame" MARKED
		      "lockstat throttle" MARKED,
		"/t // with 100 folded,/t/b // with 6 folded\n"
		"/ // with 106 folded,/t // with 106 folded,/t/b // with 6 folded\n"
		"/t // with 106 folded\n"
		"/t // with 100 folded,/t/b // with 6 folded\n"
		"/t // with 100 folded");
	expect_output(
		FILES
		"lockstat --json --input folded" COUNTED
		"lockstat --json --input old" COUNTED
		"lockstat diff --json --cgroup /t whole folded" COUNTED
		"lockstat diagnose --json --cgroup /t --input folded | jq .folded_descendants;"
		"lockstat diagnose --cgroup /t --input folded | grep -o 'includes.*folded';"
		"lockstat diff whole folded | grep -oE '(with up to|it may be).*'",
		"[106,24,0,100,0,6]\n[null,null,null,null,null,null]\n[null,null,106]\n"
		"106\nincludes 106 folded\n"
		"with up to 100 folded; its report says why\nit may be folded into /t there");
	expect_output(
		FILES "lockstat --input folded | tail -3 | paste -sd' '",
		"A folded cgroup counts in its nearest ancestor's row: the module has no row for 106 of the live cgroups, 106 of them under /t; "
		"remove cgroups there, or raise the module's max_cgroups. "
		"24 of this host's waits for a CPU count in another row, as their cgroups had none.");
}

TEST(folded_cgroup_is_explained_to_one_who_asks_for_it)
{
	give_files();
	expect_error(
		FILES "lockstat --input folded --cgroup /t/a/x",
		"/t/a/x has no row: if it exists, it is among the 100 folded into /t; select that, remove cgroups there, or raise the module's max_cgroups");
	expect_error(
		FILES
		"lockstat diagnose --input folded --cgroup ' /sys/fs/cgroup/t/b/c/'",
		"6 folded into /t/b;");
	expect_error(FILES "lockstat diff whole folded --cgroup /t/a",
		     "folded: /t/a has no row");
	expect_error(FILES
		     "lockstat diff whole folded --fail-if 'wakeup.p99 > 1s'",
		     "folded: /t/a has no row");
	expect_error(FILES "lockstat --input folded --unit web",
		     "106 of them under /t;");
	expect_error(FILES "lockstat --input folded --pod shop/web",
		     "106 of them under /t;");
	expect_error(FILES "lockstat --input folded --cgroup /svc/x",
		     "unknown cgroup");
	expect_error(FILES "lockstat --input folded --cgroup /tt",
		     "unknown cgroup");
}

TEST(folded_cgroups_and_tables_are_exported)
{
#define HEALTH " | grep -E '^lockstat_(table|(omitted_)?folded)';"
	give_files();
	expect_output(FILES
		      "lockstat export --input folded | promtool check metrics;"
		      "lockstat export --input folded" HEALTH
		      "lockstat export --input old" HEALTH,
		      "lockstat_table_used{table=\"cgroups\"} 5\n"
		      "lockstat_table_size{table=\"cgroups\"} 5\n"
		      "lockstat_folded_cgroups{cgroup=\"/t\"} 100\n"
		      "lockstat_folded_cgroups{cgroup=\"/t/b\"} 6\n"
		      "lockstat_omitted_folded_cgroups 0\n"
		      "lockstat_folded_waits_total 24\n"
		      "lockstat_table_used{table=\"cgroups\"} 5\n"
		      "lockstat_table_size{table=\"cgroups\"} 5");
	/* 31 of the tenant's 100 rows, and the service's. */
	expect_output(
		"awk -f tenant -v cgroups=100 -v folded=5 | lockstat export --input - >$T/out;"
		"grep -c ^lockstat_folded_cg $T/out; grep -E '^lockstat_(omitted_)?folded' $T/out | tail -2",
		"32\nlockstat_folded_cgroups{cgroup=\"/system.slice/quiet0.service\"} 1\n"
		"lockstat_omitted_folded_cgroups 345");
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
