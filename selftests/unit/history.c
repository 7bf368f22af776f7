// SPDX-License-Identifier: GPL-2.0
/* The history is kept within its bounds, and gives the window asked for. */
#include "unit.h"

/*
 * "at AGO INSTANCE ROWS..." prints the totals of AGO minutes and a half ago, and
 * "keep" adds them to the history. The root has a wakeup for each minute since
 * load, 1,000 minutes ago. The wall clock is $SKEW minutes ahead, and
 * "keep_fat AGO KIB" adds totals of about that size.
 */
#define SHELL                                                                                \
	"now=$(date +%s);"                                                                   \
	"w() { echo hist metric=wakeup count=$1 sum_ns=$1 buckets=0:$1; };"                  \
	"at() { printf '%s\\n' 'lockstat-snapshot 1'"                                        \
	" \"module version=1 instance=$2 retain_seconds=300\""                               \
	" 'host name=h kernel=k cpus=1 boot_time=1'"                                         \
	" \"time realtime_ns=$((now + 60 * (SKEW - $1) - 30))000000000"                      \
	" monotonic_ns=$((60 * (1000 - $1)))000000000 loaded_ns=0\""                         \
	" 'metric name=wakeup available=1'"                                                  \
	" 'cgroup path=/ row=1 parent=0 id=1 state=live created_ns=0'"                       \
	" \"$(w $((1000 - $1)))\" \"${@:3}\" \"end rows=$(($# - 1))\"; };"                   \
	"fat() { for r in $(seq 2 $(($1 / 4 + 1))); do printf"                               \
	" 'cgroup path=/%04000d row=%d parent=1 id=%d state=live created_ns=0\\n'"           \
	" $r $r $r; done; };"                                                                \
	"keep() { at \"$@\" | lockstat export --input - --history $T/h $SIZE; };"            \
	"keep_fat() { local rows; mapfile -t rows < <(fat $2); keep $1 a \"${rows[@]}\"; };" \
	"ask() { lockstat --history $T/h --json \"$@\" | jq -c"                              \
	" '[.window.duration_ns / 6e10, (.cgroups[] | .path, .metrics.wakeup.count)]'; };"

TEST(history_gives_the_window_asked_for)
{
	expect_output(
		SHELL
		"for i in 21 20 19 10 9 8; do keep $i a; done;"
		"ask --since 20m --until 10m;"
		"lockstat snapshot --history $T/h --since 20m --until 10m | head -1",
		"[11,\"/\",11]\nlockstat-window 1");
}

TEST(history_names_a_cgroup_that_has_retired_since)
{
	expect_output(
		SHELL
		"job='cgroup path=/job row=2 parent=1 id=2 state=live created_ns=0';"
		"keep 20 a \"$job\n$(w 100)\"; keep 19 a \"$job\n$(w 170)\nk8s namespace=n pod=p container=c\";"
		"keep 9 a \"retired row=1\n$(w 175)\";"
		"ask --since 20m --until 10m; ask --since 20m --until 10m --pod n/p",
		"[11,\"/job\",70,\"/\",11,\"/\",5]\n[11,\"/job\",70]");
}

TEST(history_says_what_it_lacks)
{
#define SAID(words) " 2>$T/said; grep -c '" words "' $T/said"
	expect_output(SHELL
		      "keep 15 a; keep 9 a; ask --since 1h --until 10m" SAID(
			      "window starts at"),
		      "[6,\"/\",6]\n1");
	expect_output(
		SHELL
		"keep 20 a; keep 15 a; keep 9 a; truncate -s 200 $(ls $T/h/* | sed -n 2p);"
		"ask --since 20m --until 10m" SAID("skipping.*cut short"),
		"[11,\"/\",11]\n1");
	/* Never across a reload: all that the later module holds, and no more. */
	expect_output(
		SHELL
		"keep 20 a; keep 15 b; keep 9 b; ask --since 20m --until 10m" SAID(
			"loaded again"),
		"[991,\"/\",991]\n1");
	expect_error(SHELL "keep 15 a; keep 9 a; ask --since 1h --until 50m",
		     "does not cover");
	expect_error(SHELL "keep 25 a; keep 20 a; ask --since 10m --until 5m",
		     "does not cover");
	expect_error("lockstat blame --since 1m --history $T", "no snapshots");
	expect_error("lockstat throttle --since 1m --history $T/none",
		     "lockstat.service");
	expect_error("lockstat --since 1m --until 2m", "longer ago");
	expect_error("lockstat --until 2m", "add --since");
	expect_error("lockstat --since 1m --watch", "leave out");
}

TEST(history_keeps_a_snapshot_a_minute_up_to_its_age)
{
	expect_output(
		SHELL
		"SIZE='--history-age 2h'; now=$((now / 60 * 60)); keep 130 a; keep 120 a; touch $T/h/notes; keep 0 a;"
		"now=$((now + 15)); keep 0 a; ls -A $T/h | wc -l",
		"3");
}

