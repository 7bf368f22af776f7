// SPDX-License-Identifier: GPL-2.0
/*
 * The real program on saved files. samples/v1-*.txt were saved in a guest and
 * must stay readable for good: a spinner in /shop.slice/api.service, under its
 * parent's quota of 20 ms in 100, shares a CPU with one in /batch.
 * samples/awkward.txt and samples/v1-sampled.txt are made up.
 */
#include "unit.h"

#define WINDOW " --input samples/v1-window.txt "
#define TOTALS " --input samples/v1-totals.txt "
#define AWKWARD " --input samples/awkward.txt "

TEST(saved_window_names_the_limit_and_the_hog)
{
	expect_output(
		"lockstat throttle --json" WINDOW
		"| jq -r '.cgroups[].path, (.limits[] | .path, .verdict, .quota_usec)'",
		"/shop.slice/api.service\n/shop.slice\nsteady\n20000");
	expect_output(
		"lockstat blame --json --unit api" WINDOW
		"| jq -r '.cgroups[].neighbours[0] | .path, .victim_side.path, .advised_weight'",
		"/batch\n/shop.slice\n400");
	expect_output("lockstat throttle" WINDOW
		      "| grep -c -e 'limit of /shop.slice$' -e CPUQuota=",
		      "2");
}

TEST(windows_and_totals_are_not_confused)
{
	expect_error("lockstat export" WINDOW, "holds a window");
	expect_error("lockstat --since-load" WINDOW, "holds a window");
	expect_output(
		"lockstat throttle --json" TOTALS
		"| jq -c '[.window.since_load, (.limits[] | .verdict, .advice)]'",
		"[true,\"needs-window\",null]");
}

TEST(saving_loses_nothing)
{
	expect_output(
		"for f in samples/v1-*; do lockstat snapshot --input $f | grep -v ^metric | cmp - <(grep -v ^metric $f); done",
		"");
}

TEST(files_that_have_travelled_read_the_same)
{
	expect_output(
		"{ printf '\\xef\\xbb\\xbf'; sed 's/$/\\r\\n\\r/' samples/v1-window.txt | head -c -4; } | lockstat snapshot --input - | cmp - <(lockstat snapshot" WINDOW
		")",
		"");
}

TEST(bad_files_are_refused_by_name)
{
	expect_error(
		"head -n 30 samples/v1-totals.txt >$T/cut; lockstat --input $T/cut",
		"/cut is cut short");
	expect_error(
		"echo lockstat-snapshot 2 >$T/new; lockstat --input $T/new",
		"/new has format version 2");
	expect_error("lockstat --input Makefile",
		     "Makefile is not a lockstat snapshot");
	expect_error("tr '\\n' '\\r' <samples/awkward.txt | lockstat --input -",
		     "CR alone");
	expect_error("lockstat --input /dev/null", "is empty");
	expect_error("lockstat --input samples", "Is a directory");
	expect_error("lockstat --input $'no\\nsuch'", "cannot open no%0Asuch");
	expect_error("printf %070000d 0 >$T/f; lockstat --input $T/f",
		     "longer than the limit");
	expect_error(
		"sed \"s,=/long,&$(printf %04096d 0),\" samples/awkward.txt >$T/f; lockstat --input $T/f",
		"limit of 4095");
}

TEST(bad_options_are_explained)
{
	expect_error("lockstat reprot", "not a command");
	expect_error("lockstat --jso", "no option '--jso'");
	expect_error("lockstat --interval 0", "above zero");
	expect_error("lockstat --depth", "needs a value");
	expect_error("lockstat --metric wake", "lock_handoff");
	expect_error("lockstat --sort wakeup.p42", "cannot sort");
	expect_error("lockstat --pid 1" TOTALS, "knows no processes");
	expect_error("lockstat --watch" TOTALS, "time is fixed");
	expect_error("lockstat --cgroup /shop" TOTALS,
		     "unknown cgroup '/shop'");
	expect_error("lockstat" TOTALS ">/dev/full", "cannot write");
}

