# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# No report presents a few lucky samples of blame as a fact.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

TOO_FEW='with too few samples behind it; measure for longer.'

# queued 'CULPRIT MILLISECONDS [SQUARES]'...: /app waits for 10 s. A million squares
# are an error of 33 ms.
queued() {
	local culprit ms squares

	{
		row /a 2 1
		row /b 3 1
		row /app 4 1
		waits_1ms preempt 10000
		printf '%s\n' "$@" | while read -r culprit ms squares; do
			blame "$culprit" "$ms" "$squares"
		done
	} | window w
}

note() {
	lockstat --input w | grep -o 'blame: .*'
}

advice() {
	lockstat blame --input w | sed -n '/^For/p; /^  Too/p'
}

worst() {
	lockstat diagnose --input w | grep -o '/.* ran during [^ ]*'
}

test_shares_are_marked_in_the_blame_table() {
	lockstat blame --input "$SAMPLES/v1-sampled.txt" --cgroup /app | sed -n '5,/^$/p' |
		tr -s ' ' | sed 's/^$/(blank)/' | prints \
		' /lucky 2.20s ~22.0% 100 : 100' \
		' /hog 2.00s 20.0% 100 : 100' \
		' other neighbours 5.00s 50.0%' \
		' its own threads 500ms 5.0%' \
		' an idle CPU waking up 10.0ms ~0.1%' \
		' unknown 90.0ms 0.9%' \
		' former neighbours 200ms 2.0%' \
		"~ marks a share $TOO_FEW" \
		'(blank)'
}

test_neighbours_beyond_the_table_join_the_others() {
	local i

	queued 'others 100' '/small 100 1000000'
	for i in {1..8}; do
		sed -i "\$i blame culprit=/$i seat=$i ns=1225000000" w
	done
	lockstat blame --input w | grep other | tr -s ' ' | prints ' other neighbours 200ms ~2.0%'
}

marks() {
	grep -o '~[0-9.]*%\|^~.*'
}

test_shares_have_one_footnote_in_report_and_diagnose() {
	queued '/a 9000 1000000000' 'self 1000'
	lockstat --input w | marks | prints '~90.0%' "~ marks a share $TOO_FEW"
	sed -i '/^hist/s/10000\b/10/g' w
	lockstat diagnose --input w | marks |
		prints '~90.0%' "~ marks a percentile or a share $TOO_FEW"
}

test_neighbour_does_not_displace_a_certain_one() {
	queued '/a 4500' '/b 5500 1000000000'
	worst | prints '/a ran during 45.0%'
	advice | prints 'For /app to wait less for /a:'
	note | prints 'blame: 45.0% /a'

	queued '/a 4500' '/b 5500 800000000'
	worst | prints '/b ran during ~55.0%'
	advice | prints 'For /app to wait less for /b:'
}

test_neighbour_of_one_sample_is_not_displaced_by_a_speck() {
	queued '/a 10' '/b 9990 92946000000'
	worst | prints '/b ran during ~99.9%'
}

test_neighbour_near_the_threshold_gets_no_advice() {
	queued '/a 1500 100000000' 'self 8500'
	advice | prints 'For /app to wait less for /a:' \
		'  Too few samples to tell whether a change is worth it; measure for longer.'
	queued '/a 1500 50000000' 'self 8500'
	advice | prints 'For /app to wait less for /a:'
	queued '/a 900 100000000' 'self 9100'
	advice | prints

	# Nor does it stand in the way of advice that is sure.
	queued '/a 3000 1000000000' '/b 1000' 'self 6000'
	advice | prints 'For /app to wait less for /b:'
}

test_crowd_does_not_hide_the_main_culprit() {
	queued '/a 1000' 'unknown 2000' 'others 7000'
	note | prints 'blame: 10.0% /a, and 70.0% other neighbours'
	queued '/a 6000' 'others 4000'
	note | prints 'blame: 60.0% /a'
	queued 'idle 10' 'others 9990'
	note | prints 'blame: 99.9% other neighbours'
}