TEST(history_is_charted_across_a_reload)
{
	expect_output(
		SHELL
		"SKEW=-60 keep 990 a; SKEW=-60 keep 980 a; keep 990 b; keep 970 b;"
		"lockstat history --history $T/h --until 971m |"
		" sed -n 's/^  ... .. ..:..:.. *\\([^ ]*\\).*/\\1/p; s/^ *no snap/no snap/p'",
		"600s\nno snapshots for 40.0min\n600s\n20.0min");
}

TEST(history_is_thinned_to_its_size)
{
	expect_output(
		SHELL
		"SIZE='--history-size 1'; for i in 100 60 59 58 9; do"
		" keep $i a; for f in $T/h/*; do yes '' | head -c $((300000 - $(stat -c%s $f))) >>$f || :; done; done;"
		"keep 8 a; ls $T/h | wc -l; ask --since 100m --until 9m",
		"4\n[92,\"/\",92]");
}

#define THREE_KEPT                                                             \
	SHELL "SIZE='--history-size 1'; for i in 20 15 9; do keep $i a; done;"

TEST(history_outlives_a_snapshot_that_is_too_large)
{
	expect_output(THREE_KEPT "keep_fat 8 1100 2>$T/said || ls $T/h | wc -l;"
				 "ask --since 20m --until 10m",
		      "3\n[11,\"/\",11]");
	expect_error(THREE_KEPT "keep_fat 8 1100", "was not saved");
	/* This one would fit, but only by itself. */
	expect_output(
		SHELL
		"SIZE='--history-size 1'; for i in 20 15 9; do keep_fat $i 100; done;"
		"keep_fat 8 1000 2>$T/said || echo $?; ls $T/h | wc -l",
		"2\n3");
	/* Where all are that large, the newest is better than none. */
	expect_output(SHELL
		      "SIZE='--history-size 1'; keep_fat 9 700; keep_fat 8 700;"
		      "grep -ho 'count=[0-9]*' $T/h/*",
		      "count=992");
}

TEST(history_outlives_a_clock_that_is_wrong_for_a_minute)
{
	expect_output(
		SHELL
		"for skew in 180 -180; do rm -rf $T/h; keep 20 a; keep 19 a;"
		" SKEW=$skew keep 15 a; keep 9 a; ls $T/h | wc -l;"
		" ask --since 15m --until 10m" SAID(
			"clock has been set") "; done",
		"4\n[6,\"/\",6]\n1\n4\n[6,\"/\",6]\n1");
	/* A host that boots with the wrong time keeps what led to the reboot. */
	expect_output(SHELL "keep 20 a; keep 9 a; SKEW=180 keep 5 b; keep 4 b;"
			    "ask --since 20m --until 10m",
		      "[11,\"/\",11]");
}

TEST(history_goes_on_after_the_clock_is_set_back)
{
	/* The later three have the very seconds of the first three. */
	expect_output(
		SHELL
		"for i in 12 11 10; do SKEW=3 keep $i a; done; for i in 9 8 7; do keep $i a; done;"
		"ls $T/h | wc -l; ask --since 12m --until 8m" SAID(
			"clock has been set"),
		"6\n[5,\"/\",5]\n1");
	/* The heading's time is by the clock as it is now. */
	expect_output(
		SHELL
		"for i in 20 9; do SKEW=60 keep $i a; done; keep 5 a;"
		"lockstat --history $T/h --since 20m --until 10m --json 2>$T/said |"
		" jq \"$now - (.window.end | fromdate)\"",
		"570");
	/* Nothing tells how long ago these were, and that is said. */
	expect_output(SHELL
		      "for i in 20 9; do SKEW=60 keep $i a; done;"
		      "ask --since 10m --until 1s" SAID("clock has been set"),
		      "[11,\"/\",11]\n1");
}

/* As any release leaves it, if the clock is set back by half an hour. */
TEST(history_reads_a_folder_whose_names_are_out_of_order)
{
	expect_output(
		SHELL
		"mkdir $T/h; put() { at $1 a >$T/h/snapshot-$((now + 60 * (SKEW - $1) - 30)).txt; };"
		"SKEW=30 put 20; SKEW=30 put 19; put 18; put 9;"
		"ask --since 20m --until 10m" SAID("clock has been set"),
		"[11,\"/\",11]\n1");
}

TEST(history_counts_only_the_time_that_it_covers)
{
	expect_output(
		SHELL
		"SIZE='--history-age 2h'; keep 901 a; keep 900 a; keep 890 a; keep 115 b; ls $T/h | wc -l;"
		"ask --since 900m --until 891m; keep 0 b; ls $T/h | wc -l",
		"4\n[10,\"/\",10]\n4");
	/* A reload does not wait for the next minute. */
	expect_output(SHELL "keep 9 a; keep 9 b; ls $T/h | wc -l", "2");
}

TEST(history_names_the_files_that_it_cannot_place)
{
	expect_output(
		SHELL
		"keep 20 a; : >$T/h/snapshot-$((now - 3000)).txt; : >$T/h/snapshot-1.txt; keep 9 a;"
		"ask --since 20m --until 10m" SAID("skipping.*is empty"),
		"[11,\"/\",11]\n1");
}
