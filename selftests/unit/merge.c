// SPDX-License-Identifier: GPL-2.0
/* lockstat merge: its groups, its sums, and counting nothing twice. */
#include "reader/compute/merge.h"
#include "windows.h"

#define ID(digit) X8(X8(digit))
#define X8(text) text text text text text text text text
#define UID(digit) X8(digit) "-1111-2222-3333-444444444444"

/* A pod with one container, a service with a child, and a stray cgroup. */
#define HOST(name, digit, quota)                                                                                                                             \
	SAVE(name,                                                                                                                                           \
	     ROW("/kubepods/pod" UID(digit), 2,                                                                                                              \
		 1) ROW("/kubepods/pod" UID(digit) "/" ID(digit), 3, 2)                                                                                      \
		     VALUES("quota_usec=" #quota " period_usec=100000 usage_usec=2000000") "k8s namespace=shop pod=web-" digit " container=api\n" WAITS_1MS( \
			     wakeup, 100) BLAME("/db.service/worker",                                                                                        \
						100) ROW("/db.service", 4, 1)                                                                                \
			     ROW("/db.service/worker", 5, 4)                                                                                                 \
				     WAITS_1MS(wakeup, 20) ROW("/stray", 6, 1)                                                                               \
					     WAITS_1MS(wakeup, 3))
#define HOSTS HOST("a", "a", 50000) HOST("b", "b", 50000)
#define COUNTS                                                                 \
	"| lockstat --input - --json | jq -r '.cgroups[] | \"\\(.path) \\(.metrics.wakeup.count)\"'"

TEST(cgroups_are_grouped_across_hosts)
{
	expect_output(HOSTS "lockstat merge a b" COUNTS,
		      "/kubepods/pod*/* 200\n/db.service/worker 40\n/stray 6");
	expect_output(HOSTS "lockstat merge a b --by unit" COUNTS,
		      "/(other) 206\n/db.service 40");
	expect_output(HOSTS "lockstat merge a b --by container" COUNTS,
		      "/shop/api 200\n/(other) 46");
	expect_output(
		HOSTS
		"lockstat merge a b --group 'kubepods/*' --group '/s*/'" COUNTS,
		"/kubepods/* 200\n/(other) 40\n/s* 6");
	expect_error(HOSTS "lockstat merge a --group /none", "pattern '/none'");
	expect_error(SAVE("w", APP) "lockstat merge w --by container",
		     "name no container");
}

TEST(culprits_take_their_groups_names)
{
	expect_output(
		HOSTS
		"lockstat merge a b --by unit | lockstat blame --input - --json"
		"| jq -c '.cgroups[0].neighbours[] | [.path, .ns]'",
		"[\"/db.service\",200000000]");
}

TEST(rates_are_those_of_the_mean_member)
{
#define QUOTA                                                                  \
	"--by container | lockstat diagnose --input - --json | jq -c '[.mean_threads.running, .quota.utilization]'"
	expect_output(HOSTS SAVE("c", APP) "lockstat merge a b c " QUOTA,
		      "[0.2,0.4]");
	expect_output(HOSTS HOST("c", "c", 20000) "lockstat merge a c b " QUOTA,
		      "[0.2,null]");
	expect_output(
		HOSTS
		"lockstat merge a b --by container >fleet;"
		"lockstat merge a --by container | lockstat diff fleet - --cgroup /shop/api --json"
		"| jq -c '.cgroups[].metrics.wakeup.rate | [.before, .after]'",
		"[10,10]");
}

TEST(merging_in_steps_gives_the_same)
{
	expect_output(
		HOSTS HOST(
			"c", "c",
			20000) "lockstat merge a b | lockstat merge - c | cmp - <(lockstat merge a b c)",
		"");
}

TEST(no_wait_is_counted_twice)
{
#define LATER(start)                                                           \
	"sed 's/start_ns=10/start_ns=" #start                                  \
	"/; s/monotonic_ns=20/monotonic_ns=30/' a >c;"
	expect_output(
		HOSTS
		"sed 's/$/\\r/' a >c; lockstat merge a b c >m; cmp m <(lockstat merge a b)",
		"lockstat: c repeats what a holds; counting it once");
	expect_output(HOSTS
		      "lockstat merge a b >m; lockstat merge m b | cmp - m",
		      "lockstat: b repeats what m holds; counting it once");
	expect_error(HOSTS "lockstat merge a b >m; lockstat merge b m",
		     "b and m hold some of the same");
	expect_error(HOSTS LATER(19) "lockstat merge a c",
		     "a and c hold some of the same");
	expect_output(HOSTS LATER(20) "lockstat merge a c" COUNTS "| tail -n1",
		      "/stray 6");
}

TEST(unlike_files_are_not_summed)
{
	expect_error(
		"sed s/instance=/\\&x/ samples/v1-window.txt | lockstat merge samples/v1-totals.txt -",
		"cannot be mixed");
	expect_error(HOSTS "head -n 20 a >c; lockstat merge b c",
		     "c is cut short");
	expect_output(
		HOSTS
		"sed -i /name=throttle/d a; lockstat merge a b | lockstat --input - | grep -c '^throttle is unav'",
		"1");
}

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
