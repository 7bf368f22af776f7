#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A few stacks, weighted, give the figures that all of them would.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

RUN_SECONDS=3
STACK_RATE=500
LOCKS=(table counter log)
RANKS='.locks[:3][] | "\(.name) \(.wait.total_ns)"'

# check_ranks WHAT: the input has a line of "NAME NANOSECONDS" for each lock, the worst first.
check_ranks() {
	local i report

	mapfile -t report
	for i in "${!LOCKS[@]}"; do
		[[ ${report[i]:-} == "${LOCKS[i]}"* ]] || fail "$1 has ${report[*]}"
		near "$1, ${LOCKS[i]}" "${report[i]#* }" "${lost[i]}" 10
	done
}

# As real-time tasks, its threads lose no time to the recorders on their CPU.
test_three_locks_beside_idle_threads() {
	local lost=() waits=() ns count

	need_cheap_stacks
	start_serve --dir profile --stack-rate "$STACK_RATE"
	record -- chrt -f 1 "$HERE/three_locks" "$RUN_SECONDS"
	stop_serve
	while read -r ns count; do
		lost+=("$ns") waits+=("$count")
	done <<<"$truth"
	at_least 'short waits' "${waits[1]}" $((10 * STACK_RATE * RUN_SECONDS))
	in_range 'their mean' $((lost[1] / waits[1])) $((15 * USEC)) $((25 * USEC))

	query locks "$RANKS" | check_ranks 'every wait'
	lockstat-trace flame 2>/dev/null |
		sed -n 's/.*;wait_for_\([a-z]*\);pthread_mutex_lock;.*]/\1/p' |
		awk '{ us[$1] += $2 } END { for (f in us) print f, us[f] "000" }' | sort -rnk2 |
		check_ranks flame
	query locks --dir profile --since 1h "$RANKS" | check_ranks 'the profile'
	lockstat-trace locks --dir profile --since 1h 2>/dev/null |
		grep -c '^counter_lock  *\*[0-9]' | prints 1
}

stacks_taken() {
	query slowest --top 0 '[.waits[] | select(.lock == "hot_lock").stack_state] | unique[]'
}

test_stacks_follow_the_load() {
	record -- "$HERE/contend" mutex 500
	stacks_taken | prints present

	# A threshold rises only once a debt of some hundred stacks is run up.
	load=(sh -c "for i in 1 2 3; do ${HERE@Q}/contend mutex 500; done")
	record --stack-rate 5000 -- "${load[@]}"
	stacks_taken | prints present
	record --stack-rate 5 -- "${load[@]}"
	stacks_taken | prints not_chosen present
}

# has_threads PID COUNT
has_threads() {
	local threads=("/proc/$1/task"/*)

	((${#threads[@]} == $2))
}

test_all_stacks_under_any_load() {
	need_cheap_stacks
	# Its last thread is the 207th. It is real-time because a lock that loses
	# time to the recorder rests for nine times as long.
	chrt -f 1 "$HERE/three_locks" 600 &
	eventually has_threads $! 207
	record --all-stacks --duration 300ms --pid $!
	kill $!
	query locks '.locks[] | select(.name == "counter_lock") |
		[.wait.count > 200, any(.waiting_sites[], .releasing_sites[]; .estimated)]' |
		prints '[true,false]'
}

run_cases "$@"
