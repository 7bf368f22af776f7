// SPDX-License-Identifier: GPL-2.0
/* The cgroups that found no seat are not called neighbours of their own subtree. */
#include "windows.h"

/* One thread waits all the time. */
#define BUSY(path, row, parent) ROW(path, row, parent) WAITS_1MS(preempt, 10000)
#define HELD(path)                                                             \
	"lockstat diagnose --input w --json --cgroup " path                    \
	" | jq -c '[.findings[] | .verdict, (.mean_threads * 100 | round)]'"
#define CROWD BLAME("others", 9000) BLAME("self", 1000)
/* The same row, as that of /app's former children. */
#define RETIRE "sed -i 's,^cgroup path=/app/a .*,retired row=2,' w;"

TEST(others_are_neighbours_of_a_single_cgroup)
{
#define ALONE                                                                  \
	SAVE("w", APP BUSY("/app/a", 3, 2) CROWD ROW("/app/idle", 4, 2)        \
			  ROW("/b", 5, 1) RAN)
	expect_output(ALONE HELD("/app/a") ";" HELD("/app"),
		      "[\"neighbour-bound\",90]\n[\"neighbour-bound\",90]");
}

TEST(others_are_split_by_the_count_of_each_rows_culprits)
{
	/* clang-format off */
	expect_output(SAVE("w", APP
		BUSY("/app/a", 3, 2) BLAME("others", 8000) BLAME("/app2", 1700)
			BLAME("/app/b", 100) BLAME("/app/c", 100) BLAME("/app", 100)
		BUSY("/app/b", 4, 2) BLAME("others", 9900) BLAME("/app2", 100))
		HELD("/app"),
		"[\"neighbour-bound\",137,\"cpu-bound\",63]");
	/* clang-format on */
}

TEST(others_without_a_clue_are_unexplained)
{
#define OWN "[\"cpu-bound\",100]"
	expect_output(SAVE("w", APP RAN BUSY("/app/a", 3, 2) CROWD)
			      HELD("/app"),
		      OWN);
	expect_output(SAVE("w", APP BUSY("/app/a", 3, 2) CROWD)
			      RETIRE HELD("/app"),
		      OWN);
}

TEST(others_of_the_root_are_its_own)
{
	expect_output(SAVE("w", BUSY("/app", 2, 1) BLAME("others", 10000))
			      HELD("/"),
		      OWN);
}

TEST(others_of_a_merged_group_may_be_its_members)
{
	/* clang-format off */
	expect_output(SAVE("host", APP
		BUSY("/app/a", 3, 2) BLAME("others", 9000) BLAME("/app/b", 990) BLAME("/", 10)
		ROW("/app/b", 4, 2))
		"lockstat merge host --group /app >w;" HELD("/app"),
		"[\"cpu-bound\",99]");
	/* clang-format on */
}

TEST(others_are_not_called_neighbours_of_a_subtree)
{
#define POD SAVE("w", APP BUSY("/app/a", 3, 2) CROWD ROW("/app/b", 4, 2) RAN)
#define WORDS(options)                                                         \
	"for c in report blame; do lockstat $c --input w " options             \
	" | grep -oE 'other neighbours|unnamed cgroups[a-z, ]*[a-z]|unnamed cgroups'; done | uniq -c | xargs"
	expect_output(POD WORDS(""), "2 other neighbours");
	expect_output(ALONE WORDS("--depth 1"), "2 other neighbours");
	expect_output(POD WORDS("--depth 1"),
		      "2 unnamed cgroups, inside or outside");
	expect_output(POD RETIRE WORDS(""),
		      "2 unnamed cgroups, inside or outside");
	expect_output(POD WORDS("--depth 0"), "2 unnamed cgroups");
}
