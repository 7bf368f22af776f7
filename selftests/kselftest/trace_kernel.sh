#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lockstat-trace names a kernel lock and who freed it, on several CPUs at once.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

test_inode_lock() {
	local writers=()

	need_cpus 2
	need_metric kernel_sleep
	mount_disk 8m
	for cpu in 0 1 0; do
		start_chore app "$cpu" overwrite ../disk/file
		writers+=("$pid")
	done
	record --cgroup "$CGROUP/app" --duration 2s
	kill "${writers[@]}"

	# Before Linux 6.6, tmpfs used the generic function.
	query locks '.locks[0] |
		"\(.kind) \(.instances) \(.name | test("^(shmem|generic)_file_write_iter"))"' |
		prints 'kernel 1 true'
}

# The agent is in another cgroup, and so not in the recording.
test_an_agent_holds_the_mmap_lock() {
	need_cpus 2
	need_metric kernel_sleep
	start_chore app 0 map-and-unmap
	app=$pid
	start_chore agent 1 read-smaps "$app"
	agent=$pid
	record --cgroup "$CGROUP/app" --duration 1s
	kill "$agent" "$app"
	query locks 'first(.locks[] | select(.holder)) |
		[.kind, .freed_by[0].process, .freed_by[0].pids[0], .holder[0].process] | join(" ")' |
		prints "kernel agent $agent agent"
}

run_cases "$@"