TEST(options_survive_pasting_and_crlf_scripts)
{
	expect_output(
		"for path in 0::/batch $'/batch\\r' ' /batch '; do"
		" lockstat --json --cgroup \"$path\" --metric $'preempt\\r'" WINDOW
		" | jq -r '.root, (.cgroups[].metrics | keys[])'; done | xargs",
		"/batch preempt /batch preempt /batch preempt");
	expect_output("lockstat export --min-age $'0\\r'" TOTALS
		      " | grep ^lockstat_up",
		      "lockstat_up 1");
}

TEST(a_long_name_above_its_rows_leaves_no_gap)
{
	expect_output(
		"./busy-node -v containers=1 -v flat=1 | sed \"s/pod=web-0/&$(printf %050d 0)/\" >$T/node;"
		"lockstat diff $T/node $T/node | awk 'below == 1 { print $2 } { below = /app$/ }'",
		"before");
}

TEST(reports_are_text_within_100_columns)
{
	expect_output(
		"for f in samples/*.txt; do for c in report throttle blame '--tree --hist --metric all'; do lockstat $c --input $f; done; done | grep -v '^    echo ' | LC_ALL=C awk 'length > 100 || /[^ -~]/ || / $/'",
		"");
}

TEST(ranking_and_rolling_up)
{
	expect_output("lockstat --json" AWKWARD
		      "| jq -r '.cgroups[0, -1].path'",
		      "/%25FF\n/%FF");
	expect_output("lockstat --json --sort wakeup.count --top 1" AWKWARD
		      "| jq -c '[.cgroups[].kind, .left_out]'",
		      "[\"retired\",5]");
	expect_output(
		"lockstat --json --depth 0" AWKWARD
		"| jq -c '.cgroups[] | [.metrics.wakeup.count, .blame.self_ns]'",
		"[13,2007]");
	expect_output("lockstat --json --tree" AWKWARD
		      "| jq -c '[.cgroups[].metrics.wakeup.count]'",
		      "[13,0,2,1,1,0]");
	expect_output("lockstat --json --cgroup sys/fs/cgroup//%25FF/" AWKWARD
		      "| jq -r .root",
		      "/%25FF");
}

#define API "/shop.slice/api.service"

TEST(repeated_selectors_give_the_union)
{
	expect_output("lockstat --json --cgroup /batch --cgroup " API WINDOW
		      "| jq -c '[.cgroups[] | .path, .metrics.preempt.count]'",
		      "[\"" API "\",150,\"/batch\",165]");
	expect_output(
		"for c in report blame; do lockstat $c --json --unit api --cgroup /batch" WINDOW
		"| jq -c '[.root, .selected, (.cgroups | length)]'; done | uniq",
		"[\"/\",[\"" API "\",\"/batch\"],2]");
	expect_output(
		"lockstat throttle --json --unit api --cgroup /batch" WINDOW
		"| jq -r '.cgroups[].path, .limits[].path'",
		API "\n/shop.slice");
	expect_output("lockstat --cgroup /batch --cgroup /shop.slice" WINDOW
		      "| sed -n '1s/.*UTC, //p'",
		      "under /batch and /shop.slice");
}

TEST(each_selected_subtree_is_rolled_up_once)
{
#define ROWS "| jq -c '[.cgroups[] | .path, .depth, .metrics.preempt.count]'"
	expect_output(
		"lockstat --json --tree --cgroup /batch --cgroup /shop.slice" WINDOW
			ROWS,
		"[\"/shop.slice\",0,150,\"" API "\",1,150,\"/batch\",0,165]");
	expect_output(
		"lockstat --json --depth 0 --unit api --cgroup /batch --cgroup /shop.slice --cgroup " API
			WINDOW ROWS,
		"[\"/shop.slice\",0,150,\"/batch\",0,165]");
}

