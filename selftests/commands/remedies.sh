# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A remedy fits the host's size, both sides' classes, and their places in the tree.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

FS=/sys/fs/cgroup

# remedies COMMAND [OPTION]...: the kind of each, and its commands.
remedies() {
	lockstat "$@" --input w --json |
		jq -r '(.limits // .cgroups)[].remedies[] | .kind, .commands[]'
}

# limit QUOTA KEY=VALUE...
limit() {
	cgroupfs period_usec=100000 nr_periods=100 nr_throttled=100 quota_usec="$1" "${@:2}"
}

# queued_behind CULPRIT MILLISECONDS
queued_behind() {
	waits_1ms preempt "$2"
	blame "$1" "$2"
}

# pool [RUNTIME [KEY=VALUE]...]: 32 threads under half a CPU, on a host with four.
pool() {
	{
		row /app 2 1 ${1:+"pool=$1"}
		limit 50000 usage_usec=5000000 throttled_usec=32000000 "${@:2}"
		waits_1ms throttle 280000
	} | window w
}

test_ask_for_no_more_cpus_than_there_are() {
	pool
	remedies throttle | prints fewer-threads raise-quota "echo 400000 100000 > $FS/app/cpu.max"
	pool '' cpuset_cpus=2
	remedies throttle | prints fewer-threads raise-quota "echo 200000 100000 > $FS/app/cpu.max"
}

first_text() {
	lockstat throttle --input w --json | jq -r '.limits[0].remedies[0].text'
}

test_name_the_runtimes_setting() {
	pool go
	first_text | grep -o 'at most . busy\|For .*' |
		prints 'at most 1 busy' "For Go, that is 'GOMAXPROCS=1'."
	pool novel
	first_text | grep -o 'GOMAXPROCS=1\|ProcessorCount=1' |
		prints GOMAXPROCS=1 ProcessorCount=1
}

test_shrink_no_pool_that_is_small_already() {
	{
		row /app 2 1
		limit 50000 usage_usec=5000000 throttled_usec=5000000
		waits_1ms throttle 5000
	} | window w
	remedies throttle | prints raise-quota "echo 120000 100000 > $FS/app/cpu.max"
}

# nested QUOTA: /team has that limit, and its child's own is the one that binds.
nested() {
	{
		row /team 2 1
		limit "$1" usage_usec=3000000
		row /team/app 3 2
		limit 20000 usage_usec=2000000 throttled_usec=8000000
		waits_1ms throttle 8000
	} | window w
}

test_raise_the_limits_above_too() {
	nested 50000
	remedies throttle | prints raise-quota "echo 130000 100000 > $FS/team/cpu.max" \
		"echo 120000 100000 > $FS/team/app/cpu.max"
	nested 200000
	remedies throttle | prints raise-quota "echo 120000 100000 > $FS/team/app/cpu.max"
}

test_raise_the_limits_below_too() {
	{
		row /team 2 1
		limit 20000 usage_usec=2000000 throttled_usec=8000000
		row /team/app 3 2
		limit 22000 usage_usec=2000000
		waits_1ms throttle 8000
	} | window w
	remedies throttle | prints raise-quota "echo 120000 100000 > $FS/team/app/cpu.max" \
		"echo 120000 100000 > $FS/team/cpu.max"
}

test_write_nothing_that_the_kubelet_would_undo() {
	pool
	sed -i s,=/app,=/kubepods/app, w
	remedies throttle | prints fewer-threads raise-quota
	lockstat throttle --input w | grep -o 'limits.cpu to [0-9]*m' |
		prints 'limits.cpu to 4000m'
}

