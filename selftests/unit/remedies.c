// SPDX-License-Identifier: GPL-2.0
/* A remedy fits the host's size, both sides' classes, and their places in the tree. */
#include "windows.h"

#define FS "/sys/fs/cgroup"
#define LIST                                                                   \
	" --input w --json | jq -r '(.limits // .cgroups)[].remedies[] | .kind, .commands[]'"
#define THROTTLE "lockstat throttle" LIST
#define BLAMED "lockstat blame" LIST
#define REMARKS                                                                \
	"lockstat blame --input w --json | jq -r '.cgroups[] | .remarks[][:30], .remedies[].kind'"
#define LIMIT(quota, more)                                                             \
	VALUES("period_usec=100000 nr_periods=100 nr_throttled=100 quota_usec=" #quota \
	       " " more)

/* clang-format off */
/* 32 threads under half a CPU, on a host with four. */
#define POOL(keys, values)                                                     \
	SAVE("w", "cgroup path=/app row=2 parent=1 id=2 state=live created_ns=0" keys "\n" \
	     LIMIT(50000, "usage_usec=5000000 throttled_usec=32000000" values) \
	     WAITS_1MS(throttle, 280000))
#define FIRST_TEXT "lockstat throttle --input w --json | jq -r '.limits[0].remedies[0].text'"

TEST(remedies_ask_for_no_more_cpus_than_there_are)
{
	expect_output(POOL("", "") THROTTLE,
		      "fewer-threads\nraise-quota\necho 400000 100000 > " FS "/app/cpu.max");
	expect_output(POOL("", " cpuset_cpus=2") THROTTLE,
		      "fewer-threads\nraise-quota\necho 200000 100000 > " FS "/app/cpu.max");
}

TEST(remedies_name_the_runtimes_setting)
{
	expect_output(POOL(" pool=go", "") FIRST_TEXT " | grep -o 'at most . busy\\|For .*'",
		      "at most 1 busy\nFor Go, that is 'GOMAXPROCS=1'.");
	expect_output(POOL(" pool=novel", "") FIRST_TEXT " | grep -o 'GOMAXPROCS=1\\|ProcessorCount=1'",
		      "GOMAXPROCS=1\nProcessorCount=1");
}

TEST(remedies_shrink_no_pool_that_is_small_already)
{
	expect_output(SAVE("w", APP LIMIT(50000, "usage_usec=5000000 throttled_usec=5000000") WAITS_1MS(throttle, 5000)) THROTTLE,
		      "raise-quota\necho 120000 100000 > " FS "/app/cpu.max");
}

TEST(remedies_raise_the_limits_above_too)
{
#define NESTED(quota) SAVE("w", ROW("/team", 2, 1) LIMIT(quota, "usage_usec=3000000") ROW("/team/app", 3, 2) \
		LIMIT(20000, "usage_usec=2000000 throttled_usec=8000000") WAITS_1MS(throttle, 8000))
#define INNER "echo 120000 100000 > " FS "/team/app/cpu.max"
	expect_output(NESTED(50000) THROTTLE, "raise-quota\necho 130000 100000 > " FS "/team/cpu.max\n" INNER);
	expect_output(NESTED(200000) THROTTLE, "raise-quota\n" INNER);
}

TEST(remedies_raise_the_limits_below_too)
{
	expect_output(SAVE("w", ROW("/team", 2, 1) LIMIT(20000, "usage_usec=2000000 throttled_usec=8000000")
			   ROW("/team/app", 3, 2) LIMIT(22000, "usage_usec=2000000") WAITS_1MS(throttle, 8000)) THROTTLE,
		      "raise-quota\n" INNER "\necho 120000 100000 > " FS "/team/cpu.max");
}

TEST(remedies_write_nothing_that_the_kubelet_would_undo)
{
	expect_output(POOL("", "") "sed -i s,=/app,=/kubepods/app, w;" THROTTLE ";"
		      "lockstat throttle --input w | grep -o 'limits.cpu to [0-9]*m'",
		      "fewer-threads\nraise-quota\nlimits.cpu to 4000m");
}

