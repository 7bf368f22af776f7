# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Convoys, from the parser to the reports.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

# locked NANOSECONDS: a wait of 1,000 ns, that much of it behind a throttled thread.
locked() {
	{
		printf 'metric name=%s available=1\n' throttle lock_wait convoy
		row / 1 0
		echo hist metric=lock_wait count=1 sum_ns=1000 buckets=32:1
		echo "convoy cause=throttled ns=$1"
		echo convoy cause=preempted ns=50
		echo convoy cause=invented ns=1
	} | totals i 1
}

test_is_saved_and_shown() {
	locked 900 | lockstat snapshot --input - | lockstat --json --input - |
		jq -c '.cgroups[].convoy' |
		prints '{"throttled_ns":900,"preempted_ns":50,"lock_wait_ns":1000}'
	locked 900 | lockstat --metric convoy --input - | grep -o 'convoy:.*' |
		prints 'convoy: 90.0% of lock_wait behind a throttled thread' \
			'convoy: 5.0% of lock_wait behind a preempted thread'
	locked 900 | lockstat throttle --input - | grep -o 'at least [^ ]*' |
		prints 'at least 90.0%'
	locked 90 | lockstat throttle --input - | sed -n '/Lock convoy/p' | prints
}