# pair OURS THEIRS [MILLISECONDS]: each waits while the other runs: /app for 8 s, and
# /hog for 2 s. They have those values in cgroupfs, and /hog that much real-time running.
pair() {
	{
		cgroupfs usage_usec=10000000 cpuset_first=0 cpuset_last=3 cpuset_cpus=4
		row /app 2 1
		cgroupfs usage_usec=2000000 "$1"
		queued_behind /hog 8000
		row /hog 3 1
		cgroupfs usage_usec=8000000 "$2"
		queued_behind /app 2000
		(($# == 2)) || echo "realtime ns=${3}000000"
	} | window w
	counts_threads w
}

test_favour_one_of_two_neighbours() {
	pair weight=100 weight=400
	remedies blame | prints raise-weight "echo 1600 > $FS/app/cpu.weight"
	lockstat blame --input w --json | jq -c '[.cgroups[].neighbours[].advised_weight]' |
		prints '[1600,null]'
	lockstat blame --input w | grep -c ^..Change | prints 1

	# Unless it is the one that was asked about.
	remedies blame --cgroup /hog | prints raise-weight "echo 1150 > $FS/hog/cpu.weight"
}

# slice PATH ROW WEIGHT USAGE
slice() {
	row "$1" "$2" 1
	cgroupfs weight="$3" usage_usec="$4"
}

# unit PATH ROW PARENT USAGE
unit() {
	row "$1" "$2" "$3"
	cgroupfs usage_usec="$4"
}

test_favour_the_side_that_loses_more() {
	{
		slice /shop 2 100 20000000
		slice /sys 3 100 9100000
		unit /shop/api 4 2 20000000
		queued_behind /sys/backup 9000
		unit /sys/cron 5 3 100000
		queued_behind /shop/api 200
		unit /sys/backup 6 3 9000000
	} | window w
	counts_threads w
	remedies blame | prints raise-weight "echo 400 > $FS/shop/cpu.weight"

	# Two units of one slice get the one weight that serves both.
	{
		slice /shop 2 100 2000000
		slice /a 3 100 9000000
		slice /b 4 2000 5000000
		unit /shop/x 5 2 1000000
		queued_behind /a 9000
		unit /shop/y 6 2 1000000
		queued_behind /b 5000
	} | window w
	counts_threads w
	remedies blame | prints raise-weight "echo 8000 > $FS/shop/cpu.weight"
}

test_lower_a_neighbour_no_further_than_they_must() {
	pair weight=10 weight=10000
	remedies blame | prints lower-weight "echo 10000 > $FS/app/cpu.weight" \
		"echo 2500 > $FS/hog/cpu.weight"
	pair weight=100 weight=100
	sed -i s,/app,/kubepods, w
	remedies blame | prints lower-weight "echo 25 > $FS/hog/cpu.weight"
}

test_give_an_idle_cgroup_no_weight_until_it_can_have_one() {
	pair 'weight=1 idle=1' 'weight=100 idle=0'
	remedies blame | prints raise-weight "echo 0 > $FS/app/cpu.idle" \
		"echo 400 > $FS/app/cpu.weight"
	pair 'weight=100 idle=0' 'weight=1 idle=1'
	lockstat blame --cgroup /app --input w --json | jq -c '.cgroups[].remedies' | prints '[]'
}

test_set_no_weight_against_a_realtime_neighbour() {
	local two_cpus='cpuset_first=1 cpuset_last=2 cpuset_cpus=2'
	local demotion=(leave-realtime "xargs -n1 chrt --other --pid 0 < $FS/hog/cgroup.threads"
		"echo 400 > $FS/app/cpu.weight")

	pair weight=100 weight=100 8000
	remedies blame | prints separate-cpus "echo +cpuset > $FS/cgroup.subtree_control" \
		"echo 3 > $FS/hog/cpuset.cpus" "echo 0-2 > $FS/app/cpuset.cpus" "${demotion[@]}"
	sed -i 's/last=3 cpuset_cpus=4/last=0 cpuset_cpus=1/' w
	remedies blame | prints "${demotion[@]}"

	pair "$two_cpus" "$two_cpus" 8000
	remedies blame | grep cpuset |
		prints "echo 2 > $FS/hog/cpuset.cpus" "echo 1 > $FS/app/cpuset.cpus"

	# Most of its CPU time is that of ordinary threads, which are the likelier cause.
	pair weight=100 weight=100 8000
	sed -i 's/usage_usec=8000000 /usage_usec=130000000 /' w
	remedies blame | head -n 1 | prints raise-weight

	# One real-time thread that does little is no reason.
	pair weight=100 weight=100 80
	remedies blame | head -n 1 | prints raise-weight
}

remarks() {
	lockstat blame --input w --json | jq -r '.cgroups[] | .remarks[][:30], .remedies[].kind'
}

test_say_why_there_is_none() {
	pair weight=100 weight=100
	add_to_head w 'platform sched_ext=1'
	remarks | head -n 1 | prints 'No weight is advised, since a '

	pair weight=10000 weight=1
	remarks | head -n 1 | prints 'Their weights are as far apart'

	{
		row /app 2 1
		queued_behind / 8000
	} | window w
	remarks | prints 'The root cgroup holds the kern'

	{
		row /app 2 1
		row /app/a 3 2
		queued_behind /app 8000
	} | window w
	remarks | prints 'One of the two lies inside the'

	{
		row /app 2 1
		queued_behind /hog 8000
		row /hog 3 1
	} | window w
	remarks | prints 'No weight is advised, since th'
}

test_are_not_given_for_a_trifle() {
	{
		row /app 2 1
		cgroupfs usage_usec=9 weight=100
		waits_1ms wakeup 20
		blame /hog 20
		row /hog 3 1
		cgroupfs usage_usec=9 weight=100
	} | window w
	remarks | prints
}

test_text_json_and_markdown_come_from_one_result() {
	pool go
	mv w pool
	pair weight=100 weight=100 8000
	mv w fifo
	pair 'weight=1 idle=1' weight=100
	add_to_head w 'drop reason=clock_step count=900'
	mv w idle
	{
		row /app 2 1
		limit 10000 usage_usec=1000000 throttled_usec=9000000
		queued_behind idle 9000
	} | window w
	add_to_head w 'platform cgroupfs=part sched_ext=1'

	# Nothing may differ, and over 200 sentences must agree.
	"$HERE/lib/same-result" pool fifo idle w "$SAMPLES"/v1-{window,convoy,classes}.txt |
		awk '!($0 + 0 > 200)' | prints
}

# shellcheck disable=SC2016 # the backquotes are part of the name
test_markdown_keeps_a_name_from_being_markup() {
	{
		row '/a_b/*x*|<i>[l](u)`_y_`' 2 1
		waits_1ms throttle 9000
	} | window w
	lockstat diagnose --input w --markdown | grep '^#' |
		prints '# Waits of /a_b/\*x\*\|\<i\>\[l\](u)\`\_y\_\`' \
			'## Verdict: quota-bound' '## Measurements' '## Blind spots'
	rejects 'one page' lockstat diagnose --markdown --json
}
