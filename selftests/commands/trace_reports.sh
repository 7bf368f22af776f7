# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# lockstat-trace's reports, on recordings whose answers are known.

test_heap_locks_of_one_call_site_are_one_row() {
	scene reports_example
	lockstat-trace locks -i example.rec --json |
		jq -c '.park_count, (.locks[] | [.name, .instances, .wait.total_ns / 1e6,
			.handoff.count, [.waiting_sites[].function]])' |
		prints 1 '["get+0x4",2,45,3,["get","put"]]' '["put+0x4",1,8,1,["put"]]'
	lockstat-trace locks -i example.rec | awk '/^get/ { print $2, $3, $6 }' |
		prints '45.0ms 3 20.0%'
}

test_processes_of_one_program_share_a_row() {
	scene reports_many_processes
	lockstat-trace locks -i many.rec |
		awk '/processes/ { print $1, $3, $(NF - 2), $(NF - 1) }' |
		prints 'main_arena 61 app, 60' 'get+0x4 3 app, 3' 'main_arena 2 other, 2'
}

test_diff_compares_rates() {
	scene reports_example
	scene reports_after_a_change
	lockstat-trace locks --diff example.rec after.rec | awk '/\/s/ { print $1, $4 }' |
		prints 'get -35.0ms/s' 'put -13.0ms/s' 'new +1.00ms/s'
}

slowest_ms() {
	lockstat-trace slowest -i example.rec "$@" --json | jq -c '[.waits[].total_ns / 1e6]'
}

test_slowest_leaves_out_idling() {
	scene reports_example
	slowest_ms --top 2 | prints '[30,20]'
	slowest_ms --top 1 --all | prints '[500]'
}

test_flame_adds_up_and_stays_text() {
	scene reports_example
	lockstat-trace flame -i example.rec | prints \
		'app;get;pthread_mutex_lock;[lock] 38000' \
		'app;get;pthread_mutex_lock;[wakeup] 2000' \
		'app;idle%3B%1B;pthread_cond_wait;[park] 499000' \
		'app;idle%3B%1B;pthread_cond_wait;[wakeup] 1000' \
		'app;put;pthread_mutex_lock;[lock] 11000' \
		'app;put;pthread_mutex_lock;[wakeup] 2000'
	lockstat-trace flame -i example.rec --no-idle | awk '{ n += $NF } END { print n }' |
		prints 54000
}

test_timeline_has_arrows() {
	scene reports_example
	lockstat-trace timeline -i example.rec |
		jq -c '.traceEvents | map(select(.id == 2) | [.ph, .tid, .ts + 0]),
			map(select(.cat == "lock").dur + 0)' |
		prints '[["s",7,1049000],["f",6,1049500]]' '[10000,30000,5000,8000]'
}
