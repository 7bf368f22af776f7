# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The rules of diagnose that no guest workload reaches.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

HALF_A_CPU=usage_usec=5000000

# app KEY=VALUE...: the row of /app, with those values from cgroupfs.
app() {
	row /app 2 1
	cgroupfs "$@"
}

ask() {
	lockstat diagnose --input w --cgroup /app --json | jq -c "$1"
}

verdicts() {
	ask '[.verdict, .findings[1:][].verdict]'
}

says_once() {
	lockstat diagnose --input w --cgroup /app | grep -c "$1" | prints 1
}

test_report_puts_a_stuck_cgroup_first() {
	{
		row /app 2 1
		ran
		row /b 3 1
		waiting lock 2 60
		row /b/c 4 3
		waiting lock 1 7
	} | window w
	lockstat --input w | sed -n 4,5p | tr -s ' ' |
		prints /b ' waiting: 2 threads waiting for a lock, the oldest for 60.0s'
	lockstat --input w --depth 1 --json | jq -c '.cgroups[0].waiting.lock' |
		prints '{"threads":3,"oldest_ns":60000000000}'
}

starved() {
	{
		app "$@"
		waiting runnable 3 30
	} | window w
}

test_a_starved_cgroup_is_not_idle() {
	starved usage_usec=0
	verdicts | prints '["neighbour-bound"]'
	says_once 'starved for 30.0s'
	starved usage_usec=9000000
	verdicts | prints '["cpu-bound"]'
	starved usage_usec=0 throttled_usec=9000000
	verdicts | prints '["quota-bound"]'
}

# half_busy METRIC MILLISECONDS
half_busy() {
	{
		app "$HALF_A_CPU"
		ran
		waits_1ms "$@"
	} | window w
}

test_a_cause_must_take_a_tenth_of_the_active_time() {
	half_busy lock_wait 500
	verdicts | prints '["nothing-found"]'
	half_busy lock_wait 600
	verdicts | prints '["lock-bound"]'
}

test_a_slow_handoff_is_the_schedulers_fault() {
	{
		app "$HALF_A_CPU"
		waits_1ms wakeup 5000
		waits_1ms lock_wait 5100
		waits_1ms lock_handoff 5000
		blame /hog 5000
	} | window w
	verdicts | prints '["neighbour-bound"]'
}

# queued_behind CULPRIT MILLISECONDS KEY=VALUE...
queued_behind() {
	{
		app "${@:3}"
		waits_1ms preempt "$2"
		blame "$1" "$2"
	} | window w
}

test_children_are_not_neighbours() {
	queued_behind /app/child 5000 "$HALF_A_CPU"
	verdicts | prints '["cpu-bound"]'
}

test_a_lightly_loaded_pool_is_not_cpu_bound() {
	queued_behind self 320 usage_usec=1200000
	verdicts | prints '["nothing-found"]'
}

test_full_cpus_bind_without_a_queue() {
	app usage_usec=9900000 cpuset_cpus=1 | window w
	verdicts | prints '["cpu-bound"]'
	app usage_usec=9900000 | window w
	says_once 'never sleeps'
}

test_kernel_locks_bind_too() {
	half_busy kernel_sleep 5000
	ask '[.verdict, .locks.in_kernel]' | prints '["lock-bound",true]'
}

test_thrashing_is_not_blamed_on_the_disk() {
	app usage_usec=0 memory_some_usec=6000000 io_some_usec=6100000 | window w
	verdicts | prints '["memory-pressure"]'
	app usage_usec=0 nr_oom_kills=1 | window w
	verdicts | prints '["memory-pressure"]'
}

test_a_quota_is_found_without_the_throttle_metric() {
	queued_behind /hog 8000 usage_usec=2000000 throttled_usec=8000000
	sed -i /name=throttle/d w
	verdicts | prints '["quota-bound"]'
}

test_too_little_data_gives_no_verdict() {
	{
		app usage_usec=9
		waits_in 305 preempt 3 900
		blame /hog 900
	} | window w
	verdicts | prints '[null]'
	says_once 'too little data'

	# It was made 100 ms before the end.
	{
		row /app 2 1 | sed s/created_ns=0/created_ns=19900000000/
		ran
	} | window w
	verdicts | prints '[null]'
}

test_totals_leave_the_kernels_counters_out() {
	lockstat diagnose --input "$SAMPLES/v1-totals.txt" --json >out
	jq -c '[.root, .verdict, .cpu.utilization]' out |
		prints '["/shop.slice/api.service","quota-bound",null]'
	jq -c '.not_examined[3:]' out |
		prints '["CPU use","locks that only stacks show","memory","I/O"]'
}

test_the_next_command_can_be_pasted() {
	{
		row "/a%20'\$(b)\\%25%0A%FF" 2 1
		waits_1ms throttle 9000
	} | window w
	lockstat diagnose --input w --json | jq -r '.next_command + " --json"' >pasted
	bash pasted | jq -r .root | prints "/a '\$(b)\\%25%0A%FF"
}

# Saved in a guest: four threads compute under one mutex and a tenth of a CPU.
test_a_saved_convoy_comes_before_its_quota() {
	lockstat diagnose --input "$SAMPLES/v1-convoy.txt" --json |
		jq -c '[.findings[].verdict, .waiting.lock.threads]' |
		prints '["lock-convoy","quota-bound",3]'
}

test_diagnose_and_diff_are_text_within_100_columns() {
	local sample

	for sample in "$SAMPLES"/*.txt; do
		lockstat diagnose --input "$sample"
		lockstat diff "$sample" "$sample" "$sample" --hist --metric all
	done | grep -v '^  Next: ' | LC_ALL=C awk 'length > 100 || /[^ -~]/ || / $/' | prints
}
