#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 'requests' recovers delays that were injected, and 'whatif' sees through the example.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

# As in workloads/delays.c.
DELAY=$((10 * MSEC))

record_app() {
	cgroup_write '' cpu.weight 10000
	cgroup_create app
	lockstat-trace record --no-stacks --cgroup "$CGROUP/app" -- "$@"
}

# record_delays WHAT...: sets truth to the number that the workload printed, if any.
record_delays() {
	truth=$(record_app unshare -pf "$HERE/delays" spans.csv "$@")
}

# recovered TRUTH PART...: each stage is named after the part that was injected into it.
recovered() {
	local -A found
	local part ns

	query requests --spans spans.csv '.all.stages[] | "\(.name) \(.parts[.name + "_ns"])",
		(.locks[] | "\(.name) \(.asleep_ns)")' >parts
	while read -r part ns; do
		found[$part]=${found[$part]:-$ns}
	done <parts
	for part in "${@:2}"; do
		near "$part" "${found[$part]:-}" "$1" 5
	done
}

# The workload is in a pid namespace, where its thread is number 1.
test_injected_delays() {
	local fair_server=/sys/kernel/debug/sched/fair_server/cpu0/runtime

	# The fair server would let the recorder in after all.
	[[ ! -e $fair_server ]] || override "$fair_server" 0 "$(<"$fair_server")"
	record_delays all
	sed -n 2p spans.csv | cut -d, -f3 | prints 1
	recovered "$DELAY" cpu queue gap sleep lock handoff runqueue plain_lock marked
}

test_throttling() {
	need_metric throttle
	cgroup_limit app $((2 * DELAY)) $((10 * DELAY))
	record_delays throttled "$CGROUP_MOUNT$CGROUP/app/cpu.stat"
	at_least delay "$truth" $((20 * DELAY))
	recovered "$truth" throttled
}

# The program logs its own CLOCK_MONOTONIC, which is a day ahead.
test_log_from_a_time_namespace() {
	unshare -Tf --monotonic 86400 \
		lockstat-trace record --no-stacks -- "$HERE/pipeline" requests=20 >spans.csv
	query requests --spans spans.csv .spans.requests | prints 20
}

test_io() {
	shopt -s nullglob
	disks=(/sys/block/{nvme,sd,vd}*)
	((${#disks[@]})) || skip 'no disk'
	delegate_from_root io || skip 'no io controller'
	cgroup_write '' cgroup.subtree_control +io || skip 'no io controller'
	# A slow disk, whatever the real one is.
	cgroup_create app
	cgroup_write app io.max "$(<"${disks[0]}/dev") riops=50"
	record_delays io "/dev/${disks[0]##*/}"
	at_least delay "$truth" $((20 * DELAY))
	recovered "$truth" io
}

# parse is the top of any CPU profile, but the lock is what holds requests up.
test_example_is_limited_by_its_lock() {
	record_app "$HERE/pipeline" requests=300 parse.cpu=400 >spans.csv
	query whatif --spans spans.csv '.candidates |
		[.[0].name, .[0].verdict, (.[] | select(.name == "cpu:parse").verdict)] | join(" ")' |
		prints 'lock:journal helps flat'
}

run_cases "$@"