/* Each waits while the other runs: /app for 8 s, and /hog for 2 s. */
#define PAIR(ours, theirs, hog)                                                \
	SAVE("w", VALUES("usage_usec=10000000 cpuset_first=0 cpuset_last=3 cpuset_cpus=4") \
	     APP VALUES("usage_usec=2000000 " ours) WAITS_1MS(preempt, 8000) BLAME("/hog", 8000) \
	     ROW("/hog", 3, 1) VALUES("usage_usec=8000000 " theirs) WAITS_1MS(preempt, 2000) BLAME("/app", 2000) hog "") COUNTED

TEST(remedies_favour_one_of_two_neighbours)
{
	expect_output(PAIR("weight=100", "weight=400", "") BLAMED ";"
		      "lockstat blame --input w --json | jq -c '[.cgroups[].neighbours[].advised_weight]';"
		      "lockstat blame --input w | grep -c ^..Change",
		      "raise-weight\necho 1600 > " FS "/app/cpu.weight\n[1600,null]\n1");
	/* Unless it is the one that was asked about. */
	expect_output(PAIR("weight=100", "weight=400", "") "lockstat blame --cgroup /hog" LIST,
		      "raise-weight\necho 1150 > " FS "/hog/cpu.weight");
}

TEST(remedies_favour_the_side_that_loses_more)
{
#define SLICE(path, row, usage) ROW(path, row, 1) VALUES("weight=100 usage_usec=" #usage)
#define UNIT(path, row, parent, usage, ms, culprit) ROW(path, row, parent) VALUES("usage_usec=" #usage) WAITS_1MS(preempt, ms) BLAME(culprit, ms)
	expect_output(SAVE("w", SLICE("/shop", 2, 20000000) SLICE("/sys", 3, 9100000)
			   UNIT("/shop/api", 4, 2, 20000000, 9000, "/sys/backup") UNIT("/sys/cron", 5, 3, 100000, 200, "/shop/api")
			   ROW("/sys/backup", 6, 3) VALUES("usage_usec=9000000")) COUNTED BLAMED,
		      "raise-weight\necho 400 > " FS "/shop/cpu.weight");
	/* Two units of one slice get the one weight that serves both. */
	expect_output(SAVE("w", SLICE("/shop", 2, 2000000) SLICE("/a", 3, 9000000) ROW("/b", 4, 1) VALUES("weight=2000 usage_usec=5000000")
			   UNIT("/shop/x", 5, 2, 1000000, 9000, "/a") UNIT("/shop/y", 6, 2, 1000000, 5000, "/b")) COUNTED BLAMED,
		      "raise-weight\necho 8000 > " FS "/shop/cpu.weight");
}

TEST(remedies_lower_a_neighbour_no_further_than_they_must)
{
	expect_output(PAIR("weight=10", "weight=10000", "") BLAMED,
		      "lower-weight\necho 10000 > " FS "/app/cpu.weight\necho 2500 > " FS "/hog/cpu.weight");
	expect_output(PAIR("weight=100", "weight=100", "") "sed -i s,/app,/kubepods, w;" BLAMED,
		      "lower-weight\necho 25 > " FS "/hog/cpu.weight");
}

TEST(remedies_give_an_idle_cgroup_no_weight_until_it_can_have_one)
{
	expect_output(PAIR("weight=1 idle=1", "weight=100 idle=0", "") BLAMED,
		      "raise-weight\necho 0 > " FS "/app/cpu.idle\necho 400 > " FS "/app/cpu.weight");
	expect_output(PAIR("weight=100 idle=0", "weight=1 idle=1", "") "lockstat blame --cgroup /app --input w --json | jq -c '.cgroups[].remedies'", "[]");
}

