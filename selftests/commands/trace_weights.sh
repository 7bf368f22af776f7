# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The reports on recordings in which only some waits were chosen for a stack.

# locks FILTER [OPTION]...: the filter may use 'row' and 'sites', whose times are in microseconds.
locks() {
	lockstat-trace locks "${@:2}" --json | jq -c "
		def row: [.name, .wait.total_ns / 1e3, .wait.count, .wait.estimated];
		def sites: map([.function, .total_ns / 1e3, .count, .estimated]);
		$1"
}

test_divide_an_exact_total_among_sites() {
	scene weights_two_sites
	# The 800 us that have no stack go three to one.
	locks '.locks[] | row, (.waiting_sites | sites)' |
		prints '["hot",2000,11,false]' '[["get",1300,4,true],["put",700,7,true]]'
	lockstat-trace locks |
		awk '/^hot/ { print $2, $3 } /get/ { print $2 } /^[*]/ { print $4 }' |
		prints '2.00ms 11' '*65.0%' estimate,
	lockstat-trace locks | tr '\n' ' ' |
		grep -c 'about 200 a second.*--stack-rate.*--all-stacks' | prints 1
}

test_are_silent_if_every_wait_got_its_stack() {
	scene weights_all_chosen
	locks '.recording.stacks_sampled, (.locks[] | row)' |
		prints false "[\"Python's GIL\",300,1,false]" '["hot",100,1,false]'
	lockstat-trace locks | exits 1 grep -c '[*]\|stack' | prints 0
}

test_of_wakers_are_their_own() {
	scene weights_of_wakers
	locks '.locks[] | .waiting_sites, .releasing_sites | sites' |
		prints '[["get",500,5,false]]' '[["put",400,4,true],["get",100,1,true]]'
}

test_name_a_heap_lock() {
	scene weights_two_heap_locks
	locks '.locks[] | row' | prints '["put+0x4",1100,9,false]' '["0x200",60,2,false]'
}

# A row for each would put the table's locks below the lone one.
test_pool_many_heap_locks_with_no_stack() {
	scene weights_many_heap_locks
	locks '(.locks[] | row + [.instances]), (.locks[0].waiting_sites | sites)' | prints \
		'["[no stack chosen]",1800,90,false,90]' \
		'["put+0x4",500,1,false,1]' \
		'["get+0x4",200,10,false,10]' \
		'[["get",1800,90,true]]'
}

test_a_stack_reveals_its_word() {
	scene weights_revealed_word
	locks '(.locks[] | row), [.park_total_ns, .park_count, .park_estimated]' |
		prints '["scan+0x4",1400,5,false]' '[21000,3,false]'
	lockstat-trace slowest --json | jq -r '.waits[] | .type + " " + .stack_state' |
		prints 'lock present' 'lock not_chosen' 'lock not_chosen' 'lock present' 'lock lost'
	lockstat-trace slowest | awk '$1 == "stack" { print $2 }' | prints not not lost,
}

test_a_reused_word_reveals_nothing() {
	scene weights_reused_word
	locks '(.locks[] | row), [.park_total_ns, .park_count, .park_estimated]' |
		prints '["scan+0x4",200,2,true]' '[1000000,2,true]'
}

test_tell_of_words_that_no_stack_revealed() {
	scene weights_hidden_words
	locks '(.locks[] | row), .hidden_lock_ns' | prints '["scan+0x4",200,10,false]' 600000
}

test_estimate_locks_that_only_a_stack_shows() {
	scene weights_gil_and_idle
	# The error is 100 us times the root of 2 x 4 x 3.
	locks '(.locks[] | row, .wait.error_ns),
		(.parks[].wait | [.total_ns, .count, .estimated])' --parks |
		prints "[\"Python's GIL\",830,11,true]" 489898 '[2000000,2,true]'
	lockstat-trace locks | tr -s ' ' | grep -o '^idle.* [*]2 \|LOST is rough.*' |
		prints 'LOST is rough: its standard error is up to 59.0%' 'idle+0x4 *2.00ms *2 '
}

