# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Asking the profile, or any recording, about a selection.

# ask REPORT [OPTION]...: about the last hour of the profile.
ask() {
	lockstat-trace "$1" --dir profile --since 1h "${@:2}"
}

# ask_first_segment REPORT [OPTION]...
ask_first_segment() {
	lockstat-trace "$1" -i profile/segment-00000001-* "${@:2}"
}

# seconds COMMAND...: the sum of the waits that it lists.
seconds() {
	"$@" --json 2>/dev/null | jq '[.waits[].total_ns] | add / 1e9'
}

# scope COMMAND...: what it says was recorded, and how many waits.
scope() {
	"$@" --json 2>/dev/null | jq -r '.recording | "\(.scope_kind) \(.scope): \(.waits)"'
}

test_selects_what_has_gone() {
	scene profile_of_tenants
	seconds ask slowest | prints 63
	seconds ask slowest --cgroup / | prints 63
	seconds ask slowest --unit app | prints 21
	seconds ask slowest --cgroup /sys/fs/cgroup/kubepods/ | prints 10
	seconds ask slowest --pod shop/web-0 | prints 10
	seconds ask slowest --container containerd://ABC2 | prints 8
	seconds ask slowest --pid 1 | prints 17
	seconds ask slowest --pid 5 --pid 1 --unit app | prints 53
	scope ask slowest --pid 5 --unit app |
		prints 'cgroup /system.slice/app.service, process 5: 4'
	ask locks --pid 1 --json 2>/dev/null |
		jq -c '[.locks[] | .name, .wait.count, (.waiting_sites | length)]' |
		prints '["big_lock",2,1]'

	rejects 'give more of it' ask locks --container abc
	rejects '--container cannot be' ask locks --container web
	rejects "the container 'abd'" ask locks --container abd
	rejects "the unit 'db'" ask locks --unit db
	rejects 'no process 6' ask locks --pid 6
	rejects "'x' is not a process id" ask locks --pid x
}

test_selections_work_on_one_recording() {
	scene profile_of_tenants
	seconds ask_first_segment slowest --unit app | prints 5
	seconds ask_first_segment slowest --pod shop/web-0/server | prints 2
	scope ask_first_segment slowest --pid 3 | prints 'process 3: 1'
	scope lockstat-trace slowest -i "$SAMPLES/recording-1.rec" --pid 246 |
		prints 'command ./contend, only process 246: 351'
	rejects "the container 'abc2'" ask_first_segment slowest --container abc2
}

# damage FILE: the first record after the head gets a length that no record has.
damage() {
	local head_bytes

	head_bytes=$(od -An -tu1 -j22 -N1 "$1")
	printf '\6\377\377\177' |
		dd of="$1" bs=1 seek=$((21 + 2 + head_bytes)) conv=notrunc status=none
}

test_says_what_it_lacks() {
	local lacks='lockstat-trace: the profile has nothing for'

	scene profile_of_tenants
	ask locks 2>said >/dev/null
	sed -E 's/20[-0-9: ]+ UTC/T/g' said | prints \
		"$lacks the 45.0min from T to T; the report leaves that time out" \
		"$lacks the 600s from T to T; the report leaves that time out"
	rejects 'which is 900s to 600s ago' ask locks --until 30m

	damage profile/segment-00000002-*
	ask slowest --json 2>said | jq -c '.recording | [.waits, .duration_ns / 1e9]' |
		prints '[3,200]'
	grep -c 'is damaged at byte' said | prints 1

	rm profile/segment-00000002-*
	rejects 'has a gap from' lockstat-trace locks --dir profile --since 780s --until 740s
	rm profile/*
	rejects 'holds no profile yet' ask locks
}

test_options_that_contradict() {
	rejects 'start lockstat-trace.service' lockstat-trace locks --since 1h --dir none
	rejects 'give only one' lockstat-trace locks --since 1h -i a.rec
	rejects 'leave out --since' lockstat-trace locks --since 1h --diff a b
	rejects 'add --since' lockstat-trace slowest --until 1h
	rejects 'add --since' lockstat-trace slowest --dir .
	rejects 'longer ago' lockstat-trace slowest --since 1m --until 1m
}
