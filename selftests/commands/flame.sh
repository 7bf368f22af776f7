# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# 'flame' in both formats. Go's own pprof reads the profiles.

# profile [OPTION]...: writes the file p.
profile() {
	lockstat-trace flame --format pprof "$@" >p 2>/dev/null
}

go_pprof() {
	HOME=$PWD $PPROF "$@" p
}

flat() {
	awk '$2 ~ /%$/ && $1 + 0 { print $1, $6 $7 }'
}

count_estimates() {
	awk '/The figures are estimates/ { count++ } END { print count + 0 }'
}

# says_it_estimates TIMES: in each format.
says_it_estimates() {
	lockstat-trace flame 2>&1 >/dev/null | count_estimates | prints "$1"
	profile
	go_pprof -comments | count_estimates | prints "$1"
}

test_weighs_chosen_waits() {
	scene flame_sampled
	lockstat-trace flame 2>/dev/null | prints \
		'app;[no stack];[preempt] 50' \
		'app;main;get;pthread_mutex_lock;futex_wait;[lock cache_lock] 4000' \
		'app;main;get;pthread_mutex_lock;futex_wait;[throttle] 120' \
		'app;main;get;pthread_mutex_lock;futex_wait;[wakeup] 800' \
		'app;nap;nanosleep;[timer];[sleep] 3000' \
		'app;nap;nanosleep;[wakeup] 7'
}

test_says_when_it_estimates() {
	scene flame_sampled
	says_it_estimates 1
	scene flame_one_sleep
	says_it_estimates 0
	scene flame_one_sleep chosen-only
	says_it_estimates 1
}

test_unfinished_waits_are_just_runnable() {
	scene flame_unfinished
	lockstat-trace flame 2>/dev/null |
		prints 'app;nap;nanosleep;[runnable] 35' 'app;nap;nanosleep;[sleep] 100'
}

test_pprof_ranks_the_waiting_function_first() {
	scene flame_sampled
	profile
	go_pprof -top -unit us | flat | prints '4920us get' '3007us nap' '50us [nostack]'
	# Nothing else: pprof has no complaint, and looks for no symbols.
	go_pprof -top | sed '/^Showing/,$d; /^h, cgroup/,/^The figures are estimates/d; s/, Total.*//' |
		prints 'File: app' 'Type: delay' 'Time: 2027-01-15 08:00:00 UTC' 'Duration: 9.03ms'
	go_pprof -raw | grep -E 'Period|/count|\[FN\]' | sed 's/ *$//' | prints \
		'PeriodType: contentions count' \
		'Period: 1' \
		'contentions/count delay/nanoseconds' \
		'1: 0x0/0x11/0x0 /bin/app  [FN]' \
		'2: 0x0/0x1/0x0 [unknown]  [FN]'
}

test_pprof_counts_a_split_wait_once() {
	scene flame_sampled
	profile
	go_pprof -top -contentions | flat | prints '4 get' '2 [nostack]' '1 nap'
	# The sleep is counted even if its first part is left out.
	profile --no-idle
	go_pprof -top -contentions | flat | prints '4 get' '2 [nostack]' '1 nap'
}

test_pprof_has_labels() {
	scene flame_sampled
	profile
	go_pprof -tags -unit us |
		awk '/Total/ { printf "\n%s", $1 } /%/ { printf " %s=%d", $NF, $1 }' | prints '' \
		'call: pthread_mutex_lock=4920 nanosleep=3007' \
		'cgroup: /app=4970 /other=3007' \
		'lock: cache_lock=4000' \
		'process: app=7977' \
		'sleep: timer=3000' \
		'wait: lock=4000 sleep=3000 wakeup=807 throttle=120 preempt=50'
}

test_pprof_names_are_text() {
	scene flame_odd_name
	profile
	go_pprof -top -unit us | flat | prints $'5us caf\xc3\xa9%FF'
}

test_pprof_of_nothing_is_a_profile() {
	scene flame_empty
	profile
	go_pprof -raw | grep /count | prints 'contentions/count delay/nanoseconds'
}

last_words_on_a_full_disk() {
	{ lockstat-trace flame --format pprof >/dev/full; } 2>&1 | tail -n 1
}

# Opening /dev/ptmx makes a new terminal.
profile_to_a_terminal() {
	lockstat-trace flame --format pprof >/dev/ptmx
}

test_errors() {
	scene flame_empty
	rejects 'folded or pprof' lockstat-trace flame --format svg
	rejects 'No space left' last_words_on_a_full_disk
	rejects 'is a terminal' profile_to_a_terminal
}
