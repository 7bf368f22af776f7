#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The export loop, its history and the doctor, as the module comes and goes.

# shellcheck source=selftests/kselftest/lib/test.sh
. "${0%/*}/lib/test.sh"

enter_small_disk() {
	mount_disk 4m
	cd ../disk || return
}

fill_disk() {
	refuses 'No space' append_zeros
}

append_zeros() {
	cat /dev/zero >>filler
}

exports() {
	grep -qsxF "$1" lockstat.prom
}

# exports_naps CGROUP
exports_naps() {
	exports "lockstat_park_wait_seconds_count{cgroup=\"$CGROUP/$1\"} $NAPS"
}

start_loop() {
	lockstat export --textfile . --interval 500ms --history history --metric park_wait 2>log &
	loop=$!
	eventually exports 'lockstat_up 1'
}

stop_loop() {
	kill "$loop"
	wait "$loop"
}

test_loop_outlives_the_module() {
	enter_small_disk
	start_loop
	nap_in job
	eventually exports_naps job

	# The loop has the device open only while it reads.
	eventually module_unload
	eventually exports 'lockstat_up 0'
	exits 1 grep cgroup lockstat.prom

	modprobe lockstat
	nap_in next
	eventually exports_naps next
	exports 'lockstat_up 1'
	stop_loop
	same "$(ls -A)" $'history\nlockstat.prom\nlog'
	wc -l <log | prints 2
}

test_loop_keeps_more_in_the_history_than_it_exports() {
	enter_small_disk
	start_loop
	stop_loop
	grep -q '^cgroupfs .*cpuset_cpus=' history/*
}

loop_finds_no_space() {
	append_zeros 2>/dev/null
	grep -q 'lockstat.prom: No space' log
}

test_loop_outlives_a_full_disk() {
	enter_small_disk
	start_loop
	# The log needs a page before there is none to be had.
	fallocate -n -l 4096 log
	eventually loop_finds_no_space
	tail -1 lockstat.prom | grep -q '^lockstat_subtree.*_count.* [0-9]*$'

	nap_in job
	rm filler
	eventually exports_naps job
	stop_loop
}

# keep SKEW...: adds the totals to the history, with a clock SKEW minutes ahead.
keep() {
	local skew

	for skew; do
		lockstat snapshot |
			sed "s/realtime_ns=[0-9]*/realtime_ns=$(((EPOCHSECONDS + 60 * skew) * SEC))/" |
			lockstat export --input - --history history >/dev/null
	done
}

history_files() {
	find history -mindepth 1 -maxdepth 1 | wc -l
}

test_history_makes_room_on_a_full_disk() {
	enter_small_disk
	keep -8 -6 -4 -2
	fill_disk
	nap_in job
	said=$(lockstat export --history history 2>&1)
	has "$said" 'is full'
	grep -q "path=$CGROUP/job" history/*
	in_range files "$(history_files)" 3 4
}

# With a second link to each file, deleting one frees nothing.
test_history_is_not_emptied_in_vain() {
	enter_small_disk
	keep -10 -8 -6 -4 -2
	cp -al history held
	fill_disk
	exits 124 timeout 1 lockstat export --history history --interval 50ms 2>&1 |
		grep -c 'No space' | prints 1
	in_range files "$(history_files)" 3 4
}

naps() {
	jq '.cgroups[].metrics.park_wait.count'
}

# The clock was set twice. The reader's own CLOCK_MONOTONIC is no help.
test_since_asks_the_module_how_old_a_snapshot_is() {
	nap_in job
	keep -180
	nap_in job
	keep -2
	nap_in job
	unshare -Tf --monotonic 86400 \
		lockstat --since 1m --history history --cgroup "$CGROUP/job" --json 2>said |
		naps | prints $((2 * NAPS))
	has "$(<said)" 'clock has been set'
}

test_since_ends_now_and_names_pods() {
	name_pod
	nap_in "crio-$ID"
	lockstat export --history history >/dev/null
	nap_in "crio-$ID"
	nap_in "crio-$ID"
	lockstat --since 1m --history history --pod shop/web --json | naps | prints $((2 * NAPS))
}

problems() {
	jq -r '[.findings[] | select(.status == "problem").check] | tojson'
}

test_doctor() {
	lockstat doctor
	lockstat doctor --json | problems | prints '[]'
	module_unload
	exits 1 lockstat doctor --json | problems | prints '["module"]'
	module_restore
	exits 1 as_nobody lockstat doctor --json | problems | prints '["permissions"]'
}

run_cases "$@"