test_do_not_rule_out_locks() {
	scene weights_parks_with_no_stack
	lockstat-trace locks --parks | grep '^No' | prints \
		'No wait is known to be for a lock, but 3 of the parks got no stack, and may be.'

	scene weights_none_chosen
	{
		lockstat-trace locks
		lockstat-trace slowest
		lockstat-trace locks --diff lockstat.rec lockstat.rec
	} | grep -o '^None of the waits\|^Short waits may be missing' |
		prints 'None of the waits' 'None of the waits' 'Short waits may be missing' \
			'None of the waits'
}

test_in_a_profile_of_chosen_waits() {
	scene weights_chosen_only
	locks '.locks[] | row[:2] + [.wait.estimated]' |
		prints '["hot",40480,true]' '["get+0x4",250,true]' '["dput+0x4",20,true]'
	locks '.locks[0] | .wait.count, .convoy_preempted_ns' | prints 1028 10240000
	locks '.locks[0].wait | .p99_ns < 25000, .max_ns > 4e6, .few_samples[0]' |
		prints true true '"p99_ns"'
	locks '.locks[0].waiting_sites | sites' |
		prints '[["put",20480,1024,true],["get",20000,4,true]]'
	rejects 'only the waits that were chosen' lockstat-trace requests --spans spans
	rejects 'only the waits that were chosen' lockstat-trace whatif --spans spans
}

test_leave_out_the_delay_of_a_wakers_stack() {
	scene weights_delayed_wakeup
	locks '.locks[] | row' | prints '["hot",2300,100,true]'
	lockstat-trace flame 2>/dev/null | sed 's/.*;//' | prints '[lock hot] 2000' '[wakeup] 300'
}

test_saturate() {
	scene weights_huge
	lockstat-trace locks --json | grep -o '"total_ns":[0-9]*' | head -n1 |
		prints '"total_ns":18446744073709551615'
}

test_in_a_diff() {
	scene weights_one_site_for_a_second
	lockstat-trace locks --diff lockstat.rec lockstat.rec | grep -A1 ^get | tr -s ' ' | prints \
		'get *400us/s *400us/s *+0ns/s *~100us *~100us' \
		' this change may be sampling noise'
}

# Three locks lose 70, 25 and 5%, the first in short waits, beside an idle pool.
test_recover_a_random_load() {
	local chosen_only

	for chosen_only in 0 1; do
		scene weights_random_load "$chosen_only"
		locks '[[.locks[].wait.total_ns], [70, 25, 5]] | transpose |
			map(.[0] / 1e7 / .[1] - 1 | fabs < 0.1)' | prints '[true,true,true]'
	done
}

test_slowest_says_what_a_sleep_was() {
	scene weights_two_sleeps
	lockstat-trace slowest --all --json | jq -c '[.waits[].sleep_kind]' | prints '["pipe",null]'
	lockstat-trace slowest --all | awk '$1 == "sleep" { print $2 }' | prints pipe
}

lock_sleep_and_doubt() {
	lockstat-trace requests --spans spans --json |
		jq -c '[.all.parts.lock_ns, .all.parts.sleep_ns, .doubtful_sleep_ns]'
}

count_warnings() {
	grep -A1 '^Warning: 40.0us' | grep -c all-stacks
}

test_requests_know_lock_words_and_doubt_other_parks() {
	scene weights_request idle
	lock_sleep_and_doubt | prints '[1100000,340000,0]'

	scene weights_request gil
	lock_sleep_and_doubt 2>said | prints '[1400000,40000,40000]'
	grep -c all-stacks said | prints 1
	lockstat-trace requests --spans spans | count_warnings | prints 1
	lockstat-trace requests --spans spans --request 1 | count_warnings | prints 1
	exits 1 lockstat-trace whatif --spans spans | count_warnings | prints 1
}
