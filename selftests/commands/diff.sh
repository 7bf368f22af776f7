# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# lockstat diff: its gates, and what it refuses to judge.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

RISE='lock_wait.total > +20%'

# app FILE [COMMAND...]: a window in which /app ran. COMMAND prints more of its lines.
app() {
	{
		row /app 2 1
		ran
		"${@:2}"
	} | window "$1"
}

# locked FILE COUNT MILLISECONDS
locked() {
	app "$1" waits_4ms lock_wait "$2" "$3"
}

# unlocked FILE: /app used a little CPU time, and never waited.
unlocked() {
	{
		row /app 2 1
		cgroupfs usage_usec=5
	} | window "$1"
}

baseline() {
	locked a 1000 4000
}

# gate CONDITION ARGUMENT...: prints the exit status and the outcome.
gate() {
	local status=0

	lockstat diff "${@:2}" --json --fail-if "$1" >out || status=$?
	printf '%s ' "$status"
	jq -r '.gates[].outcome' out
}

test_a_relative_gate_needs_size_and_support() {
	baseline
	locked b 1500 6000
	gate "$RISE" a b | prints '1 failed'
	locked b 1180 4720
	gate "$RISE" a b | prints '0 passed'

	locked a 2 8
	locked b 4 16
	gate "$RISE" a b | prints '0 undecided'
}

test_buckets_side_by_side_are_not_told_apart() {
	baseline
	app b waits_in 207 lock_wait 1000 4100
	gate 'lock_wait.p99 > +1%' a b | prints '0 undecided'
	app b waits_in 208 lock_wait 1000 4100
	gate 'lock_wait.p99 > +1%' a b | prints '1 failed'

	# Bucket 206 is from 3.93 to 4.06 ms.
	gate 'lock_wait.p99 > 3.9ms' a a | prints '1 failed'
	gate 'lock_wait.p99 > 3.95ms' a a | prints '0 undecided'
	gate 'lock_wait.p99 > 4.1ms' a a | prints '0 passed'
}

test_the_baselines_spread_is_the_noise_floor() {
	locked lo 700 2800
	locked hi 1300 5200
	locked b 1500 6000
	gate "$RISE" lo hi b | prints '0 undecided'
	locked b 1700 6800
	gate "$RISE" lo hi b | prints '1 failed'
}

test_operations_take_the_place_of_seconds() {
	baseline
	locked b 2000 8000
	lockstat diff a b --ops 500,1000 --json --fail-if "$RISE" |
		jq -c '[.per, (.cgroups[].metrics.lock_wait.total_ns | .before, .after)]' |
		prints '["operation",8000000,8000000]'
	rejects 'give 2 whole numbers' lockstat diff a a --ops 1,000,2,000
	rejects 'above zero' lockstat diff a a --ops 5,0
}

test_a_better_median_with_a_worse_tail_is_called_out() {
	baseline
	app b echo hist metric=lock_wait count=1000 sum_ns=4150000000 buckets=174:950,270:50
	lockstat diff a b | grep -c -e 'tail is worse' -e '100.0%   0.0% |-' -e '0.0%   5.0% |+' |
		prints 3
}

test_no_waits_is_a_true_zero() {
	baseline
	unlocked b
	gate 'lock_wait.p99 > +20%' a b --cgroup /app | prints '0 passed'
	gate 'lock_wait.p99 > +20%' b a --cgroup /app | prints '1 failed'
}

# lock_wait FILTER FILE...
lock_wait() {
	lockstat diff "${@:2}" --cgroup /app --json | jq -c ".cgroups[].metrics.lock_wait | $1"
}

# 3,997,696 ns is the middle of bucket 206.
test_a_percentile_of_no_waits_is_null() {
	local figures='[.before, .after, .relative]'

	baseline
	unlocked b
	lock_wait ".p99_ns | $figures" a b | prints '[3997696,null,null]'
	lock_wait ".p99_ns | $figures" b a | prints '[null,3997696,null]'
	lock_wait ".rate | $figures" a b | prints '[100,0,-1]'
}

test_a_percentile_of_no_waits_is_put_in_words() {
	baseline
	unlocked b
	exits 1 lockstat diff b a --cgroup /app --fail-if 'lock_wait.p99 > +20%' |
		grep -o 'from no.*' | prints 'from no waits to 4.00ms (new).'
	exits 1 lockstat diff a b --cgroup /app --fail-if 'lock_wait.p99 < -20%' |
		grep -o 'from 4.*' | prints 'from 4.00ms to no waits (none).'
}

test_a_baseline_without_waits_widens_no_percentiles_spread() {
	baseline
	unlocked quiet
	app b waits_in 214 lock_wait 1000 5000
	lock_wait '[.p99_ns.spread, .rate.spread]' a quiet b | prints '[0,100]'
	gate 'lock_wait.p99 > +10%' a quiet b --cgroup /app | prints '1 failed'
}

test_what_cannot_be_seen_never_passes() {
	baseline
	{
		row /new 2 1
		ran
	} | window b
	rejects '/app is missing from b' lockstat diff a b --fail-if "$RISE"
	window b </dev/null
	rejects 'b: unknown cgroup' lockstat diff a b --cgroup /app

	row /app 2 1 | window b
	rejects '/app did not run in b' lockstat diff a b --cgroup /app --fail-if "$RISE"
	rejects 'no cgroup ran' lockstat diff b b --fail-if "$RISE"

	grep -v name=lock_wait a >b
	rejects 'lock_wait was not measured' lockstat diff a b --fail-if "$RISE"
	head -c -9 a >b
	rejects 'b is cut short' lockstat diff a b --fail-if "$RISE"

	app b waiting lock 2 9
	gate "$RISE" a b | prints '1 failed'
}

test_a_canary_is_paired_with_its_baseline() {
	baseline
	{
		row /app 2 1
		ran
		waits_4ms lock_wait 1000 4000
		row /canary 3 1
		ran
		waits_4ms lock_wait 3000 12000
	} | window w
	gate 'lock_wait.total > +190%' w --cgroup /canary --baseline-cgroup /app |
		prints '1 failed'
	gate 'lock_wait.total > +210%' a w --cgroup /canary --baseline-cgroup /app |
		prints '0 passed'
	rejects 'needs two files' lockstat diff w
	rejects 'add --cgroup' lockstat diff w --baseline-cgroup /app
}

# woken INSTANCE SECONDS COUNT: totals, that long after the load.
woken() {
	{
		row / 1 0
		wakeups "$3" "$3"
	} | totals "$1" "${2}000000000"
}

rates() {
	lockstat diff "$@" --json |
		jq -c '[.after.subtracted, (.cgroups[].metrics.wakeup.rate | .before, .after)]'
}

test_totals_are_subtracted_only_within_one_load() {
	woken x 1 100 >a
	woken x 2 500 >b
	woken y 2 500 >reloaded
	rates a b | prints '[true,100,400]'
	rates a reloaded | prints '[false,100,250]'
	rejects 'wrong order' lockstat diff b a
}
