// SPDX-License-Identifier: GPL-2.0
/* A storm that is long over can be found. ./past makes up the history. */
#include "unit.h"

#define PAST(minutes, storm)                                                                   \
	"./past $T/h " #minutes " " #storm                                                     \
	" >$T/now; now=$(sed -n 's/^time realtime_ns=\\([0-9]*\\)000000000 .*/\\1/p' $T/now);" \
	"keep() { lockstat export --input $T/now --history $T/h \"$@\"; };"                    \
	"ask() { lockstat \"$@\" --history $T/h 2>/dev/null; };"
#define MINUTES_AGO(time) "(($now - (" time " | fromdate)) / 60 | round)"
#define FOLLOW_NEXT                                                            \
	"eval \"$(sed -n 's/^  Next: //p' $T/chart) --json\" | jq -c '[.root, .verdict, .window.duration_ns / 1e9, .findings[0].mean_threads]'"

TEST(incident_in_a_day_is_found_in_one_command)
{
	expect_output(
		PAST(1440,
		     617) "keep; export TZ=XYZ-5:30; ask history >$T/chart;"
			  "grep -c '^[ *] [A-Z][a-z][a-z] ' $T/chart | awk '{ print ($1 >= 24 && $1 <= 28) }';"
			  "grep '^[*] [A-Z].. ' $T/chart | cut -c20- | tr -s ' ';" FOLLOW_NEXT,
		"1\n 60.0s 0.12 ################ 0.001 ?\n[\"/api\",\"quota-bound\",60,0.12]");
}

TEST(incident_of_six_days_ago_outlives_the_thinning)
{
	expect_output(
		PAST(11000,
		     8640) "keep; ls $T/h | wc -l;"
			   "ask history --since 9d --json | jq -c \"[.intervals[0].start, .worst.start | " MINUTES_AGO(
				   ".") "] as [\\$first, \\$worst] |"
					" [\\$first >= 7 * 1440 and \\$first <= 7 * 1440 + 60, \\$worst, .worst.duration_ns / 6e10,"
					" (.intervals[-120:] | map(.duration_ns) | unique), .intervals[1].duration_ns > 6e11]\"",
		"1000\n[true,8640,10,[60000000000],true]");
}

TEST(incident_keeps_its_minute_in_a_small_history)
{
	expect_output(
		PAST(1440,
		     617) "keep --history-size 1; du -k $T/h/* | awk '{ n += $1 } END { print (n <= 1024) }';"
			  "ask history >$T/chart;" FOLLOW_NEXT,
		"1\n[\"/api\",\"quota-bound\",60,0.12]");
}

TEST(incident_history_reaches_as_far_as_it_is_told)
{
	expect_output(PAST(300, 0) "keep --history-age 2h; ls $T/h | wc -l",
		      "121");
}

TEST(incident_chart_is_of_the_selection)
{
	expect_output(
		PAST(40,
		     17) "ask history --cgroup /web --json | jq -c '[.selected, .worst, (.intervals | length)]';"
			 "ask history --cgroup /web --cgroup /api --json | jq -c '.worst | [.path, .kind]';"
			 "ask history --step 1h --json | jq '.intervals | map(.duration_ns * .mean_threads.quota) | add / 1e8 | round';"
			 "ask history --cgroup /web | grep -c '^No wait'",
		"[[\"/web\"],null,39]\n[\"/api\",\"quota\"]\n72\n1");
	expect_error(
		PAST(40,
		     17) "lockstat history --history $T/h --until 2m --unit none",
		"unit 'none'");
}

TEST(incident_chart_says_what_was_not_measured)
{
	expect_output(
		PAST(5,
		     0) "sed -i 's/throttle available=1/throttle available=0/; /^cgroupfs/d' $T/h/*;"
			"sed -i '/^history/a drop reason=task_table_full count=9' $(ls $T/h/* | tail -n 1);"
			"ask history --json | jq -c '(.intervals[0].mean_threads | [.quota, .memory]), .blind_spots[:2][][:38]'",
		"[null,null]\n\"In 4 of the intervals the module could\"\n\"In 1 of the intervals the module dropp\"");
}

/* The module was loaded a minute before the first of five files, after ten hours without. */
TEST(incident_in_the_first_minute_of_a_load_is_found)
{
	expect_output(
		"./past $T/old 700 0 >/dev/null;" PAST(
			5,
			9) "sed -i 's/instance=a/instance=b/; s/loaded_ns=0/loaded_ns=540000000000/' $T/h/*;"
			   "mv $(ls $T/old/* | sed -n 1,3p) $T/h; ask history --cgroup /api >$T/chart;"
			   "eval \"$(sed -n 's/^  Next: //p' $T/chart) --json\" | jq -c '[.verdict, .window.duration_ns / 1e9, .cpu.utilization]'",
		"[\"quota-bound\",60,null]");
}

TEST(incident_is_not_averaged_away)
{
	/* 7.2 thread-seconds in three minutes are 0.04 threads. */
	expect_output(
		PAST(4,
		     3) "for c in report throttle blame diagnose; do ask $c --since 4m --json |"
			" jq -c \".peak | [" MINUTES_AGO(
				".start") ", .duration_ns / 1e9, .share > 0.95]\"; done | uniq;"
					  "ask diagnose --since 4m | tee $T/said | grep -o '^The means hide a peak\\|^Verdict: [a-z-]*\\|^Minor.*';"
					  "eval \"$(sed -n 's/^For that part: //p' $T/said) --json\" | jq -r .verdict",
		"[3,60,true]\nThe means hide a peak\nVerdict: nothing-found\nMinor: quota-bound\nquota-bound");
	expect_output(
		PAST(40, 17) "ask --since 30m --cgroup /web --json | jq .peak",
		"null");
}

TEST(incident_is_asked_for_by_the_clock)
{
	expect_output(
		PAST(40,
		     17) "export TZ=XYZ+8; at() { date -d @$((now - 60 * $1)) \"+$2\"; };"
			 "for f in %T '%F %T' %FT%T%:z @%s; do ask throttle --json --since \"$(at 17 \"$f\")\" --until \"$(at 16 \"$f\")\" |"
			 " jq -c '[.window.duration_ns, .cgroups[].throttle.total_ns]'; done | uniq",
		"[60000000000,7200000000]");
	/* Where the files are sparse, the window is widened to those around it. */
	expect_output(
		PAST(3000,
		     2000) "ask --since 1996m --until 1994m --json | jq '.window.duration_ns / 6e10'",
		"10");
}