TEST(no_selector_is_passed_over)
{
#define TWICE " samples/v1-window.txt samples/v1-window.txt "
	expect_error("lockstat --cgroup /none --cgroup /batch" WINDOW,
		     "unknown cgroup '/none'");
	expect_error("lockstat diagnose --unit web --unit api" WINDOW,
		     "both 'web' and 'api'");
	expect_error("lockstat diff --cgroup / --cgroup /batch" TWICE,
		     "both '/' and '/batch'");
	expect_error(
		"lockstat diff --unit api --baseline-cgroup / --baseline-cgroup /batch" TWICE,
		"the baseline is one subtree");
	expect_error("lockstat-trace record --pid 1 --pid 2", "one scope");
	expect_output("lockstat diagnose --json --unit api --unit api" WINDOW
		      "| jq -r .root",
		      API);
}

TEST(repeated_metrics_are_one_list)
{
	expect_output(
		"for c in 'report" WINDOW "' 'export" TOTALS "' 'diff" TWICE
		"'; do"
		" lockstat $c --metric preempt --metric blame --metric throttle >$T/apart;"
		" lockstat $c --metric preempt,blame,throttle | cmp - $T/apart; done",
		"");
	expect_error("lockstat diff --metric blame --metric convoy" TWICE,
		     "names none");
}

TEST(the_last_scalar_wins)
{
	expect_output(
		"lockstat --json --input /none --top 0 --sort name --top 1 --sort preempt.count" WINDOW
		"| jq -r '.cgroups[].path'",
		"/batch");
}

TEST(what_is_unknown_is_said)
{
	expect_output(
		"lockstat --json" AWKWARD
		"| jq -c '[.cgroups[0].metrics.throttle, .unavailable.throttle, .drops]'",
		"[null,\"no_kprobes\",{\"task_table_full\":7}]");
	expect_output(
		"lockstat" AWKWARD
		"| grep -c -e '^throttle is unavailable' -e '^Dropped 7 ' -e '~>68.7s'",
		"3");
	expect_output("lockstat throttle" AWKWARD "| sed -n '/No thread/p'",
		      "");
}

TEST(export_satisfies_promtool)
{
	expect_output("lockstat export" AWKWARD "| promtool check metrics", "");
	expect_output("lockstat export" TOTALS "| promtool check metrics", "");
	expect_output("lockstat export" AWKWARD
		      "| cut -d' ' -f1 | grep -v '^#' | sort | uniq -d",
		      "");
}

TEST(export_holds_each_cgroups_own_samples)
{
#define A "\"/a\\\"\\\\%0A%1B\""
	expect_output(
		"lockstat export" AWKWARD
		"| grep -E '^lockstat_(blame.*cgroup=./a|wakeup.*(/a.*le=.0.0000040|count.*=.(/\"|.o))|throttle)'",
		"lockstat_wakeup_seconds_count{cgroup=\"(overflow)\"} 1\n"
		"lockstat_wakeup_seconds_count{cgroup=\"/\"} 0\n"
		"lockstat_wakeup_seconds_bucket{cgroup=" A
		",le=\"0.000004096\"} 2\n"
		"lockstat_blame_seconds_total{cgroup=" A ",culprit=" A
		"} 0.000001007\n"
		"lockstat_blame_seconds_total{cgroup=" A
		",culprit=\"idle\"} 0\n"
		"lockstat_blame_seconds_total{cgroup=" A
		",culprit=\"unknown\"} 0\n"
		"lockstat_blame_seconds_total{cgroup=" A
		",culprit=\"/%FF\"} 0.000001");
}

TEST(a_failed_textfile_leaves_the_old_one)
{
	expect_error("lockstat export --textfile $T/none" TOTALS,
		     "cannot write");
	expect_output(
		"echo old >$T/lockstat.prom; trap '' XFSZ; ulimit -f 1; lockstat export --textfile $T" TOTALS
		"2>/dev/null || echo $?; ls -A $T; cat $T/*",
		"2\nlockstat.prom\nold");
}
