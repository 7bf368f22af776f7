# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The critical paths, knots and deadlocks of 'why'.

why() {
	lockstat-trace why "$@"
}

# path_tree [OPTION]...
path_tree() {
	why "$@" | sed -n '/^ SHARE/,/^$/p' | sed '1d; $d' | cut -c17-
}

knots() {
	why --json | jq -c '[.knots[] | [.threads[].tid] | sort]'
}

circles() {
	why --json | jq -c '[.possible_deadlocks[] | [.[].tid]]'
}

test_keeps_to_the_lock_that_is_always_held() {
	scene section
	path_tree | prints \
		'worker/1' \
		'  waits in main for worker (2 threads)' \
		'    waits for the lock ledger behind worker (4 threads)' \
		'      on a CPU in post'
	why --folded | sed 's/.*worker;/ /' | sort | prints \
		' start_thread;work;post;[on a CPU] 159600' \
		' start_thread;work;post;[on a CPU] 400' \
		' start_thread;work;prepare;[on a CPU] 600'
	knots | prints '[[2,3,4,5]]'
}

test_names_the_slow_thread_at_a_barrier() {
	scene heavy_and_light_at_a_barrier
	path_tree --site pthread_barrier_wait | prints \
		'worker/3' \
		'  waits in work for worker/2' \
		'    on a CPU in heavy'
	why --site work --json | jq -c '.path | [.waits, .total_ns]' | prints '[100,30000000]'
	why --wait 3@2.8ms --json | jq -r .path.subject |
		prints 'the wait of worker/3 that ended at 0.003000s'
	knots | prints '[[2]]'
	why --json | jq '.knots[0].waited_ns' | prints 130000000
}

# Had the holder been late, thread 1 would simply have gone first.
test_returns_from_a_lock_that_was_met_by_chance() {
	scene lock_met_by_chance
	why --folded | sed 's/.*work;//' | prints 'compute;[on a CPU] 9000' 'chores;[on a CPU] 1000'
}

test_crosses_processes_and_stops_at_the_disk() {
	scene pipe_from_cat
	path_tree | prints \
		'worker/1' \
		'  waits in load (pipe) for cat/70' \
		'    asleep (I/O)' \
		'    on a CPU'
}

test_follows_a_request() {
	scene request_calls_a_thread
	path_tree --spans spans --request 2 | prints \
		'stage serve on worker/1' \
		'  waits in call for worker/2' \
		'    on a CPU in look_up' \
		'queued for stage serve behind worker/1' \
		'  on a CPU'
}

test_suspects_a_deadlock_only_with_cause() {
	scene pair_asleep 3e6 pipe_write
	circles | prints '[[1,2]]'
	why | grep -c '^POSSIBLE DEADLOCK' | prints 1
	scene pair_asleep 5e5 pipe_write
	circles | prints '[]'
	scene pair_asleep 3e6 ep_poll
	circles | prints '[]'
}

test_sees_two_full_pipes() {
	scene two_full_pipes
	circles | prints '[[2,1]]'
}

test_reports_a_cycle_of_locks() {
	scene cycle_of_two_locks
	why | grep DEADLOCK |
		prints 'DEADLOCK: each of 2 threads waits for a lock that the next one holds.'
}

test_lends_a_call_site_to_sleeps_with_no_stack() {
	scene naps_with_few_stacks
	why --site nap --json | jq -c '.path | [.waits, .total_ns]' | prints '[10,1000000]'
}

test_errors() {
	scene heavy_and_light_at_a_barrier
	rejects "no sleep at 'wrok'; the busiest call sites are work, main" why --site wrok
	rejects 'thread 77 has no wait in' why --wait 77
	rejects 'has no wait at that time' why --wait 3@100us
	rejects "--wait cannot be '3@'" why --wait 3@
	rejects 'give only one' why --wait 3 --site work
	rejects 'no span log was given' why --request 1
	rejects 'add --request ID' why --spans spans
	rejects contradict why --folded --json

	scene heavy_and_light_at_a_barrier one-in-two
	rejects 'record without --sample' why
	scene pair_asleep 5e5
	rejects 'no command ran to its end' why --folded
}

test_span_pid_needs_a_request_under_either_name() {
	scene request_calls_a_thread
	rejects '--spans and --span-pid are for finding a request' why --span-pid 50
	rejects '--spans and --span-pid are for finding a request' why --pid 50
}
