# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# 'whatif' on services small enough to work out by hand, and what it refuses.

whatif() {
	lockstat-trace whatif --spans spans "$@"
}

# curves [OPTION]...: a candidate as "name verdict value value...", in microseconds.
curves() {
	whatif "$@" --json |
		jq -r '.candidates[] | [.name, .verdict, .curve[].estimate_ns / 1000] | join(" ")'
}

refusal() {
	exits 1 whatif --json |
		jq -r '.fit.reproduces, .fit.covers_tail, (.candidates | length), .refusal' |
		cut -d. -f1
}

# Were the lock's waits constants, halving a or doubling b would seem to help.
test_waits_come_out_of_the_model() {
	scene lock_limited_service
	curves | prints \
		'lock:<db> helps 94850 89900 79950 79700' \
		'cpu:a flat 99760 99720 99600 99400' \
		'workers:a flat 99800' \
		'workers:b flat 99800 99800 99800'
	whatif | grep -E '^(lock|cpu|A model)' | tr -s ' ' | prints \
		"A model's estimate of p99 after each fix, best first; it is not a measurement." \
		'lock:<db> -50% 79.7ms -20.1% helps' \
		'cpu:a -50% 99.4ms -0.4% flat: not worth the work' \
		'lock:<db> -5% 94.8ms |######################################' \
		'cpu:a -5% 99.8ms |########################################'
}

# baseline OBJECTIVE
baseline() {
	whatif --objective "$1" --json |
		jq -c '[.objective, .baseline_ns // .baseline_share, .candidates[0].name]'
}

test_objectives() {
	scene lock_limited_service
	baseline p50 | prints '["p50",50800000,"lock:<db>"]'
	baseline p95 | prints '["p95",95800000,"lock:<db>"]'
	baseline queue-p99 | prints '["queue-p99",95000000,"lock:<db>"]'
	baseline miss:90ms | prints '["miss",0.11,"lock:<db>"]'
	whatif --objective miss:1s --json | jq -c '[.candidates[].verdict] | unique' |
		prints '["flat"]'
	rejects 'choose from p50' whatif --objective p90
	rejects 'such as miss:50ms' whatif --objective miss:50
}

# draw FILE [OPTION]...
draw() {
	whatif --svg "$@" >/dev/null
}

test_draws_an_svg() {
	scene lock_limited_service
	draw a.svg --top 2
	grep -oE "A model's estimate|>[0-9]\. [^<]*" a.svg |
		prints "A model's estimate" '>1. lock:&#60;db&#62;' '>2. cpu:a'
	grep -c '<circle' a.svg | prints 8
	rejects 'cannot write' draw /dev/full
	rejects 'would overwrite' whatif --svg spans
}

test_worker_keeps_its_request_through_stages() {
	scene one_thread_in_two_stages
	curves --objective p50 | prints \
		'cpu:a helps 5850 5700 5250 4500' \
		'sleep:b helps 5900 5800 5500 5000' \
		'cpu:b helps 5950 5900 5750 5500' \
		'workers:a flat 6000'
}

test_ranks_by_effort() {
	scene one_thread_in_two_stages
	whatif --effort cpu:a=2:3 --effort cpu:b=0.5 --effort sleep:b=2 --json |
		jq -c '[.candidates[] | .name, .score]' |
		prints '["cpu:b",2000000,"sleep:b",1000000,"cpu:a",500000,"workers:a",null]'
	rejects 'choose from cpu:a, cpu:b, sleep:b, workers:a' whatif --effort cpu=1
	rejects 'above zero' whatif --effort cpu:a=0
	rejects NAME=DAYS:RISK whatif --effort cpu:a=1:
	rejects twice whatif --effort cpu:a=1 --effort cpu:a=2
}

# On one CPU, a second worker only makes the first request wait for the second.
test_calls_harm_by_its_name() {
	scene two_requests_on_one_cpu
	curves --objective p50 | prints 'cpu:a helps 9500 9000 7500 5000' 'workers:a harmful 19500'
}

test_quota_is_a_budget_each_period() {
	scene request_over_three_periods
	curves | prints \
		'cpu:a helps 197500 195000 107500 95000' \
		'quota helps 196000 115000 110000 100000' \
		'workers:a flat 200000'
}

test_counts_the_other_threads() {
	scene bystander_spends_the_quota
	whatif --json | jq .baseline_ns | prints 85000000
}

test_lock_may_be_unfair() {
	scene lock_taken_back_at_once
	whatif --json | jq -c '[.baseline_ns, .fit.median_request_error]' | prints '[3500000,0]'
}

# The worst request itself waits 3 ms of 100 for the lock. The rest is a queue.
test_gives_no_curve_behind_an_unmarked_lock() {
	local reason='Too much of the tail is due to waits that cannot be modelled, '

	reason+='mostly waits for locks that the log does not mark, above all db_lock'
	scene lock_limited_service unmarked
	refusal | prints true false 0 "$reason"

	mkdir out
	exits 1 whatif --svg out/a.svg 2>&1 | grep -oE 'No curve|not written|CURVE' | sort |
		prints 'No curve' 'not written'
	find out -mindepth 1 | prints
}

# unmodelled STATUS: whether the model covers the tail, and what it leaves out.
unmodelled() {
	exits "$1" whatif --json | jq -r '[.fit.covers_tail,
		(.fit.unmodelled | to_entries[] | select(.value > 0).key)] | join(" ")'
}

test_names_what_it_cannot_model() {
	scene request_parks
	unmodelled 0 | prints true
	scene request_meets_a_kernel_lock
	unmodelled 1 | prints 'false kernel_lock_ns'

	scene request_waits_for_a_thread 1100
	unmodelled 1 | prints 'false other_thread_ns'
	scene request_waits_for_a_thread 900
	unmodelled 0 | prints 'true other_thread_ns'

	scene request_meets_another_quota
	unmodelled 1 | prints 'false other_throttled_ns other_quota_ns'
	scene request_meets_a_neighbour
	unmodelled 1 | prints 'false neighbour_ns'

	scene request_with_io_and_a_gap
	unmodelled 1 | prints 'false gap_ns'
}

test_other_throttling_keeps_its_old_key_too() {
	scene request_meets_another_quota
	exits 1 whatif --json | jq '.fit.unmodelled | .other_throttled_ns, .other_quota_ns' |
		prints 2000000 2000000
}

test_gives_no_curve_if_the_model_is_off() {
	scene worker_polls_for_requests
	refusal | prints false true 0 'The model does not reproduce the measured latencies'
}

test_refuses_other_shapes_by_name() {
	scene two_rows_overlap 1 0
	sed 3s/^1,b,2/2,b,1/ spans | rejects 'asynchronous worker' lockstat-trace whatif --spans -
	scene two_rows_overlap 2 300
	rejects 'line 5: shared lock: lock:l' whatif
}

test_forgives_an_end_that_was_noted_late() {
	scene two_rows_overlap 1 300 preempted
	whatif --json | jq .baseline_ns | prints 90000000
	scene two_rows_overlap 2 300 preempted
	whatif --json | jq .baseline_ns | prints 89700000
}

test_reports_a_deadlock() {
	scene requests_lock_in_opposite_orders
	rejects 'the model deadlocks' whatif
}
