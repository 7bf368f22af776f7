# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Made-up snapshots. Each of the small functions prints one line of the format.

# window FILE: a window of ten seconds, whose rows after the root's are the input.
# The file's name is its instance too.
window() {
	{
		cat <<-END
			lockstat-window 1
			module version=1 instance=$1 retain_seconds=300
			host name=h kernel=k cpus=4 boot_time=1
			time realtime_ns=1 monotonic_ns=20000000000 loaded_ns=0
			window start_ns=10000000000
		END
		printf 'metric name=%s available=1\n' wakeup preempt throttle \
			{lock,park}_{wait,handoff} kernel_{spin,sleep} blame convoy waiting
		row / 1 0
		cat
	} | with_end >"$1"
}

# totals INSTANCE NOW: totals at that time, whose rows are the input. Only wakeup is measured.
totals() {
	{
		cat <<-END
			lockstat-snapshot 1
			module version=1 instance=$1 retain_seconds=300
			host name=h kernel=k cpus=4 boot_time=1
			time realtime_ns=1 monotonic_ns=$2 loaded_ns=0
			metric name=wakeup available=1
		END
		cat
	} | with_end
}

with_end() {
	awk '1; /^(cgroup|retired|overflow)( |$)/ { rows++ } END { print "end rows=" rows + 0 }'
}

# add_to_head FILE LINE
add_to_head() {
	sed -i "/^window/a $2" "$1"
}

# counts_threads FILE: make it a window from a module that counts threads.
counts_threads() {
	add_to_head "$1" 'threads core_scheduled=0'
}

# row PATH ROW PARENT [KEY=VALUE]...
row() {
	echo "cgroup path=$1 row=$2 parent=$3 id=$2 state=live created_ns=0${4:+ ${*:4}}"
}

# cgroupfs KEY=VALUE...
cgroupfs() {
	echo "cgroupfs $*"
}

# waits_in BUCKET METRIC COUNT MILLISECONDS
waits_in() {
	echo "hist metric=$2 count=$3 sum_ns=${4}000000 buckets=$1:$3"
}

# waits_1ms METRIC COUNT
waits_1ms() {
	waits_in 174 "$1" "$2" "$2"
}

# waits_4ms METRIC COUNT MILLISECONDS
waits_4ms() {
	waits_in 206 "$@"
}

# wakeups COUNT NANOSECONDS: waits of about 2 us.
wakeups() {
	echo "hist metric=wakeup count=$1 sum_ns=$2 buckets=32:$1"
}

# Enough short waits to show that a cgroup has run.
ran() {
	wakeups 1000 2100000
}

# blame CULPRIT MILLISECONDS [SQUARES]: its standard error is 32,768 ns times the root of SQUARES.
blame() {
	echo "blame culprit=$1 seat=1 ns=${2}000000${3:+ squares=$3}"
}

# waiting STATE THREADS SECONDS
waiting() {
	echo "waiting state=$1 threads=$2 oldest_ns=${3}000000000"
}
