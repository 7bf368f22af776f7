# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# 'whatif' on services that fork and join, and with clients that retry.

whatif() {
	lockstat-trace whatif --spans spans "$@"
}

# The baseline, and each candidate's last point, in microseconds.
estimates() {
	jq -r '.baseline_ns / 1000, (.candidates[] | select(.verdict != "flat") |
		"\(.name) \(.curve[-1].estimate_ns / 1000)")'
}

test_in_a_trace() {
	scene fork_in_a_trace
	whatif --json | estimates | prints 4100 'sleep:slow 3100'
}

test_in_rows() {
	scene fork_in_rows
	whatif --json | estimates | prints 4100 'sleep:slow 3100'
	# With no join, the request ends with its last branch.
	sed /join/d spans | lockstat-trace whatif --spans - --json | estimates |
		prints 4000 'sleep:slow 3000'

	# One row may do both, and sleep between.
	scene fork_and_join_in_one_row
	whatif --json | estimates | prints 4100 'sleep:slow 3100'
}

test_that_queue_gain_from_workers() {
	scene three_shards_on_two_workers
	whatif --json | estimates | grep workers | prints 'workers:shard 1500'
}

test_of_a_real_service() {
	lockstat-trace whatif -i "$SAMPLES/fan-out-2.rec" --spans "$SAMPLES/fan-out-otlp.json" \
		--json | jq -c '.model.pools[].stage, .fit.unmodelled.other_thread_ns,
			.fit.median_request_error < 0.05, .candidates[0].name' |
		prints '"GET /search"' '"shard"' 0 true '"sleep:shard"'
}

test_know_a_traces_locks() {
	scene two_traces_share_a_lock
	whatif --json | estimates | prints 2000 'lock:db 1000'
}

# retry TIMEOUT:TRIES [OPTION]...
retry() {
	whatif --retry "$@" --json | jq -c '[.retry[]][2:], .baseline_ns // .baseline_ratio'
}

test_retries_are_served_as_well_as_the_first_tries() {
	scene burst_of_four_queries
	# Two time out at 25 ms. Their second tries end at 50 and 60 ms, too late for one.
	retry 25ms:2 | prints '[1.5,0.25,100,100,50]' 50000000
	retry 25ms:3 --objective retries | prints '[1.75,0,100,100,33.3333333]' 1.75
	retry 25ms:1 | prints '[1,0.5,100,100,null]' 25000000
	retry 1s:3 | prints '[1,0,100,100,33.3333333]' 40000000
	whatif --retry 25ms:3 --objective retries | grep -o '^sleep:query .*helps\|above 33.3' |
		prints 'above 33.3' 'sleep:query      -50%     1.00x  -42.9%  helps'
	whatif --json | jq .retry | prints null
}

test_retries_bad_options() {
	local value

	scene burst_of_four_queries
	for value in 50:3 50ms 50ms:0 50ms:11 0s:2 :3 50ms:x; do
		rejects 'write TIMEOUT:TRIES' whatif --retry "$value"
	done
	rejects 'needs clients that retry' whatif --objective retries
	rejects '--retry needs requests' lockstat-trace whatif --retry 1s:2
}
