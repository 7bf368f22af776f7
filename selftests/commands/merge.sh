# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# lockstat merge: its groups, its sums, and counting nothing twice.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

# host LETTER QUOTA: a pod with one container, a service with a child, and a stray cgroup.
host() {
	local eight=$1$1$1$1$1$1$1$1
	local pod=/kubepods/pod$eight-1111-2222-3333-444444444444

	{
		row "$pod" 2 1
		row "$pod/$eight$eight$eight$eight$eight$eight$eight$eight" 3 2
		cgroupfs quota_usec="$2" period_usec=100000 usage_usec=2000000
		echo "k8s namespace=shop pod=web-$1 container=api"
		waits_1ms wakeup 100
		blame /db.service/worker 100
		row /db.service 4 1
		row /db.service/worker 5 4
		waits_1ms wakeup 20
		row /stray 6 1
		waits_1ms wakeup 3
	} | window "$1"
}

two_hosts() {
	host a 50000
	host b 50000
}

counts() {
	lockstat --input - --json | jq -r '.cgroups[] | "\(.path) \(.metrics.wakeup.count)"'
}

test_cgroups_are_grouped_across_hosts() {
	two_hosts
	lockstat merge a b | counts | prints '/kubepods/pod*/* 200' '/db.service/worker 40' '/stray 6'
	lockstat merge a b --by unit | counts | prints '/(other) 206' '/db.service 40'
	lockstat merge a b --by container | counts | prints '/shop/api 200' '/(other) 46'
	lockstat merge a b --group 'kubepods/*' --group '/s*/' | counts |
		prints '/kubepods/* 200' '/(other) 40' '/s* 6'
	rejects "pattern '/none'" lockstat merge a --group /none

	row /app 2 1 | window w
	rejects 'name no container' lockstat merge w --by container
}

test_the_rest_has_the_name_of_every_catch_all() {
	two_hosts
	lockstat merge a b --by unit >m
	lockstat --input m --cgroup '(other)' --json | jq -c '.cgroups[] | [.path, .name]' |
		prints '["/(other)","(other)"]'
	lockstat --input m | grep -o '^[^ ]*other[^ ]*' | prints '(other)'
}

test_culprits_take_their_groups_names() {
	two_hosts
	lockstat merge a b --by unit | lockstat blame --input - --json |
		jq -c '.cgroups[0].neighbours[] | [.path, .ns]' | prints '["/db.service",200000000]'
}

running_and_utilization() {
	lockstat merge "$@" --by container | lockstat diagnose --input - --json |
		jq -c '[.mean_threads.running, .quota.utilization]'
}

test_rates_are_those_of_the_mean_member() {
	two_hosts
	row /app 2 1 | window c
	running_and_utilization a b c | prints '[0.2,0.4]'
	host c 20000
	running_and_utilization a c b | prints '[0.2,null]'

	lockstat merge a b --by container >fleet
	lockstat merge a --by container | lockstat diff fleet - --cgroup /shop/api --json |
		jq -c '.cgroups[].metrics.wakeup.rate | [.before, .after]' | prints '[10,10]'
}

test_merging_in_steps_gives_the_same() {
	two_hosts
	host c 20000
	lockstat merge a b c >at_once
	lockstat merge a b | lockstat merge - c | cmp - at_once
}

# later_window START: the host a's, from that second until the 30th.
later_window() {
	sed "s/start_ns=10/start_ns=$1/; s/monotonic_ns=20/monotonic_ns=30/" a >c
}

test_no_wait_is_counted_twice() {
	two_hosts
	lockstat merge a b >m
	sed 's/$/\r/' a >c
	lockstat merge a b c 2>said | cmp - m
	prints 'lockstat: c repeats what a holds; counting it once' <said
	lockstat merge m b 2>said | cmp - m
	prints 'lockstat: b repeats what m holds; counting it once' <said
	rejects 'b and m hold some of the same' lockstat merge b m

	later_window 19
	rejects 'a and c hold some of the same' lockstat merge a c
	later_window 20
	lockstat merge a c | counts | tail -n1 | prints '/stray 6'
}

test_unlike_files_are_not_summed() {
	sed 's/instance=/&x/' "$SAMPLES/v1-window.txt" >w
	rejects 'cannot be mixed' lockstat merge "$SAMPLES/v1-totals.txt" w

	two_hosts
	head -n 20 a >c
	rejects 'c is cut short' lockstat merge b c
	sed -i /name=throttle/d a
	lockstat merge a b | lockstat --input - | grep -c '^throttle is unav' | prints 1
}
