#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 'lockstat-trace serve', and what its profile can tell afterwards.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

contend_in() (
	exec_in "$1" "$HERE/contend" mutex
)

now_ms() {
	echo $((${EPOCHREALTIME//[!0-9]/} / 1000))
}

# ago MILLISECONDS: that time of day, as --since takes it.
ago() {
	echo "$(($(now_ms) - $1))ms"
}

test_waits_for_the_module_and_holds_it() {
	module_unload
	launch_serve --dir profile
	await_serve 'waiting for the module'
	module_restore
	await_serve keeping

	exits 1 rmmod lockstat
	lockstat doctor | tr -s ' \n' ' ' | grep -o 'serve.* holds the module'
	stop_serve
	module_unload
}

# first_total OPTION...
first_total() {
	query locks --dir profile --since 1h "$@" '.locks[0].wait.total_ns'
}

# By the time of the question, the pod and its name are gone.
test_last_night_in_one_pod() {
	name_pod
	start_serve --dir profile --stack-rate 5000
	truth=$(contend_in "crio-$ID")
	sleep 30
	between=$(now_ms)
	sleep 30
	contend_in other >/dev/null
	stop_serve
	cgroup_remove "crio-$ID"
	rm -r logs

	near "the pod's" "$(first_total --pod shop/web)" "$truth" 5
	near "the first minute's" "$(first_total --until "$(ago "$between")")" "$truth" 5
	query slowest --dir profile --top 0 --since "$(ago "$between")" \
		'[.waits[] | select(.lock == "hot_lock").cgroup] | unique[]' | prints "$CGROUP/other"
}

test_keeps_the_stacks_of_a_sudden_load() {
	start_serve --dir profile
	"$HERE/contend" >/dev/null
	stop_serve
	query locks --dir profile --since 1h '.recording | [.waits > 200, .lost_stacks]' |
		prints '[true,0]'
}

# It writes more than the disk holds, so the oldest waits must go.
test_outlives_a_small_disk() {
	mount_disk 512k
	start_serve --dir ../disk --stack-rate 1000
	"$HERE/contend" forever 500 &
	until compgen -G '../disk/*0000009*' >/dev/null || [[ ! -e /proc/$serve/exe ]]; do
		sleep 1
	done
	kill $!
	stop_serve
	kept=$(query locks --dir ../disk --since 1h \
		'[.locks[] | select(.name == "hot_lock").wait.count] | add // 0')
	at_least 'waits kept' "$kept" 1000
	umount ../disk
}

run_cases "$@"
