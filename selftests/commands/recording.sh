# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Recordings of every version open, and other files are refused by what they are.

# Saved by the first release, from "contend signal". It must always open.
FIRST=$SAMPLES/recording-1.rec

test_opens_up_to_a_cut() {
	head -c 9000 "$FIRST" | lockstat-trace locks -i - >out 2>said
	grep -c 'cut short' said | prints 1
	grep -c ^hot_lock out | prints 1
}

test_version_1_sample() {
	lockstat-trace locks --input "$FIRST" | sed -n 1,6p | prints \
		'guest, command ./contend: 351 waits in 403ms from 2026-12-25 07:20:45 UTC' \
		'' \
		'LOCK         LOST  WAITS      P99  HANDOFF P99  CONVOY  KIND    PROCESS' \
		'hot_lock    594ms     59  ~13.9ms       ~217us    3.6%  global  contend/246' \
		'           waits    100.0%  take_hot+0x2d' \
		'           releases 100.0%  give_hot+0xf'
	lockstat-trace flame --input "$FIRST" | grep -o 'use_hot;take_hot.*lock hot.*' |
		prints 'use_hot;take_hot;pthread_mutex_lock;libc.so.6+0x8fa5b;[lock hot_lock] 589859'
	lockstat-trace slowest --input "$FIRST" --json |
		jq -c '.waits[0] | [.thread.tid, .waker.tid, .lock]' | prints '[260,259,"hot_lock"]'
}

test_version_2_sample() {
	lockstat-trace locks -i "$SAMPLES/recording-2.rec" | grep -A2 ^hot_lock | tr -s ' ' | prints \
		'hot_lock 611ms 57 ~23.6ms ~6.42ms 8.4% global contend/205' \
		' waits 100.0% take_hot+0x2d' \
		' releases *97.4% give_hot+0xf' \
		'--' \
		'hot_lock 11.5ms contend/219 contend/205' \
		' in take_hot+0x2d' \
		'1 more had waited for under 10.0ms.'
	lockstat-trace flame -i "$SAMPLES/recording-2.rec" 2>/dev/null |
		grep 'use_hot;usleep.*sleep]' | grep -o '.timer.*' | prints '[timer];[sleep] 282083'
}

test_version_2_segment() {
	lockstat-trace locks -i "$SAMPLES/segment-2.rec" --json |
		jq -c '.locks[0] | [.name, .wait.count, .wait.total_ns, .wait.estimated]' |
		prints '["hot_lock",58,564529761,true]'
}

# locks_of COMMAND...: the command prints the recording.
locks_of() {
	"$@" | lockstat-trace locks -i -
}

test_errors() {
	rejects 'No such file' lockstat-trace locks -i none
	rejects 'Is a directory' lockstat-trace locks -i .
	rejects 'is empty' lockstat-trace locks -i /dev/null
	rejects 'not a recording' locks_of echo hello
	rejects 'is a snapshot' locks_of echo lockstat-snapshot 1
	rejects compressed locks_of printf '\37\213'
	rejects 'version 3' locks_of echo lockstat-recording 3
	rejects 'line ends' locks_of sed 's/$/\r/' "$FIRST"
	rejects 'cut short' locks_of head -c 30 "$FIRST"
	rejects --input lockstat-trace locks "$FIRST"
	rejects 'two recordings' lockstat-trace locks --diff "$FIRST"
	rejects 'only one' lockstat-trace record --pid 1 --cgroup /
	rejects --flight lockstat-trace record --trigger 1s
	rejects 'one wait in N' lockstat-trace record --sample 0
	rejects '4K to 16G' lockstat-trace record --flight 1X
	rejects '128K to 256M' lockstat-trace record --buffer 99999999999999G
}
