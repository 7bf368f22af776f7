# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What 'locks' says that a lock's holder did.

holder() {
	lockstat-trace locks --json |
		jq -r '.locks[0].holder[] | "\(.activity) \(.name) \(.total_ns / 1000)"'
}

# Each waiter sleeps through two holders, of which only the second wakes it.
test_are_followed_through_handoffs() {
	scene section
	holder | prints 'cpu post 159600'
	lockstat-trace locks | grep holder | tr -s ' ' | prints ' holder 100.0% on a CPU in post'
}

test_do_all_kinds_of_things() {
	scene busy_holder
	holder | prints 'sleep commit 6000' 'cpu post 5000' 'throttled null 4000' \
		'neighbour /other 3000' 'runqueue null 2000' 'lock inner 1000'
}

test_are_not_guessed_while_the_lock_may_be_free() {
	scene lock_may_be_free
	holder | prints 'cpu null 6000' 'handover null 3000'
	lockstat-trace locks | grep -c -- --cpu | prints 1
}

test_of_a_kernel_lock_in_another_process() {
	scene agent_holds_kernel_lock
	lockstat-trace locks | grep -A2 'freed by' | tr -s ' ' |
		prints ' freed by 47.4% agent/9' ' holder 90.0% agent: not recorded' ' 10.0% on a CPU'

	# With waits left out, a holder would seem to have run.
	scene agent_holds_kernel_lock 1000
	lockstat-trace locks --json | jq -c '.locks[0] | [.holder, .freed_by]' |
		prints '[null,[{"process":"agent","pids":[9],"total_ns":9000000}]]'
}
