# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The scalability law on runs whose truth is known, and the wait that grows.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

# 1,000 a second, with a contention of 0.05 and a coherence of 0.002.
EXACT=('1=1000' '2=1897.533' '4=3407.155' '8=5471.956' '16=7174.888' '32=7057.786')

scaling() {
	lockstat-trace scaling "$@"
}

test_gives_the_bound_and_the_best() {
	scaling "${EXACT[@]}" --json | jq -c '[.law[].value * 1000 | round / 1000]' |
		prints '[1000,0.05,0.002,20,21.794]'
	scaling "${EXACT[@]}" | grep peaks |
		prints 'Throughput peaks at about 22 workers, with 7397/s.'
	# Amdahl's law alone, and no run with one worker.
	scaling 2=1818 4=3077 6=4000 8=4706 11=5500 |
		grep -o 'do not show.*falls\|^contention *[^ ]*' | tr -s ' ' |
		prints 'contention 0.1' 'do not show that throughput ever falls'
}

# misfit RUN...
misfit() {
	exits 1 scaling "$@" --json | jq -c '.law, .misfit[:25]'
}

test_says_when_the_law_does_not_fit() {
	misfit 1=100 2=200 4=400 8=400 16=400 | prints null '"the runs are too far from"'
	misfit 1=1 2=2 3=3 4=4 5=5 {6..16}=6 | prints null '"the runs miss its curve i"'
	misfit 1=100 2=260 4=700 8=1900 16=4500 | prints null '"more workers each do more"'
	misfit 1=1000 2=500 4=400 8=363.6 16=347.8 | prints null '"throughput falls faster t"'
}

test_bad_runs() {
	rejects 'runs at 0 numbers of workers, and the law needs 5' scaling
	rejects 'runs at 4 numbers' scaling 1=10 2=19 4=30 4=31 8=40
	rejects "'64' is no run" scaling "${EXACT[@]}" 64
	rejects "'64=5,120' is no run" scaling "${EXACT[@]}" 64=5,120
	rejects 'out of range' scaling "${EXACT[@]}" 0=5
	rejects 'out of range' scaling "${EXACT[@]}" 64=nan
	rejects 'is not a window' scaling "${EXACT[@]}" "64=5:$SAMPLES/v1-totals.txt"
	rejects 'samples/v1-window.txt: ' \
		scaling "${EXACT[@]}" "64=5:$SAMPLES/v1-window.txt" --cgroup /none
}

# app_window FILE: the input follows /app's row.
app_window() {
	{
		row /app 2 1
		ran
		cat
	} | window "$1"
}

# The input is what the run with 16 workers has that the one with one lacks.
growth() {
	app_window many
	app_window one </dev/null
	scaling --cgroup /app 1=1000:one 2=1897.533 4=3407.155 8=5471.956 16=7174.888:many --json |
		jq -c '.growth | [.cause, (.time_ns, .waits.lock_ns | . / 1000 | round)]'
}

# With 16 workers an operation takes 1.23 ms longer, and there are 71,749 in ten seconds.
test_names_the_wait_that_grows() {
	{
		waits_1ms preempt 20000
		waits_1ms lock_wait 60000
		waits_1ms lock_handoff 10000
	} | growth | prints '["lock",1230,697]'
	# Most of this wait for a lock is for a CPU, after the handoff.
	{
		waits_1ms preempt 50000
		waits_1ms lock_wait 60000
		waits_1ms lock_handoff 50000
	} | growth | prints '["runqueue",1230,139]'
	waits_1ms throttle 80000 | growth | prints '["throttled",1230,0]'
	{
		waits_1ms lock_wait 1000
		row /other 3 1
		waits_1ms lock_wait 90000
	} | growth | prints '[null,1230,14]'
}
