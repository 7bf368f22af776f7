# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The export's options, and how many series they make.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

# export_tree [OPTION]...
export_tree() {
	{
		row / 1 0
		wakeups 1 1
		echo 'retired path=/ row=1'
		wakeups 1000 1
		row /a 2 1
		echo 'retired path=/a row=2'
		wakeups 100 1
		row '/a/b\x2d' 3 2
		wakeups 2 20
		echo 'k8s namespace=shop pod=web container=app'
		echo 'cgroup path=/a/new row=4 parent=2 id=4 state=live created_ns=90000000000'
		wakeups 4 40
		echo 'cgroup path=/a/job row=5 parent=2 id=5 state=removed' \
			'created_ns=1 removed_ns=2'
		wakeups 8 80
		row /c 6 1
		wakeups 16 160
	} | totals i 100000000000 >tree
	lockstat export --input - "$@" <tree
}

# export_node CONTAINERS [OPTION]...
export_node() {
	"$HERE/lib/busy-node" -v containers="$1" | lockstat export --input - "${@:2}"
}

# tenant VARIABLE=VALUE...: write the file "host".
tenant() {
	local variable options=()

	for variable; do
		options+=(-v "$variable")
	done
	"$HERE/lib/tenant" "${options[@]}" >host
}

# counts FAMILY
counts() {
	sed -n 's/^lockstat_'"$1"'_seconds_count{[a-z]*="\(.*\)"} /\1=/p' | paste -sd' '
}

# omitted REASON
omitted() {
	sed -n "s/^lockstat_omitted_cgroups{reason=\"$1\"} //p"
}

test_options_choose_the_cgroups() {
	export_tree --depth 1 | counts wakeup | prints '(overflow)=0 /=1 /a=114 /c=16'
	export_tree --include /a/ --exclude '*/job' --exclude '/a/b\x2d' | counts wakeup |
		prints '(overflow)=0 /a/new=4'
	export_tree --include shop/web --include /sys/fs/cgroup/c | counts wakeup |
		prints '(overflow)=0 /a/b\\x2d=2 /c=16'
	export_tree --exclude /a | omitted excluded | prints 3
	export_tree --min-age 11s | counts wakeup | prints '(overflow)=0 /=1 /a/b\\x2d=2 /c=16'
	export_tree --min-age 10s | omitted min_age | prints 1
	export_tree --max-cgroups 2 | counts wakeup | prints '(overflow)=0 /a/new=4 /c=16'
	export_tree --max-cgroups 2 | omitted max_cgroups | prints 3
}

test_subtrees_hold_what_cgroups_leave_out() {
	export_tree --min-age 1m --exclude /a --max-cgroups 1 | counts subtree_wakeup |
		prints '/=1 /a=114 /c=16'
	export_tree --subtree-depth 0 | counts subtree_wakeup | prints '/=1131'
	export_tree --max-subtrees 2 | counts subtree_wakeup | prints '/=1 /a=114'
}

# kept_and_omitted [OPTION]...: export "host" to "out". Prints the quiet services, all
# cgroups, and those left out and shortened.
kept_and_omitted() {
	lockstat export --input host "$@" >out
	grep -c '^lockstat_cgroup_info{cgroup="/system.slice/q' out
	sed -n 's/^lockstat_cgroup_info{\(cgroup="[^,]*\).*/\1/p' out | sort -u | wc -l
	grep -E '^lockstat_(omitted_cg.*(max_cgroups|size)|shortened)' out |
		cut -d' ' -f2 | paste -sd' '
}

# is_under_mib FILE MIB
is_under_mib() {
	local bytes

	bytes=$(wc -c <"$1")
	((bytes < $2 << 20)) || fail "$1 has $bytes bytes"
}

test_shortens_long_paths_and_keeps_them_apart() {
	# These differ only in the middle, which is cut out.
	tenant cgroups=800 bytes=3800
	sed -i -E "s|x/[0-9]+|&/$(printf %0100d 0)|" host
	kept_and_omitted | prints 3 805 '0 0 801'
	is_under_mib out 16

	# A culprit has the label of its own series, so that the two join.
	tenant cgroups=2 bytes=2000
	lockstat export --input host >out
	promtool check metrics <out | prints
	sed -nE 's/^lockstat_blame.*(.cgroup.*=4.*culprit=..t.*) .*/\1/p' out | tr -d xX | prints \
		'{cgroup="/tenant///row=4///0",culprit="/tenant///row=4///0"}' \
		'{cgroup="/tenant///row=4///0",culprit="/tenant///row=5///1"}'
}