TEST(remedies_set_no_weight_against_a_realtime_neighbour)
{
#define FIFO PAIR("weight=100", "weight=100", "realtime ns=8000000000\n")
#define DEMOTION "leave-realtime\nxargs -n1 chrt --other --pid 0 < " FS "/hog/cgroup.threads\necho 400 > " FS "/app/cpu.weight"
	expect_output(FIFO BLAMED,
		      "separate-cpus\necho +cpuset > " FS "/cgroup.subtree_control\n"
		      "echo 3 > " FS "/hog/cpuset.cpus\necho 0-2 > " FS "/app/cpuset.cpus\n" DEMOTION);
	expect_output(FIFO "sed -i 's/last=3 cpuset_cpus=4/last=0 cpuset_cpus=1/' w;" BLAMED, DEMOTION);
	expect_output(PAIR("cpuset_first=1 cpuset_last=2 cpuset_cpus=2", "cpuset_first=1 cpuset_last=2 cpuset_cpus=2", "realtime ns=8000000000\n")
		      BLAMED " | grep cpuset",
		      "echo 2 > " FS "/hog/cpuset.cpus\necho 1 > " FS "/app/cpuset.cpus");
	/* Most of its CPU time is that of ordinary threads, which are the likelier cause. */
	expect_output(FIFO "sed -i 's/usage_usec=8000000 /usage_usec=130000000 /' w;" BLAMED " | head -n 1", "raise-weight");
	/* One real-time thread that does little is no reason. */
	expect_output(PAIR("weight=100", "weight=100", "realtime ns=80000000\n") BLAMED " | head -n 1", "raise-weight");
}

TEST(remedies_say_why_there_is_none)
{
#define FIRST " | head -n 1"
	expect_output(PAIR("weight=100", "weight=100", "") WITH_HEAD("platform sched_ext=1") REMARKS FIRST,
		      "No weight is advised, since a ");
	expect_output(PAIR("weight=10000", "weight=1", "") REMARKS FIRST, "Their weights are as far apart");
	expect_output(SAVE("w", APP WAITS_1MS(preempt, 8000) BLAME("/", 8000)) REMARKS, "The root cgroup holds the kern");
	expect_output(SAVE("w", APP ROW("/app/a", 3, 2) WAITS_1MS(preempt, 8000) BLAME("/app", 8000)) REMARKS, "One of the two lies inside the");
	expect_output(SAVE("w", APP WAITS_1MS(preempt, 8000) BLAME("/hog", 8000) ROW("/hog", 3, 1)) REMARKS,
		      "No weight is advised, since th");
}

TEST(remedies_are_not_given_for_a_trifle)
{
	expect_output(SAVE("w", APP VALUES("usage_usec=9 weight=100") WAITS_1MS(wakeup, 20) BLAME("/hog", 20)
			   ROW("/hog", 3, 1) VALUES("usage_usec=9 weight=100")) REMARKS, "");
}
/* clang-format on */

TEST(text_json_and_markdown_come_from_one_result)
{
	expect_output(
		"here=$PWD;" POOL(
			" pool=go",
			"") "mv w pool;" FIFO "mv w fifo;" PAIR("weight=1 idle=1",
								"weight=100",
								"")
			WITH_HEAD("drop reason=clock_step count=900") "mv w idle;" SAVE(
				"w",
				APP LIMIT(
					10000,
					"usage_usec=1000000 throttled_usec=9000000")
					WAITS_1MS(preempt, 9000)
						BLAME("idle", 9000))
				WITH_HEAD(
					"platform cgroupfs=part sched_ext=1") "$here/same-result pool fifo idle w $here/samples/v1-{window,convoy,classes}.txt | awk '!($0 + 0 > 200)'",
		"");
}

TEST(markdown_keeps_a_name_from_being_markup)
{
	expect_output(
		SAVE("w",
		     ROW("/a_b/*x*|<i>[l](u)`_y_`", 2, 1) WAITS_1MS(
			     throttle,
			     9000)) "lockstat diagnose --input w --markdown | grep '^#'",
		"# Waits of /a_b/\\*x\\*\\|\\<i\\>\\[l\\](u)\\`\\_y\\_\\`\n"
		"## Verdict: quota-bound\n## Measurements\n## Blind spots");
	expect_error("lockstat diagnose --markdown --json", "one page");
}
