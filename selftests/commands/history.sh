# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The history is kept within its bounds, and gives the window asked for.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

# By how many minutes the wall clock is ahead.
SKEW=0

# new_history [OPTION]...: begin the folder "h", which is to be kept with those options.
new_history() {
	rm -rf h
	now=$EPOCHSECONDS
	limits=("$@")
}

# woken COUNT
woken() {
	echo "hist metric=wakeup count=$1 sum_ns=$1 buckets=0:$1"
}

# wall_clock AGO: what it showed AGO minutes and a half ago.
wall_clock() {
	echo $((now + 60 * (SKEW - $1) - 30))
}

# at AGO INSTANCE: the totals of that time, whose rows after the root's are the input.
# The root has a wakeup for each minute since load, 1,000 minutes ago.
at() {
	local up=$((1000 - $1))

	{
		row / 1 0
		woken "$up"
		cat
	} | totals "$2" $((60 * up))000000000 |
		sed "s/realtime_ns=1 /realtime_ns=$(wall_clock "$1")000000000 /"
}

# keep AGO INSTANCE: add those totals to the history.
keep() {
	at "$@" | lockstat export --input - --history h "${limits[@]}"
}

# keep_each AGO...
keep_each() {
	local ago

	for ago; do
		keep "$ago" a
	done
}

# keep_fat AGO KIB: add totals of about that size.
keep_fat() {
	local i path

	for ((i = 2; i <= $2 / 4 + 1; i++)); do
		printf -v path /%04000d "$i"
		row "$path" "$i" 1
	done | keep "$1" a
}

# ask OPTION...: the window's minutes, and each cgroup's wakeups.
ask() {
	lockstat --history h --json "$@" |
		jq -c '[.window.duration_ns / 6e10, (.cgroups[] | .path, .metrics.wakeup.count)]'
}

# said_once PATTERN
said_once() {
	grep -c "$1" said | prints 1
}

count_files() {
	find h -mindepth 1 | wc -l
}

test_gives_the_window_asked_for() {
	new_history
	keep_each 21 20 19 10 9 8
	ask --since 20m --until 10m | prints '[11,"/",11]'
	lockstat snapshot --history h --since 20m --until 10m | sed -n 1p |
		prints 'lockstat-window 1'
}

test_names_a_cgroup_that_has_retired_since() {
	new_history
	{
		row /job 2 1
		woken 100
	} | keep 20 a
	{
		row /job 2 1
		woken 170
		echo 'k8s namespace=n pod=p container=c'
	} | keep 19 a
	{
		echo 'retired row=1'
		woken 175
	} | keep 9 a
	ask --since 20m --until 10m | prints '[11,"/job",70,"/",11,"/",5]'
	ask --since 20m --until 10m --pod n/p | prints '[11,"/job",70]'
}

