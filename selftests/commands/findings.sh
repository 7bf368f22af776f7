# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A verdict is checked against all the evidence, and says how sure it is.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

ask() {
	lockstat diagnose --input w --cgroup /app --json | jq -c "$1"
}

words() {
	lockstat diagnose --input w --cgroup /app | grep -o "$1"
}

# app MICROSECONDS: the row of /app, which used that much CPU time.
app() {
	row /app 2 1
	cgroupfs usage_usec="$1"
}

# limited PATH ROW PARENT MICROSECONDS: it used up its tenth of a CPU, and cpu.stat
# counts that much throttling.
limited() {
	row "$1" "$2" "$3"
	cgroupfs quota_usec=10000 period_usec=100000 nr_periods=100 nr_throttled=100 \
		usage_usec=1000000 throttled_usec="$4"
}

# queued_behind CULPRIT MILLISECONDS
queued_behind() {
	waits_1ms preempt "$2"
	blame "$1" "$2"
}

held() {
	ask '[.verdict, .confidence, .quota.unseen, (.findings[].mean_threads * 10 | round)]'
}

test_believe_cpu_stat_when_the_module_saw_nothing() {
	local doubt='Doubt: cpu.stat counts 9.00s of throttling, but the module saw none'

	{
		limited /app 2 1 9000000
		queued_behind idle 9000
	} | window w
	held | prints '["quota-bound","medium",true,9]'
	words "$doubt" | prints "$doubt"

	# Eight threads, while a neighbour had the CPU.
	{
		limited /app 2 1 9000000
		waits_1ms preempt 79000
		blame self 7000
		blame /hog 72000
	} | window w
	held | prints '["quota-bound","medium",true,72]'

	# For half of the window.
	{
		limited /app 2 1 9000000
		waits_1ms throttle 4500
		queued_behind idle 4500
	} | window w
	held | prints '["quota-bound","medium",true,9]'

	# The limit is a child's.
	{
		app 1000000
		limited /app/a 3 2 9000000
		queued_behind idle 9000
	} | window w
	held | prints '["quota-bound","medium",true,9]'
	lockstat throttle --input w --json | jq -c '.limits[] | [.path, .unseen]' |
		prints '["/app/a",true]'
	lockstat throttle --input w | sed -n '/No thread/p' | prints
	lockstat blame --input w | grep -c 'missed throttling' | prints 1
}

# cpu.stat goes on counting while a throttled group has no thread to run.
test_see_no_disagreement_where_nothing_waited() {
	{
		limited /app 2 1 5000000
		ran
	} | window w
	ask '[.verdict, .quota.unseen]' | prints '["nothing-found",false]'

	{
		limited /app 2 1 5000000
		waits_1ms throttle 2500
		queued_behind /hog 4000
	} | window w
	ask '[.verdict, .confidence, .quota.unseen]' | prints '["neighbour-bound","high",false]'
}

# crowded [LINE]: /app runs half the time, and waits for /hog otherwise. LINE is for the head.
crowded() {
	{
		app 5000000
		queued_behind /hog 5000
	} | window w
	(($# == 0)) || add_to_head w "$1"
}

# partly_unknown MILLISECONDS: the same, but that much of the wait has no known culprit.
partly_unknown() {
	{
		app 5000000
		waits_1ms preempt 5000
		blame /hog $((5000 - $1))
		blame unknown "$1"
	} | window w
}

# overflowed MILLISECONDS: the same, with a wait that long in the overflow row.
overflowed() {
	crowded
	sed -i "/^cgroup path=. /i overflow\n$(waits_in 174 wakeup 1 "$1")" w
	sed -i s/rows=2/rows=3/ w
}

# neighbour_bound CONFIDENCE
neighbour_bound() {
	ask '[.verdict, .confidence]' | prints "[\"neighbour-bound\",\"$1\"]"
}

test_lose_confidence_with_their_evidence() {
	crowded 'drop reason=missed_event count=10'
	neighbour_bound high
	crowded 'drop reason=before_load count=9000'
	neighbour_bound high
	crowded 'drop reason=missed_event count=100'
	neighbour_bound medium
	crowded 'drop reason=task_table_full count=1'
	neighbour_bound medium
	crowded 'drop reason=task_table_full count=1000'
	words '^Verdict.*' | prints 'Verdict: neighbour-bound (low confidence)'

	partly_unknown 1000
	neighbour_bound medium
	partly_unknown 4250
	neighbour_bound low

	overflowed 10
	neighbour_bound high
	overflowed 1000
	neighbour_bound medium
	overflowed 9000
	neighbour_bound low
}

test_call_the_overflow_row_other() {
	overflowed 1000
	ask '.doubts[]' | grep -o 'waited in [^,]*' | prints 'waited in (other)'
}

test_of_a_few_threads_are_no_headline() {
	{
		app 100000
		queued_behind /hog 200
	} | window w
	ask '[.verdict, .idle, .findings,
		(.minor_findings[] | .verdict, .mean_threads, .remedies)]' |
		prints '["nothing-found",false,[],"neighbour-bound",0.02,[]]'
}

test_do_not_pass_over_a_long_wait_for_an_idle_cpu() {
	{
		app 1000
		queued_behind idle 9000
	} | window w
	ask '[.verdict, .confidence, .idle]' | prints '["nothing-found","low",false]'
}

# halted THREADS [COMMAND...]: none of them ran. COMMAND prints what they wait for.
halted() {
	{
		row /app 2 1 threads="$1"
		cgroupfs usage_usec=0
		"${@:2}"
	} | window w
	counts_threads w
}

test_call_a_halted_cgroup_that() {
	halted 3 waiting frozen 3 60
	ask '[.verdict, .idle]' | prints '["frozen",false]'
	halted 3 waiting stopped 3 60
	ask '[.verdict, .idle]' | prints '["stopped",false]'
	halted 4 waiting stopped 3 60
	ask '[.verdict, .idle]' | prints '["nothing-found",false]'

	# A debugger stops it for an instant at a time.
	halted 1 waiting stopped 1 0
	ask '[.verdict, .idle]' | prints '["nothing-found",true]'

	halted 0
	words 'had no threads' | prints 'had no threads'

	app 0 | window w
	ask .waiting.frozen | prints null
	words 'may be idle' | prints 'may be idle'
}

doubts() {
	ask '[.confidence, (.doubts[], .blind_spots[1:][] | .[:14])]'
}

test_say_what_the_platform_changes() {
	local command

	crowded 'threads core_scheduled=3'
	doubts | prints '["medium","Core schedulin"]'
	crowded 'platform sched_ext=1'
	doubts | prints '["medium","A sched_ext sc"]'

	crowded 'platform steal_ns=9000000000'
	doubts | prints '["medium","The hypervisor"]'
	for command in report throttle blame; do
		lockstat "$command" --input w | grep -c '^The hypervisor took 0.90 CPUs' | prints 1
	done

	crowded 'platform steal_ns=90000000'
	doubts | prints '["high"]'
	crowded 'platform cgroupfs=part'
	doubts | prints '["high","Quotas, weight"]'
}

verdict_and_remedies() {
	lockstat diagnose --input "$SAMPLES/v1-classes.txt" --cgroup "$1" --json |
		jq -r '.verdict, .remedies[].kind'
}

# Saved in a guest, where /backup's real-time thread shares a CPU with all of them.
test_of_a_saved_window_of_each_class() {
	verdict_and_remedies /paused | prints frozen
	verdict_and_remedies /video | prints budget-bound
	verdict_and_remedies /web | prints neighbour-bound leave-realtime
}
