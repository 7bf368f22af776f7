# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# test.sh, and running lockstat-trace, which must be in PATH, as must jq.

# shellcheck source=selftests/kselftest/lib/test.sh
. "${0%/*}/lib/test.sh"

# selftests/rig/runtimes.sh fills this folder.
RUNTIMES=$HERE/runtimes

need_runtimes() {
	[[ -x $RUNTIMES ]] || skip 'only the x86-64 guest has the runtimes'
}

is_debug_kernel() {
	[[ -e /sys/kernel/debug/kmemleak ]]
}

need_cheap_stacks() {
	! is_debug_kernel || skip "this kernel's checkers make stacks cost more than the workload"
}

# record ARGUMENT...: to the default file. Sets truth to what the command printed.
record() {
	# shellcheck disable=SC2034 # for the scripts
	truth=$(lockstat-trace record "$@")
}

# query ARGUMENT... FILTER: a report's JSON, through jq, for compact output. jq takes
# longer than all the rest, so ask for several things at once.
query() {
	lockstat-trace "${@:1:$#-1}" --json | jq -rc "${@: -1}"
}

# launch_serve ARGUMENT...: sets serve to its pid.
launch_serve() {
	: >said
	lockstat-trace serve "$@" 2>said &
	serve=$!
}

serve_said() {
	[[ $(<said) == *"$1"* ]]
}

await_serve() {
	eventually serve_said "$1" || fail "lockstat-trace did not start: $(<said)"
}

start_serve() {
	launch_serve "$@"
	await_serve keeping
}

stop_serve() {
	kill "$serve"
	wait "$serve" || fail "lockstat-trace failed: $(<said)"
}