test_says_what_it_lacks() {
	local files

	new_history
	keep_each 15 9
	ask --since 1h --until 10m 2>said | prints '[6,"/",6]'
	said_once 'window starts at'
	rejects 'does not cover' ask --since 1h --until 50m

	new_history
	keep_each 20 15 9
	files=(h/*)
	truncate -s 200 "${files[1]}"
	ask --since 20m --until 10m 2>said | prints '[11,"/",11]'
	said_once 'skipping.*cut short'

	# Never across a reload: all that the later module holds, and no more.
	new_history
	keep 20 a
	keep 15 b
	keep 9 b
	ask --since 20m --until 10m 2>said | prints '[991,"/",991]'
	said_once 'loaded again'

	new_history
	keep_each 25 20
	rejects 'does not cover' ask --since 10m --until 5m

	mkdir empty
	rejects 'no snapshots' lockstat blame --since 1m --history empty
	rejects lockstat.service lockstat throttle --since 1m --history none
	rejects 'longer ago' lockstat --since 1m --until 2m
	rejects 'add --since' lockstat --until 2m
	rejects 'leave out' lockstat --since 1m --watch
}

test_keeps_a_snapshot_a_minute_up_to_its_age() {
	new_history --history-age 2h
	now=$((now - now % 60))
	keep_each 130 120
	touch h/notes
	keep 0 a
	now=$((now + 15))
	keep 0 a
	count_files | prints 3
}

test_is_charted_across_a_reload() {
	new_history
	SKEW=-60 keep_each 990 980
	keep 990 b
	keep 970 b
	lockstat history --history h --until 971m |
		sed -n 's/^  ... .. ..:..:.. *\([^ ]*\).*/\1/p; s/^ *no snap/no snap/p' |
		prints 600s 'no snapshots for 40.0min' 600s 20.0min
}

# pad FILE BYTES: fill it up with empty lines.
pad() {
	local size

	size=$(stat -c%s "$1")
	head -c $(($2 - size)) /dev/zero | tr '\0' '\n' >>"$1"
}

test_is_thinned_to_its_size() {
	local ago file

	new_history --history-size 1
	for ago in 100 60 59 58 9; do
		keep "$ago" a
		for file in h/*; do
			pad "$file" 300000
		done
	done
	keep 8 a
	count_files | prints 4
	ask --since 100m --until 9m | prints '[92,"/",92]'
}

test_size_is_in_mib_unless_it_has_a_unit() {
	local size

	for size in 1 1M 1024K; do
		new_history --history-size "$size"
		rejects 'a history of 1.00MiB,' keep_fat 9 1100
	done
	for size in 2 2M; do
		new_history --history-size "$size"
		keep_fat 9 1100
		rejects 'a history of 2.00MiB,' keep_fat 8 2100
	done
	new_history --history-size 1G
	keep_fat 9 2100
	keep_fat 8 2100
	count_files | prints 2

	at 7 a >host
	for size in 0 0G 1023K 2X M; do
		rejects "--history-size cannot be '$size'; give a size from 1M up" \
			lockstat export --input host --history h --history-size "$size"
	done
}

test_outlives_a_snapshot_that_is_too_large() {
	local ago

	new_history --history-size 1
	keep_each 20 15 9
	rejects 'was not saved' keep_fat 8 1100
	count_files | prints 3
	ask --since 20m --until 10m | prints '[11,"/",11]'

	# This one would fit, but only by itself.
	new_history --history-size 1
	for ago in 20 15 9; do
		keep_fat "$ago" 100
	done
	rejects 'was not saved' keep_fat 8 1000
	count_files | prints 3

	# Where all are that large, the newest is better than none.
	new_history --history-size 1
	keep_fat 9 700
	keep_fat 8 700
	grep -ho 'count=[0-9]*' h/* | prints count=992
}

test_outlives_a_clock_that_is_wrong_for_a_minute() {
	local skew

	for skew in 180 -180; do
		new_history
		keep_each 20 19
		SKEW=$skew keep 15 a
		keep 9 a
		count_files | prints 4
		ask --since 15m --until 10m 2>said | prints '[6,"/",6]'
		said_once 'clock has been set'
	done

	# A host that boots with the wrong time keeps what led to the reboot.
	new_history
	keep_each 20 9
	SKEW=180 keep 5 b
	keep 4 b
	ask --since 20m --until 10m | prints '[11,"/",11]'
}

test_goes_on_after_the_clock_is_set_back() {
	# The later three have the very seconds of the first three.
	new_history
	SKEW=3 keep_each 12 11 10
	keep_each 9 8 7
	count_files | prints 6
	ask --since 12m --until 8m 2>said | prints '[5,"/",5]'
	said_once 'clock has been set'

	# The heading's time is by the clock as it is now.
	new_history
	SKEW=60 keep_each 20 9
	keep 5 a
	lockstat --history h --since 20m --until 10m --json 2>said |
		jq "$now - (.window.end | fromdate)" | prints 570

	# Nothing tells how long ago these were, and that is said.
	new_history
	SKEW=60 keep_each 20 9
	ask --since 10m --until 1s 2>said | prints '[11,"/",11]'
	said_once 'clock has been set'
}

# put AGO: name the file by the wall clock, whatever the folder holds.
put() {
	at "$1" a >"h/snapshot-$(wall_clock "$1").txt"
}

# As any release leaves it, if the clock is set back by half an hour.
test_reads_a_folder_whose_names_are_out_of_order() {
	new_history
	mkdir h
	SKEW=30 put 20
	SKEW=30 put 19
	put 18
	put 9
	ask --since 20m --until 10m 2>said | prints '[11,"/",11]'
	said_once 'clock has been set'
}

test_counts_only_the_time_that_it_covers() {
	new_history --history-age 2h
	keep_each 901 900 890
	keep 115 b
	count_files | prints 4
	ask --since 900m --until 891m | prints '[10,"/",10]'
	keep 0 b
	count_files | prints 4

	# A reload does not wait for the next minute.
	new_history
	keep 9 a
	keep 9 b
	count_files | prints 2
}

test_names_the_files_that_it_cannot_place() {
	new_history
	keep 20 a
	touch "h/snapshot-$((now - 3000)).txt" h/snapshot-1.txt
	keep 9 a
	ask --since 20m --until 10m 2>said | prints '[11,"/",11]'
	said_once 'skipping.*is empty'
}