# label_length VARIABLE=VALUE...: that of a tenant's only cgroup.
label_length() {
	tenant cgroups=1 "$@"
	lockstat export --input host |
		awk -F'"' '/^lockstat_cgroup_info.*tenant/ { print length($2) }'
}

test_leaves_labels_of_up_to_1024_bytes_whole() {
	label_length bytes=1022 | prints 1024
	label_length bytes=1023 | prints 185
	# It is the escaped length that counts.
	label_length bytes=400 fill=%01 | prints 517
}

test_bounds_its_size_at_the_cost_of_the_subtree_at_fault() {
	# 384 KiB hold the root, the services, and 391 labels of 1,003 bytes.
	tenant cgroups=1000 bytes=1000
	kept_and_omitted | prints 3 396 '0 609 0'
	is_under_mib out 48
}

test_caps_cost_the_subtree_with_the_most_cgroups() {
	tenant cgroups=4000
	kept_and_omitted | prints 3 1025 '2980 0 0'
	tenant cgroups=4000 chain=20
	kept_and_omitted | prints 3 1025 '2980 0 0'

	# The same further down: here the tenant is one of the services.
	tenant cgroups=100 bytes=9
	sed -i -e '/path=.system.slice row/d; s/parent=104/parent=2/; s/rows=107/rows=106/' \
		-e 's|/tenant|/system.slice|' host
	kept_and_omitted --max-cgroups 8 | prints 3 9 '96 0 0'

	tenant cgroups=200 chain=2
	lockstat export --input host --subtree-depth 2 | counts subtree_wakeup | tr ' ' '\n' |
		prints /=0 /system.slice=0 /system.slice/quiet{0,1}.service=1 \
			/tenant=0 /tenant/{0,1,2}=2
}

bucketed() {
	sed -n 's/^lockstat_\(.*\)_seconds_bucket.*Inf.*/\1/p' | uniq | paste -sd' '
}

test_options_choose_the_families() {
	export_node 1 --metric wakeup,throttle | bucketed |
		prints 'wakeup subtree_wakeup subtree_throttle'
	export_node 1 --metric throttle --histograms all | bucketed |
		prints 'throttle subtree_throttle'
	export_node 1 --histograms none | bucketed | prints
	export_node 9 --histograms shop/web-3 | grep -c '^lockstat_throttle.*Inf' | prints 1
	export_node 1 --metric convoy | grep '^lockstat_c.*="/",cause' | prints \
		'lockstat_convoy_seconds_total{cgroup="/",cause="throttled"} 0.000000003' \
		'lockstat_convoy_seconds_total{cgroup="/",cause="preempted"} 0.000000004'
	export_node 20 --max-culprits 5 | grep ^lockstat_omitted_cul |
		prints 'lockstat_omitted_culprits 220'
	export_node 1 | sed -nE 's/0{9,}//g; s/.*,runtime=(.cont)/\1/p' | tr , '\n' |
		prints '"containerd"' 'container_id="1"' 'pod_uid="00000000-0000-4000-8000-"' \
			'qos_class="Guaranteed"' 'k8s_namespace="shop"' 'k8s_pod="web-0"' \
			'k8s_container="app"' 'name="shop/web-0/app"} 1'
}

# exports_validly [OPTION]...: from "host" to "out", and with no series twice.
exports_validly() {
	lockstat export --input host "$@" >out
	promtool check metrics <out | prints
	sed '/^#/d; s/ [^ ]*$//' out | sort | uniq -d | prints
}

test_of_hostile_names_satisfies_promtool() {
	sed -e 's|^cgroup path=/a.*|&\nk8s namespace=%22%0A pod=%FF\\ container=}%20#|' \
		-e 's|%1B|&.service|' "$SAMPLES/awkward.txt" >host
	exports_validly
	exports_validly --histograms all
	exports_validly --histograms none
	exports_validly --histograms '/a*'
	exports_validly --depth 1
	grep -c 'k8s_pod="%FF' out | prints 1

	export_node 3 --histograms shop/web-1 | promtool check metrics | prints
}

test_refuses_bad_options() {
	rejects 'can match nothing' export_tree --histograms some
	rejects 'give a duration' export_tree --min-age old
	rejects "no metric 'wake'" export_tree --metric wake
	rejects 'not exported' export_tree --metric waiting
	rejects 'time is fixed' export_tree --interval 1s
	rejects --textfile lockstat export --interval 1s
	rejects 'cannot write /proc/lockstat.prom' export_tree --textfile /proc
	rejects 'cannot keep a history' export_tree --history /proc/none
}
