#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the lockstat program does on a live host, which saved files can't show.

# shellcheck source=selftests/kselftest/lib/test.sh
. "${0%/*}/lib/test.sh"

# rejects CAUSE REMEDY COMMAND...: an error is one line, with both, and exit status 2.
rejects() {
	local said

	said=$(exits 2 "${@:3}" 2>&1) || fail "$said"
	echo "$said"
	has "$said" "$1"
	has "$said" "$2"
	[[ $said != *$'\n'* ]] || fail 'more than one line'
}

# make_namespaces UNSHARE-OPTION...: for inside(), with mounts of their own.
make_namespaces() {
	read -r keeper < <(exec unshare --mount "$@" "$HERE/chores" 0 idle)
}

inside() {
	nsenter --target "$keeper" --mount --cgroup "$@"
}

hide_cgroup2() {
	inside umount --lazy "$CGROUP_MOUNT"
	inside mount -t tmpfs none "$CGROUP_MOUNT"
}

# selects CGROUP COMMAND...
selects() {
	"${@:2}" --since-load --json | jq -r .root | prints "$CGROUP/$1"
}

test_missing_module() {
	module_unload
	rejects 'not loaded' 'modprobe lockstat' lockstat
}

test_no_permission() {
	rejects 'no permission' sudo as_nobody lockstat export
}

# These fail at once, not after the hour.
test_unknown_selection() {
	rejects "unknown cgroup '/no/such'" /proc/PID/cgroup lockstat --interval 1h --cgroup /no/such
	rejects no-such systemctl lockstat --interval 1h --unit no-such
	rejects 'no process' ps lockstat --interval 1h --pid 99999999
	rejects 'is not a process id' number lockstat --interval 1h --cgroup-of init
}

test_cgroup_v1_host() {
	make_namespaces
	hide_cgroup2
	inside mount -t cgroup -o none,name=lockstat none "$CGROUP_MOUNT"
	rejects 'cgroup v1' unified_cgroup_hierarchy inside lockstat
}

test_selection() {
	local unit=lockstat-test.service

	start_chore "$unit" 0 idle
	selects "$unit" lockstat --pid "$pid"
	selects "$unit" lockstat --unit lockstat-test
	selects "$unit" lockstat --cgroup "$CGROUP/$unit"
	selects "$unit" lockstat --cgroup "$CGROUP_MOUNT$CGROUP/$unit/"
}

# The process itself never naps.
test_cgroup_of_is_the_whole_cgroup() {
	start_chore app 0 idle
	nap_in app
	nap_in app/child
	nap_in other
	lockstat --cgroup-of "$pid" --since-load --json |
		jq -r '.root, ([.cgroups[] | "\(.path) \(.metrics.park_wait.count)"] | sort[])' |
		prints "$CGROUP/app" "$CGROUP/app $NAPS" "$CGROUP/app/child $NAPS"
}

test_several_selections() {
	start_chore a 0 idle
	first=$pid
	start_chore b 0 idle
	lockstat --interval 10ms --json --pid "$first" --pid "$pid" | jq -r '.selected[]' |
		prints "$CGROUP/a" "$CGROUP/b"
}

# Paths stay the host's, and limits are found, wherever the mount is.
test_cgroup_namespace() {
	cgroup_limit box $((900 * MSEC)) "$SEC"
	start_chore box/inner 0 idle
	cgroup_write box cgroup.subtree_control -cpu
	cgroup_enter box
	make_namespaces --cgroup
	selects box/inner inside lockstat --pid "$pid"

	hide_cgroup2
	inside mkdir "$CGROUP_MOUNT/elsewhere"
	inside mount -t cgroup2 none "$CGROUP_MOUNT/elsewhere"
	selects box/inner inside lockstat --pid "$pid"
	selects box/inner inside lockstat --cgroup /inner
	inside lockstat export | grep ^lockstat_cpu_quota |
		prints "lockstat_cpu_quota_seconds{cgroup=\"$CGROUP/box\"} 0.9"
}

# naps_in_next COUNT: in so many of the reports on standard input.
naps_in_next() {
	local i report naps=0

	for ((i = 0; i < $1; i++)); do
		read -r report
		[[ ! $report =~ '"park_wait":{"count":'([0-9]+) ]] || naps=$((naps + BASH_REMATCH[1]))
	done
	echo "$naps"
}

device_is_closed() {
	[[ $(</sys/module/lockstat/refcnt) == 0 ]]
}

# A window holds what happened in it, and the device is closed meanwhile.
test_watch() {
	nap_in app
	exec < <(exec lockstat --watch --interval 200ms --json --cgroup "$CGROUP/app")
	near 'naps from before' "$(naps_in_next 1)" 0 0
	eventually device_is_closed

	nap_in app
	near 'naps over all windows' "$(naps_in_next 10)" "$NAPS" 0
}

test_textfile() {
	nap_in app
	umask 077
	lockstat export --textfile .
	find . -mindepth 1 -printf '%P %m\n' | prints 'lockstat.prom 644'
	grep -F "park_wait_seconds_count{cgroup=\"$CGROUP/app\"}" lockstat.prom | cut -d' ' -f2 |
		prints "$NAPS"
}

# The child's own cpu.stat shows no throttling at all.
test_parent_and_hog_are_named() {
	need_metric throttle
	cgroup_limit parent $((10 * MSEC)) $((50 * MSEC))
	start_chore parent/child 0 spin
	start_chore hog 0 spin

	lockstat throttle --interval 500ms --cgroup "$CGROUP" --json |
		jq -r '.cgroups[] | [.path] + .held_by | join(" ")' |
		prints "$CGROUP/parent/child $CGROUP/parent"

	# Each takes as much from the other, so a report on both may favour either.
	# jq starts afterwards, or it would be a neighbour too.
	report=$(lockstat blame --interval 500ms --cgroup "$CGROUP/parent/child" --json)
	jq -r '.cgroups[].neighbours[0] | "\(.path) \(.victim_side.path) \(.advised_weight)"' \
		<<<"$report" |
		prints "$CGROUP/hog $CGROUP/parent 400"
}

run_cases "$@"
