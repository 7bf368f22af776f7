#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lockstat-trace finds the hot lock, by name, and its recordings survive.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

CONTEND=$HERE/contend
HOT_MUTEX='global hot_lock take_hot'

# The debug kernel's threads free memory for up to 80 ms at a time. If one preempts the
# program between its clock and its futex, its figure holds time that no lock cost.
UNDISTURBED=()
! is_debug_kernel || UNDISTURBED=(chrt -f 1)

# Expects the first lock to be "KIND NAME WAITING-FUNCTION", less the offsets and
# template arguments that the compiler chooses. Sets lost to its total.
first_lock() {
	local found

	found=$(query locks '.locks[0] | [.wait.total_ns, .kind, .name, .waiting_sites[0].function] |
		join(" ") | gsub("[+]0x[0-9a-f]+|<[a-z]+>"; "")')
	lost=${found%% *}
	same "${found#* }" "$1"
}

# The same, and its total is the program's own figure.
first_lock_is_true() {
	first_lock "$1"
	near 'time lost' "$lost" "$truth" 5
}

# lock_is_first LOCK PROGRAM [MODE]
lock_is_first() {
	[[ -x $HERE/$2 ]] || skip "$2 was not built"
	record -- "${UNDISTURBED[@]}" "$HERE/$2" "${@:3}"
	first_lock_is_true "$1"
}

# The first five are PIE and have no frame pointers, like the libc.
test_mutex.lock_is_first() {
	lock_is_first "$HOT_MUTEX" contend mutex
}

test_pi_mutex.lock_is_first() {
	lock_is_first "$HOT_MUTEX" contend pi
}

test_heap.lock_is_first() {
	lock_is_first 'heap take_hot take_hot' contend heap
}

test_shared_mutex.lock_is_first() {
	lock_is_first 'global shop::hot_lock shop::use_hot' contend_cxx
}

test_rust.lock_is_first() {
	lock_is_first 'global contend_rust::HOT_LOCK contend_rust::use_hot' contend_rust
}

test_static_32_bit.lock_is_first() {
	lock_is_first "$HOT_MUTEX" contend32 mutex
}

test_releases_and_idle_pools() {
	record -- "$CONTEND" mutex
	query locks --parks '[.locks[0].name, .locks[0].releasing_sites[0].function, .locks[1].name,
		(.parks[0] | .wait.count >= 8 and any(.stack[]; . == "pool_thread")),
		.recording.lost_waits + .recording.lost_stacks]' |
		prints '["hot_lock","give_hot","cool_lock",true,0]'
	stat -c %a lockstat.rec | prints 600
}

# The environment lies on the main thread's stack, well within 63 KiB.
test_no_stack_bytes_are_kept() {
	record --stack-size 63K -- env SECRET=swordfish sleep 0.1
	lockstat-trace flame | grep -c 'nanosleep.*\[sleep\]' | prints 1
	exits 1 grep -q swordfish lockstat.rec
}

test_stack_through_a_signal_handler() {
	record -- "$CONTEND" signal
	query slowest --top 0 'first(.waits[] | select(.lock == "hot_lock")).stack | reverse |
		map(select(test("^(libc.so|.vdso)") | not)) | join(" ")' |
		prints 'hot_thread raise use_hot take_hot pthread_mutex_lock'
}

test_stripped_program() {
	record -- "$HERE/contend_stripped"
	query locks '.locks[0] | [.kind, .name, .waiting_sites[0].site] | join(" ") |
		gsub("0x[0-9a-f]+"; "0x")' | prints 'global contend_stripped+0x contend_stripped+0x'
}

# Outside the container, its program's path leads to another program.
test_other_mount_and_pid_namespaces() {
	cgroup_create box
	mkdir bin
	cp "$HERE/contend_stripped" bin/app
	record --cgroup "$CGROUP/box" -- unshare -mpf \
		sh -ec "mount -t tmpfs none bin; cp ${CONTEND@Q} bin/app; exec bin/app"
	first_lock_is_true "$HOT_MUTEX"
	query slowest --top 0 'first(.waits[] | select(.lock == "hot_lock")) |
		"\(.cgroup) \(.thread.ns_pid) \(.thread.pid > 1)"' | prints "$CGROUP/box 1 true"
}

