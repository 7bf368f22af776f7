#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks get through code that has no unwind tables, and show Python's functions.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

test_code_without_tables() {
	[[ $HOSTTYPE == x86_64 ]] || skip 'only x86-64 code can be read'
	record -- "$HERE/contend_tableless" brief
	lockstat-trace flame | grep -v truncated | grep -o '[^;]*;[^;]*;take_hot' | sort -u |
		prints 'hot_thread;use_hot;take_hot'
}

# Before each wait another function has run, and left its pointers in the loop.
PYTHON_PROGRAM='import _thread, posix, time
lock = _thread.allocate_lock()
def other():
    with _thread.allocate_lock(): sorted([2, 1])
class Store:
    def put(self):
        other()
        with lock: pass
def hold():
    with lock:
        _thread.start_new_thread(Store().put, ())
        other()
        time.sleep(0.15)
    time.sleep(0.05)
posix.write(1, b"\n")
while True: hold()'

# functions_in CALL REASON: the innermost Python functions of the stacks that end so.
functions_in() {
	sed -nE "s/.*;(py::[^;]*);.*$1.*;.$2. [0-9]+\$/\1/p" folded | sort -u
}

test_python_functions() {
	need_runtimes
	# Its start is left out: the recorder would take long to catch up.
	mkfifo ready
	LD_LIBRARY_PATH=$RUNTIMES/python/lib "$RUNTIMES/python/bin/python3" -IS \
		-c "$PYTHON_PROGRAM" >ready &
	read -r <ready
	record --pid $! --duration 2s
	kill $!
	lockstat-trace flame >folded
	functions_in _PyParkingLot_Park lock | prints 'py::Store.put:<string>'
	functions_in nanosleep sleep | prints 'py::hold:<string>'
}

run_cases "$@"
