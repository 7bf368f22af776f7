#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A lock that only stacks reveal reaches diagnose, and through serve the module.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

DIAGNOSE=(lockstat diagnose --interval 2s --json)

# start_pool MEANING
start_pool() {
	# sem_wait() has no name in a stripped libc, and the sleeps have no futex.
	printf 'other sleep_ns\n%s take_turns as gate' "$1" >rules
	start_chore app 0 pool
	sleep 0.2
}

verdict_and() {
	jq -c "[.verdict, $1]"
}

test_by_stacks() {
	start_pool lock
	"${DIAGNOSE[@]}" --runtimes rules |
		verdict_and '.root, (.stacks.sleeps[] | select(.cause == "lock") |
			.name, (.mean_threads | round)), .mean_threads.lock_wait' |
		prints "[\"lock-bound\",\"$CGROUP/app\",\"gate\",3,0]"
}

test_stacks_that_explain_nothing() {
	start_pool other
	"${DIAGNOSE[@]}" --cgroup "$CGROUP/app" --runtimes rules |
		verdict_and '.stacks.taken, .locks.busy_parks' | prints '["nothing-found",true,true]'
}

test_a_service_that_restarts() {
	cgroup_create app
	{
		sleep 1
		cgroup_remove app
		cgroup_create app
	} &
	"${DIAGNOSE[@]}" --cgroup "$CGROUP/app" | verdict_and .stacks.why_not |
		prints '["nothing-found","its cgroup was created again during the window"]'
}

test_without_the_right_to_take_stacks() {
	start_pool lock
	setpriv --bounding-set -sys_admin "${DIAGNOSE[@]}" --cgroup "$CGROUP/app" --runtimes rules |
		verdict_and '.locks.busy_parks, (.stacks.why_not | test("CAP_SYS_ADMIN"))' |
		prints '["nothing-found",true,true]'
}

test_by_the_hints_of_serve() {
	start_pool lock
	start_serve --dir profile --runtimes rules
	sleep 2
	"${DIAGNOSE[@]}" --cgroup "$CGROUP/app" --no-stacks |
		verdict_and '(.mean_threads.lock_wait | round), .stacks.taken' |
		prints '["lock-bound",3,false]'
	stop_serve
	# The profile does not depend on the hints that it gave.
	query locks --dir profile --since 1h '[.locks[] | select(.wait.total_ns > 1e9)]' | prints '[]'
}

run_cases "$@"
