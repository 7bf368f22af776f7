# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The reports on waits that were under way when the recording ended.

# paragraph ADDRESS: the input from there to a blank line, which is marked to be seen.
paragraph() {
	sed -n "$1,/^\$/p" | tr -s ' ' | sed 's/^$/(blank)/'
}

cycles() {
	lockstat-trace locks --json | jq -c '[.deadlocks[] | [.threads[].thread.tid]]'
}

test_count_in_lost_alone() {
	scene waiter_after_a_finished_wait
	lockstat-trace locks | awk '/^hot/ { print $2, $3, $4, $5, $6 }' | head -n1 |
		prints '1.00s 2 ~999us ~100us 50.0%'
	lockstat-trace locks --json |
		jq -c '[.locks[0] | .wait.unfinished_ns, .handoff.count],
			[.waiting[] | .thread.tid, .lock, .age_ns, .site]' |
		prints '[999000000,1]' '[3,"hot",5000000000,"get+0x4"]'
}

# As the first thread to wait for one of a JVM's monitors does.
test_age_through_their_timeouts() {
	scene waiter_waits_again timeout
	lockstat-trace locks --json | jq '.waiting[0].age_ns / 1e6' | prints 800
	scene waiter_waits_again handoff
	lockstat-trace locks --json | jq '.waiting[0].age_ns / 1e6' | prints 100
}

test_are_not_scaled_up_in_a_diff() {
	scene waiter_among_sampled_waits
	lockstat-trace locks --diff lockstat.rec lockstat.rec | awk '/^get/ { print $2 }' |
		prints 210ms/s
}

test_are_listed_oldest_first_unless_young() {
	scene waiters_of_four_ages
	lockstat-trace locks --top 2 | paragraph /^STILL/ | prints \
		'STILL WAITING FOR AGE THREAD PROCESS' \
		'hot over 3.00s worker/4 app/50' \
		' in put+0x4' \
		'hot 700ms worker/5 app/50' \
		' in get+0x4' \
		'1 more not shown; --top 0 shows all.' \
		'1 more had waited for under 10.0ms.' \
		'(blank)'
	# No wait has ended, so there is no percentile and no convoy.
	lockstat-trace locks | awk '/global/ { print $4, $5, $6 }' | prints '- - -'

	scene waiter_just_begun
	lockstat-trace locks | exits 1 grep -c 'STILL\|more' | prints 0
}

test_in_a_cycle_are_a_deadlock() {
	scene waiters_in_cycles
	cycles | prints '[[2,1],[5]]'
	lockstat-trace locks --top 1 | paragraph 3 | prints \
		'DEADLOCK: each of 2 threads waits for a lock that the next one holds.' \
		'WAITS FOR AGE THREAD PROCESS' \
		'heap lock 0x100 400ms worker/2 app/50' \
		' in put+0x4' \
		' held by worker/1' \
		'heap lock 0x200 100ms worker/1 app/50' \
		' in get+0x4' \
		' held by worker/2' \
		'1 more not shown; --top 0 shows all.' \
		'(blank)'
}

test_are_no_deadlock_without_a_lasting_cycle() {
	scene waiters_in_no_lasting_cycle
	cycles | prints '[]'
	lockstat-trace locks | exits 1 grep -ci deadlock | prints 0
}

test_in_slowest_have_unknown_parts() {
	scene waiters_asleep_and_woken
	lockstat-trace slowest | grep ^worker | tr -s ' ' | prints \
		'worker/3 lock 5.00s 5.00s - ? 0 not yet' \
		'worker/4 lock 300ms 200ms ? ? 0 not yet'
	lockstat-trace slowest --json |
		jq -c '.waits[] | [.unfinished, .wakeup_ns, .throttled_ns,
			.convoy_throttled_ns, .convoy_preempted_ns, .culprit_ns]' |
		prints '[true,0,null,null,null,null]' '[true,null,null,null,null,null]'
}

test_add_no_cpu_to_the_model() {
	scene waiter_on_another_cpu
	lockstat-trace requests --spans spans --json | jq .all.parts.cpu_ns | prints 200000
	lockstat-trace whatif --spans spans --json | jq .model.cpus | prints 1
}
