# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# 'timeline': what its slices say, and which of them it keeps.

timeline() {
	lockstat-trace timeline "$@"
}

# events FILTER [OPTION]...
events() {
	timeline "${@:2}" 2>/dev/null | jq -rc ".traceEvents[] | $1"
}

# slices [OPTION]...: each slice's thread, name, start and length.
slices() {
	events 'select(.ph == "X") | "\(.tid) \(.name) \(.ts - 1e9)+\(.dur)"' "$@"
}

test_draws_throttling_and_names_sleeps() {
	scene timeline_three_waits
	slices | prints \
		'7 lock cache_lock 100+300' \
		'7 runnable 300+100' \
		'8 wake 300+0' \
		'7 throttled (sum) 300+70' \
		'7 preempt 500+50' \
		'7 throttled (sum) 500+20' \
		'7 sleep timer 600+300'
	# Any later, and the arrow would end at the throttled slice.
	events 'select(.ph == "f").ts - 1e9' | prints 300
}

test_waits_have_their_stacks_and_wakers() {
	local stacks='["pthread_mutex_lock","get"],["pthread_mutex_unlock","put"]'

	scene timeline_three_waits
	events 'select(.args.cgroup).args | [.throttled_ns, .lock, .site,
		.sleep_kind, .woken_by, .stack, .waker_stack]' | prints \
		'[70000,"cache_lock","get+0x4",null,"boss 8",'"$stacks]" \
		'[20000,null,null,null,null,null,null]' \
		'[0,null,null,"timer",null,null,null]'
}

test_unfinished_waits_claim_no_more_than_is_known() {
	scene timeline_unfinished
	events 'select(.ph == "X") | [.name] + (.args | [.asleep_ns, .runnable_ns,
		.preempt_ns, .throttled_ns, .holder_tid])' | prints \
		'["lock (unfinished)",300000,0,0,null,8]' \
		'["runnable (unfinished)",0,50000,null,null,null]'
}

test_range_clips_slices_and_not_figures() {
	scene timeline_three_waits
	slices --from 350us --to 0.000510s | prints \
		'7 lock cache_lock 350+50' \
		'7 runnable 350+50' \
		'7 throttled (sum) 350+20' \
		'7 preempt 500+10' \
		'7 throttled (sum) 500+10'
	events 'select(.ph != "M") | [.dur, .args.unclipped_ns, .args.asleep_ns]' \
		--from 0 --to 200us | prints '[100,300000,200000]'
	slices --from 550us --to 1h | prints '7 sleep timer 600+300'
	timeline --from 400us --to 500us 2>&1 >/dev/null |
		prints 'lockstat-trace: no wait was recorded in that range; widen it'
}

test_outer_slices_come_first() {
	scene timeline_nested
	slices --spans spans --from 50us |
		prints '7 read 50+50' '7 kernel_sleep 50+40' '7 sleep 50+30'
}

test_lengths_survive_truncation() {
	scene timeline_odd_lengths
	events 'select(.dur) | (.dur * 1000 | floor) - .args.asleep_ns' | uniq -c | xargs |
		prints '100 0'
}

test_request_has_its_time_workers_and_wakers() {
	scene timeline_four_requests
	slices --spans spans --request 1 | prints \
		'7 read (request 1) 120+80' \
		'8 park 100+6' \
		'8 runnable 105+1' \
		'7 park 100+20' \
		'7 runnable 110+10' \
		'8 wake 110+0' \
		'8 sleep 150+50'
	events 'select(.ph == "b").name' --spans spans --request 3 |
		prints 'request 3' 'queue for read' 'read'
}

test_requests_leave_out_the_time_between() {
	scene timeline_four_requests
	slices --spans spans --request 3 --request 1 --request 3 |
		grep -E 'read|wake|sleep' | prints \
		'7 read (request 1) 120+80' \
		'7 read 450+50' \
		'7 read (request 3) 500+50' \
		'8 wake 110+0' \
		'8 sleep 150+50' \
		'11 wake 530+0'
	# These two overlap, and nothing is drawn twice.
	slices --spans spans --request 3 --request 2 | grep read |
		prints '7 read (request 2) 300+200' '7 read (request 3) 500+50'
}

test_warns_of_its_size() {
	scene timeline_huge
	# The warning comes first, so the rest need not be waited for.
	{ timeline 2>&1 || true; } | head -n 1 | grep -c '150000 waits.*--from and --to' | prints 1
	timeline --to 1ms 2>&1 >/dev/null | prints
}

test_errors() {
	scene timeline_four_requests
	rejects "--from cannot be 'soon'" timeline --from soon
	rejects "--to cannot be '-1s'" timeline --to -1s
	rejects 'no time from 0 to 0' timeline --to 0
	rejects 'no time from 2ms to 1ms' timeline --from 2ms --to 1ms
	rejects 'lasts 0.0016s' timeline --from 1.6ms
	rejects --spans timeline --request 1
	rejects 'its own range' timeline --spans spans --request 1 --from 0
	rejects 'no request 5' timeline --spans spans --request 1 --request 5
}