# The module and perf keep the host's time, whatever the recorder's clock says.
test_recorder_in_a_time_namespace() {
	for offset in -2 86400; do
		truth=$(unshare -Tf --monotonic "$offset" lockstat-trace record -- \
			"${UNDISTURBED[@]}" "$CONTEND" mutex)
		first_lock_is_true "$HOT_MUTEX"
	done
}

test_shared_memory_is_one_row() {
	record -- "${UNDISTURBED[@]}" "$CONTEND" shared
	query locks '.locks[0].pids | length' | prints 3
	first_lock_is_true 'shared /memfd:ledger (deleted) take_hot'
}

test_short_lived_processes_are_one_row() {
	record -- sh -ec "for i in \$(seq 60); do ${CONTEND@Q} brief; done"
	truth=$((${truth//$'\n'/+}))
	query locks '.locks[0].pids | length' | prints 60
	first_lock_is_true "$HOT_MUTEX"
}

recorded_cgroups() {
	query slowest '[.waits[].cgroup] | unique[]'
}

test_pod_and_container() {
	name_pod
	nap_in "crio-$ID"
	record --pod shop/web -- "$CONTEND" brief
	recorded_cgroups | prints "$CGROUP/crio-$ID"
	record --container 0123456789ab -- "$CONTEND" brief
	recorded_cgroups | prints "$CGROUP/crio-$ID"
}

# A second copy runs beside it, and must not be seen.
test_running_process_whose_file_is_gone() {
	cp "$CONTEND" app
	./app forever &
	seen=$!
	./app forever &
	unseen=$!
	sleep 0.3
	rm app
	record --pid "$seen" --duration 300ms
	kill "$seen" "$unseen"
	query locks '([.locks[].pids[]] | unique) + [.recording.duration_ns]' |
		prints "[$seen,300000000]"
	first_lock "$HOT_MUTEX"
	# Two of the three threads are waiting, but for their pauses.
	in_range 'time lost' "$lost" $((450 * MSEC)) $((600 * MSEC))
}

# The pids of the recording's waiters, from the lowest.
waiters() {
	query slowest --all --top 0 '[.waits[].thread.pid] | unique[]'
}

test_cgroup_of_is_the_whole_cgroup() {
	local pids=()

	for cgroup in app app app/child other; do
		start_chore "$cgroup" 0 pool
		pids+=("$pid")
	done
	record --no-stacks --duration 200ms --cgroup-of "${pids[0]}"
	waiters | prints "$(printf '%s\n' "${pids[@]:0:3}" | sort -n)"
	record --no-stacks --duration 200ms --pid "${pids[0]}"
	waiters | prints "${pids[0]}"
}

test_without_stacks() {
	record --no-stacks -- "${UNDISTURBED[@]}" "$CONTEND" mutex
	first_lock_is_true 'global hot_lock '
}

# filtered_waits FILTER: the recording's two settings, whether each wait is as long as the
# first demands, and how many pass the filter.
filtered_waits() {
	query slowest --all --top 0 "[.recording.min_ns, .recording.sample_period,
		([.waits[].total_ns] | min) >= .recording.min_ns,
		(.waits | map(select($1)) | length)] | join(\" \")"
}

test_filtered() {
	local naps="${HERE@Q}/chores 0 naps"

	# Real-time threads take the lock in turn, so all but the first of 60 turns wait.
	record --min 2ms -- chrt -f 1 "$CONTEND" mutex
	filtered_waits '.lock == "hot_lock"' | prints '2000000 1 true 59'

	# On both sides of the threshold, by more than the recorder could delay them.
	record --no-stacks --min 200ms -- chrt -f 1 sh -ec "$naps 3 180000; $naps 5 220000"
	filtered_waits '.type == "park"' | prints '200000000 1 true 5'
}

test_filtered_and_sampled() {
	local naps="${HERE@Q}/chores 0 naps"

	record --no-stacks --min 2ms --sample 3 -- sh -ec "$naps 100 100; $naps 6000 2500"
	found=$(filtered_waits '.type == "park"')
	same "${found% *}" '2000000 3 true'
	# Five standard deviations, each the root of 6000 * 1/3 * 2/3.
	in_range 'of 6000 long naps' "${found##* }" $((2000 - 183)) $((2000 + 183))
}

# Whether the recorder has flushed many waits; names alone can take 4 KiB.
has_many_waits() {
	[[ -e lockstat.rec ]] && (($(stat -c %s lockstat.rec) > 16000))
}

# start_recorder OPTION...: sets recorder to its pid.
start_recorder() {
	cgroup_create app
	lockstat-trace record "$@" --cgroup "$CGROUP/app" -- "$CONTEND" forever &
	recorder=$!
	eventually has_many_waits
}

test_killed_recorder() {
	start_recorder
	kill -KILL "$recorder"
	exits 137 wait "$recorder"
	first_lock "$HOT_MUTEX"
	lockstat-trace locks 2>&1 | grep 'was cut short'
}

# While the recorder is stopped, the smallest ring overflows.
test_stalled_recorder_counts_its_losses() {
	start_recorder --buffer 128K
	kill -STOP "$recorder"
	sleep 3
	kill -CONT "$recorder"
	sleep 0.5
	kill "$recorder"
	wait "$recorder"
	query locks '.recording | .complete and .lost_waits > 0 and .lost_stacks > 0' | prints true
	first_lock "$HOT_MUTEX"
}

test_flight_keeps_the_end_until_a_signal() {
	# Under lockdep, waits for free mutexes would crowd out the rest.
	record --flight 16K --min 200us -- \
		sh -c "${CONTEND@Q} mutex 20000; kill -USR1 \$PPID; sleep 1; touch spared"
	[[ -e spared ]]
	first_lock "$HOT_MUTEX"
	kept=$(query locks '.recording | "\(.waits) \(.duration_ns)"')
	in_range 'waits kept' "${kept% *}" 40 100
	in_range 'of over 1.2 s' "${kept#* }" $((100 * MSEC)) $((800 * MSEC))
}

# The sleep is longer than the trigger, and is no delay.
test_flight_ends_at_a_slow_wait() {
	record --flight 1M --trigger 100ms -- sh -c "sleep 0.3; ${CONTEND@Q} mutex 120000"
	query slowest '.waits |= map(select(.unfinished | not)) |
		[.waits[0].lock, .waits[1].delay_ns < 100000000,
		(.waits[0] | .start_ns + .total_ns) == (.recording | .start_ns + .duration_ns)]' |
		prints '["hot_lock",true,true]'
}

test_slowest_names_the_quota_and_the_neighbour() {
	need_metric throttle
	cgroup_limit app $((20 * MSEC)) $((100 * MSEC))
	start_chore hog 0 spin
	# A recorder that names stacks can take as much of the CPU as the hog.
	record --no-stacks --cgroup "$CGROUP/app" --duration 600ms -- sh -c 'while :; do :; done'
	kill "$pid"
	# The longest may be under way at the end, and so not yet split into parts.
	throttled=$(query slowest 'first(.waits[] | select(.unfinished | not)).throttled_ns')
	in_range throttled "$throttled" $((30 * MSEC)) $((200 * MSEC))
	(($(nproc) == 1)) || return 0
	query slowest --top 0 '[.waits[] | select(.throttled_ns == 0)] | group_by(.culprit) |
		max_by(map(.culprit_ns) | add)[0].culprit' | prints "$CGROUP/hog"
}

# rejects CAUSE COMMAND...
rejects() {
	local said

	said=$(exits 2 "${@:2}" 2>&1) || fail "$said"
	has "$said" "$1"
}

test_errors_keep_the_old_recording() {
	echo old >lockstat.rec
	rejects "cannot run '/no/such'" lockstat-trace record -- /no/such
	rejects 'no process' lockstat-trace record --pid 99999999
	rejects 'no process' lockstat-trace record --cgroup-of 99999999
	rejects 'is not a process id' lockstat-trace record --cgroup-of init
	rejects 'unknown cgroup' lockstat-trace record --cgroup /no/such
	rejects 'cannot write /no/such' lockstat-trace record -o /no/such -- touch ran
	rejects 'No space left' lockstat-trace record -o /dev/full -- true
	rejects 'pid namespace' unshare -pf lockstat-trace record -- true
	rejects 'time namespace' unshare -Tmf --monotonic 9 \
		sh -c 'umount -l /proc && lockstat-trace record -- true'
	rejects CAP_SYS_ADMIN setpriv --bounding-set -sys_admin lockstat-trace record -- true
	[[ ! -e ran ]]
	record -- true
	prints old <lockstat.rec.old
}

run_cases "$@"
