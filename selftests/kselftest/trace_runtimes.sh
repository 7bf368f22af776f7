#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With other people's software: the locks of Java, Python and Go; pprof and perf.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

# Nanoseconds in the whole stacks that have these frames, outermost first.
time_under() {
	local IFS=';'

	grep -v truncated folded | grep -E ";$*" | awk '{ us += $NF } END { printf "%.0f", 1000 * us }'
}

# With no flags, and in a container.
test_java_stacks_are_whole_and_named() {
	local locks=java.util.concurrent.locks

	need_runtimes
	real=$(realpath "$RUNTIMES")
	record -- unshare -mpf --mount-proc sh -ec "mount -t tmpfs none /tmp; cd /
		exec ${real@Q}/java/bin/java -cp ${real@Q} Contend"
	lockstat-trace flame >folded
	lost=$(time_under JavaCalls::call_helper 'StubRoutines[^;]*' Contend.run Contend.useHot \
		'monitorenter[^;]*' '.*ObjectMonitor::enter')
	near 'time lost at the monitor, in compiled code' "$lost" "$truth" 5
	lost=$(time_under Contend.run Contend.useCool "$locks.ReentrantLock.lock" \
		"$locks.ReentrantLock[$]Sync.lock" '.*LockSupport.park' 'jdk.internal.misc.Unsafe.park;')
	in_range 'time lost at the ReentrantLock' "$lost" $((5 * MSEC)) $((100 * MSEC))
}

# Two threads spin until the GIL has changed hands 50 times, however late the second
# one starts. It prints their CPU time since the first turn, and their time off the CPU.
TWO_SPINNERS='import _thread, time
start, holder, turns, off_cpu = time.monotonic_ns(), "main", [], []
def spin(me, cpu_at_start):
    global holder
    while len(turns) < 50:
        if holder != me:
            holder = me
            turns.append(time.process_time_ns())
    off_cpu.append(time.monotonic_ns() - start - time.thread_time_ns() + cpu_at_start)
cpu = time.thread_time_ns()
_thread.start_new_thread(spin, ("other", 0))
spin("main", cpu)
while len(off_cpu) < 2: time.sleep(0.05)
print(turns[-1] - turns[0], sum(off_cpu))'

# While one thread spins, the other waits for the GIL, unless the recorder preempted
# it on its way there. As batch tasks, the two do not preempt each other on waking.
test_python_gil() {
	need_runtimes
	record -- chrt -b 0 env LD_LIBRARY_PATH="$RUNTIMES/python/lib" \
		"$RUNTIMES/python/bin/python3" -IS -c "$TWO_SPINNERS"
	lost=$(query locks '.locks[0] | select(.kind == "gil").wait.total_ns')
	read -r spun off_cpu <<<"$truth"
	in_range 'time lost' "$lost" $((spun * 8 / 10)) $((off_cpu * 102 / 100))
}

test_go_is_explained() {
	need_runtimes
	# It takes long to start, and need not get that far.
	record --duration 300ms -- "$RUNTIMES/go-program" --version
	lockstat-trace locks | grep 'sync.Mutex cannot be seen'
	record -- sleep 0.1
	query locks .has_go | prints false
}

# The program's own account includes the wait for a CPU after each handoff.
test_pprof_names_the_waiting_function() {
	need_runtimes
	record -- "$HERE/contend"
	lockstat-trace flame --format pprof >waits.pb.gz
	top=$("$RUNTIMES/pprof" -top -unit=ns -tagfocus=wait=lock,wakeup waits.pb.gz |
		awk 'top { printf "%.0f %s", $1, $NF } { top = $1 == "flat" }')
	near 'time lost' "${top%% *}" "$truth" 5
	same "${top#* }" take_hot
}

perf() {
	LD_LIBRARY_PATH=$RUNTIMES/perf/lib "$RUNTIMES/perf/bin/perf" "$@"
}

# No program of ours is running.
test_perf_takes_the_waiters_stack() {
	need_runtimes
	truth=$(perf record -qNB -o perf.data --no-bpf-event -e lockstat:lock_wait \
		--call-graph dwarf -- "$HERE/contend")
	lost=$(perf script -i perf.data --no-inline -F trace,ip,sym | awk -F '[= ]+' '
		$1 == "wait_ns" { ns = $2 }
		/ take_hot$/ { sum += ns }
		END { printf "%.0f", sum }')
	near 'time lost in take_hot' "$lost" "$truth" 5
}

run_cases "$@"
