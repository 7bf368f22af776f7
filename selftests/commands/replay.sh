# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# 'whatif' with no span log, on commands that can be worked out by hand.

whatif() {
	lockstat-trace whatif "$@"
}

# ends [OPTION]...: the unchanged replay and each candidate's last point, in ms or a second.
ends() {
	whatif "$@" --json | jq -r '(.baseline_per_s // .baseline_ns / 1e6 | round),
		(.candidates[] | [.name, .verdict,
			(.curve[-1] | .estimate_per_s // .estimate_ns / 1e6 | round)] | join(" "))'
}

# refusal [OPTION]...
refusal() {
	exits 1 whatif "$@" --json | jq -r .refusal | cut -d. -f1
}

# prepare() has 60% of the CPU time. work() and start_thread() have all of it.
test_ranks_the_critical_section_above_the_busiest_function() {
	scene section
	ends | prints 161 'fn:post helps 81' 'lock:ledger helps 81' 'fn:prepare flat 160'
	ends --fn work --effort fn:work=10 --effort fn:post=1 | sed -n 2,3p |
		prints 'fn:post helps 81' 'fn:work helps 80'
	whatif | grep ^fn:post | head -1 | tr -s ' ' |
		prints 'fn:post -50% 80.6ms -49.8% helps, perhaps less'
}

# heavy() never waited there, and at half its length it would.
test_has_the_other_thread_wait_at_a_barrier() {
	scene heavy_and_light_at_a_barrier
	whatif --json | jq -c '.candidates[0] | [.name, (.curve[].estimate_ns / 1e6 | round)]' |
		prints '["fn:heavy",95,90,75,70]'

	scene heavy_and_light_at_a_barrier no-cpu
	whatif | tail -3 | grep -c -e --cpu -e 'no function' | prints 2
	rejects 'record with --cpu' whatif --fn heavy
}

test_joins_the_children_that_were_not_slept_for() {
	scene slow_and_quick_child
	ends | prints 50 'fn:slow helps 40' 'fn:quick flat 50'
}

test_does_not_wait_for_a_background_thread() {
	scene background_chores
	ends | prints 100 'fn:compute helps 50' 'fn:chores flat 100'
	whatif | grep -c 'told to stop' | prints 1
}

# Halving work() would gain most, as halving main() always does.
test_names_the_callee_and_not_its_caller() {
	scene work_calls_sort
	ends | prints 100 'fn:sort helps 60'
}

test_does_not_wait_for_a_thread_that_was_killed() {
	scene killed_timer_thread
	ends | prints 100 'fn:compute helps 50' 'sleep:tick flat 100'
}

test_cuts_time_outs_short() {
	scene polled_job
	ends | prints 100 'fn:job helps 50'
}

test_judges_by_the_waits_at_a_call_site() {
	scene server_under_quota
	ends --progress await_reply | prints 506 'fn:handle helps 1025' 'quota helps 1000'
	ends --progress await_reply --objective p50 | prints 2 'fn:handle helps 1' 'quota flat 2'
	ends --progress await_reply --objective p99 | prints 52 'quota helps 2' 'fn:handle flat 51'
	rejects 'no command ran from start to end' whatif
}

test_refuses_what_it_cannot_reproduce() {
	scene server_under_quota no-server
	refusal --progress await_reply | prints \
		'Too much of the run is due to sleeps that a thread outside the recording ended'

	scene preempted_by_the_unrecorded
	refusal | prints 'The unchanged replay does not reproduce the run'
}

test_says_when_the_work_is_spinning() {
	scene mostly_spinning
	whatif | grep -o '.* is spinning' | prints '60.0% of the CPU time is spinning'
	lockstat-trace why | grep -o '.* is spinning' | prints '60.0% of the path is spinning'
}

test_tries_functions_with_a_span_log_too() {
	scene render_in_two_functions
	ends --spans spans | prints 32 'cpu:render helps 16' 'fn:layout helps 20' \
		'fn:escape helps 28' 'workers:render flat 32'
}

test_errors() {
	scene heavy_and_light_at_a_barrier
	rejects '--objective p99 needs something to time' whatif --objective p99
	rejects 'name one with --progress' whatif --objective rate
	rejects "whole command's" whatif --progress work --objective run-time
	rejects 'needs a span log' whatif --progress work --objective queue-p99
	rejects 'give only one' whatif --spans spans --progress work
	rejects "has no sleep at 'nowhere'" whatif --progress nowhere
	rejects "is in the function 'nothing'" whatif --fn nothing
	rejects 'choose from fn:heavy, fn:light' whatif --effort fn:nothing=1
}

# Recorded with --cpu in a guest, from "shapes section 1 25 none". It must always open.
test_of_the_saved_sample() {
	whatif -i "$SAMPLES/cpu-2.rec" --json | jq -c '[.recording.waits, .recording.cpu_samples,
		(.fit.checks[0].measured_ns / 1e5 | round), [.candidates[].name]]' |
		prints '[32,true,498,["fn:prepare","fn:post","lock:ledger"]]'
}
