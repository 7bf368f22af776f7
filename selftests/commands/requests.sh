# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# 'requests' and 'timeline --spans', on requests whose parts are known.

requests() {
	lockstat-trace requests --spans spans "$@"
}

# query FILTER: in which "parts" gives the parts that are not zero, in microseconds.
query() {
	jq -rc 'def parts: .parts | to_entries |
		map(select(.value > 0) | "\(.key[:-3])=\(.value / 1000)") | join(" ");'"$1"
}

test_split_into_every_part() {
	scene request_with_every_part
	requests --request 1 --json | query '.total_ns, ([.pieces[].duration_ns] | add),
		(.stages[] | parts, .queue_throttled_ns, (.locks[] | .name, .asleep_ns))' | prints \
		4000000 4000000 \
		'queue=100 cpu=210 lock=300 handoff=40 runqueue=50 throttled=500' \
		70000 cache_lock 300000 \
		'gap=800 queue=20 cpu=583 lock=90 runqueue=7 io=600 sleep=700' \
		0 journal 90000
	requests --request 1 | grep -E 'gap|I/O' | tr -s ' ' |
		prints ' gap before it 1.20ms 800us | ########## |' ' I/O 2.10ms 600us | ######## |'
	requests | grep -E '^  lock |handoff|which' | tr -s ' ' | prints \
		' of which throttled 70.0us 1.8% 70.0us 1.8%' \
		' lock cache_lock 300us 7.5% 300us 7.5%' \
		' run queue, handoff 40.0us 1.0% 40.0us 1.0%' \
		' lock journal 90.0us 2.2% 90.0us 2.2%'
}

test_show_what_was_not_measured_as_unknown() {
	scene request_with_every_part no-throttle
	requests --json | jq .all.parts.throttled_ns | prints null
}

test_typical_worst_and_stages() {
	scene three_of_200_requests_queue
	requests --json --top 4 | query '[.latency[] / 1000], (.typical, .worst | .requests, parts),
		.bottleneck, [.slowest[].id], (.stages[] | [.workers, .queue_p99_ns,
			(.utilization, .service_cv, .share, .speedup_bound | . * 1000 | round)])' |
		prints \
		'[400,600,1100,1100]' \
		20 cpu=500 \
		2 'queue=500 cpu=600' \
		b '["0","80","160","2"]' \
		'[2,0,100,500,394,1650]' \
		'[1,500000,301,0,606,2538]'
}

test_follow_the_critical_path_of_a_fan_out() {
	scene request_with_slow_and_fast_branch
	requests --json | query '.all.stages[] | .name + " " + parts' |
		prints 'fork cpu=100' 'slow queue=10 cpu=790' 'join gap=50 cpu=50'
	requests --request 1 | grep -o 'and .* path' | prints 'and 295us off the critical path'
}

test_parts_always_add_up() {
	scene requests_at_random
	awk -F, 'NR > 1 { if (!($1 in a) || $4 < a[$1]) a[$1] = $4; if ($6 > z[$1]) z[$1] = $6 }
		END { for (r in a) print r, z[r] - a[r] }' spans | sort >lengths
	requests --json --top 0 | jq -r '.slowest[] |
		select(([.stages[].parts[]] | add // 0) == .total_ns) | "\(.id) \(.total_ns)"' |
		sort | diff - lengths | prints
}

test_span_pid_chooses_the_process_under_either_name() {
	local option

	scene request_on_an_ambiguous_thread
	rejects 'choose with --span-pid' requests
	for option in --span-pid --pid; do
		requests "$option" 100 --json | query '.all | parts' | prints cpu=1000
		requests "$option" 200 --json | query '.all | parts' | prints 'cpu=800 sleep=200'
	done
}

# A timeline is of use even if some waits are missing from it.
test_in_the_timeline() {
	scene request_with_every_part lost-wait
	lockstat-trace timeline --spans spans 2>/dev/null | jq -r '.traceEvents[] |
		select(.args.request == "1" or .ph == "e") |
		"\(.ph) \(.name) \(.tid) \(.ts - 1e9)"' |
		prints 'b request 7 1000' 'b request 1 7 1000' \
			'b queue for read 7 1000' 'e queue for read 7 1100' \
			'b read 7 1100' 'e read 7 2200' \
			'b queue for write 7 3000' 'e queue for write 7 3020' \
			'b write 7 3020' 'e write 7 5000' \
			'e request 1 7 5000' 'e request 7 5000' \
			'X read 7 1100' 'X write 8 3020' \
			'b hold journal 8 4710' 'e hold journal 8 4900'
}
