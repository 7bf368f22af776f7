// SPDX-License-Identifier: GPL-2.0
/* Reports on long chains of cgroups are right, and do not grow quadratically. */
#include "unit.h"

#define CHAINS(variables)                                                      \
	"awk -f tenant -v " variables " >$T/f; cd $T;"                         \
	"export ASAN_OPTIONS=hard_rss_limit_mb=512:quarantine_size_mb=16;"

TEST(deep_chains_take_little_memory)
{
	expect_output(
		CHAINS("cgroups=4000 -v chain=1000") "lockstat --tree --input f | awk '$1 == \"/tenant\" { print $3, $4 }';"
						     "for command in '--tree --top 0' '--tree --json' '--depth 2' blame diagnose export; do"
						     " lockstat $command --input f >/dev/null; done;"
						     "lockstat merge f >merged; lockstat diff f merged >/dev/null",
		"4000 12.0ms");
}

/*
 * Row N of a chain of 100 has waited 1 us for each of rows N and N + 1 of the
 * next. So the subtree from row 50 has 49 culprits of 2 us, and two of 1 us.
 */
TEST(deep_rows_list_their_largest_culprits_and_sum_the_others)
{
#define ROW_AT(depth)                                                                   \
	"lockstat --tree --json --cgroup /tenant/0 --input f | jq -c '.cgroups[" #depth \
	"].blame | [.self_ns, .unlisted_ns, (.neighbours | length, (map(.ns) | add))]';"
	expect_output(CHAINS("cgroups=300 -v chain=100") ROW_AT(16) ROW_AT(50)
			      ROW_AT(99),
		      "[0,0,85,168000]\n[0,68000,16,32000]\n[0,0,2,2000]");
	/* 2 us of 100: the share is of all blame, listed or not. */
	expect_output(
		"awk -f tenant -v cgroups=300 -v chain=100 | sed 's/idle ns=1000/idle ns=0/' |"
		"lockstat --tree --top 51 --cgroup /tenant/0 --input - | grep -o 'blame: [0-9.]*%' | tail -1",
		"blame: 2.0%");
}

TEST(deep_sums_tell_descendants_from_names_that_start_alike)
{
	/* clang-format off */
	setenv("GIVEN", HEAD("i", 9) "metric name=blame available=1\n"
	       ROW("/", 1, 0) ROW("/a", 2, 1) ROW("/a/b", 3, 2) WAKEUPS(1, 63)
	       "blame culprit=/a seat=1 ns=1\nblame culprit=/a-b seat=2 ns=2\n"
	       "blame culprit=/a/gone seat=3 ns=4\nblame culprit=/a0 seat=4 ns=8\n"
	       "blame culprit=/ seat=5 ns=16\nblame culprit=/a0 seat=6 ns=32\n"
	       END(3), 1);
	/* clang-format on */
	expect_output(
		"lockstat --tree --json --input - <<<$GIVEN | jq -c '.cgroups[].blame | [.self_ns, (.neighbours[] | .path, .ns)]'",
		"[63]\n[5,\"/a0\",40,\"/\",16,\"/a-b\",2]\n"
		"[0,\"/a0\",40,\"/\",16,\"/a/gone\",4,\"/a-b\",2,\"/a\",1]");
}

TEST(deep_rows_name_their_nearest_limits_and_count_the_others)
{
	expect_output(
		CHAINS("cgroups=40 -v chain=40 -v limits=1") "lockstat throttle --json --input f |"
							     "jq -c '[(.limits | length), (.cgroups[-1] | .held_by[0] == .path, (.held_by | length), .held_by_left_out)]';"
							     "lockstat throttle --top 0 --input f | grep -o 'and by .* more' | tail -1",
		"[40,true,16,24]\nand by 24 more");
}
