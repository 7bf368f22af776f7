# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What 'locks' makes of the rules about stacks, to which users can add their own.

# rows [OPTION]...: the names and milliseconds in each of the four tables.
rows() {
	lockstat-trace locks "$@" --json | jq -c '[.locks, .resources, .pauses, .other_sleeps |
		map([.name, .wait.total_ns / 1e6])]'
}

test_what_no_rule_explains_is_ranked() {
	scene runtimes_four_sleeps
	rows | prints '[[],[],[["JVM safepoint",1]],[["gate_wait+0x4",2.5],["pop+0x4",1.5]]]'
	lockstat-trace locks | grep '^No [wt]\|^Idle' |
		prints 'No wait is known to be for a lock.' 'Idle, by their stacks: 3.50ms.'
}

test_no_lock_is_said_only_when_known() {
	scene runtimes_only_idle 0
	lockstat-trace locks | grep '^No ' | prints 'No thread slept on a lock.'
	scene runtimes_only_idle 1
	lockstat-trace locks | grep '^No ' | prints 'No wait is known to be for a lock.'
}

test_rules_of_the_users_come_first() {
	scene runtimes_four_sleeps
	printf '%b' '# ours\r\n' 'inside gate_*\n' 'Lock app!gate_wait\r\n' \
		'resource pthread_cond_wait ... borrow  as the  pool # why\n' \
		'mutex VMThread::*' >rules
	rows --runtimes rules | prints '[[["serve+0x4",3],["new+0x4",1]],[["the pool",2]],[],[]]'

	printf 'lock pthread_cond_wait borrow\nlock libc*!gate_wait' >rules
	rows --runtimes rules | jq '.[0] | length' | prints 0
}

# rejects_rules CAUSE TEXT: TEXT may have printf's escapes.
rejects_rules() {
	printf '%b' "$2" >rules
	rejects "$1" lockstat-trace locks --runtimes rules
}

test_bad_rules_are_refused() {
	scene runtimes_four_sleeps
	rejects_rules "rules, line 2: 'lok' is no meaning" '\nlok f'
	rejects_rules "'lock' needs the name of a function" lock
	rejects_rules "'inside' needs the name of a function" inside
	rejects_rules 'must stand between two functions' 'lock f ...'
	rejects_rules "'as' needs a name" 'lock f as'
	rejects_rules 'named by its address' 'mutex f as m'
	rejects_rules 'leave out quotes' 'lock "f g"'
	rejects_rules 'word processor' 'lock\0302\0240f'
	rejects_rules 'NUL bytes' 'l\0o\0'
	rejects 'cannot read the rules' lockstat-trace locks --runtimes none
}
