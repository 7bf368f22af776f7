# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For how long hints were in force, through merges and reports.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

# hinted FILE [NANOSECONDS]: without them, the time is not known.
hinted() {
	{
		(($# == 1)) || echo "hints hinted_ns=$2"
		row /app 2 1
		ran
	} | window "$1"
}

three_windows() {
	hinted all 10000000000
	hinted none 0
	hinted old
}

merged_time() {
	lockstat merge "$@" | lockstat --input - --json | jq .window.hinted_ns
}

test_a_merge_has_the_mean_hinted_time() {
	three_windows
	merged_time all | prints 10000000000
	merged_time all none | prints 5000000000
	merged_time all old | prints null
}

remark_on() {
	lockstat --input "$1" | tr '\n' ' ' |
		{ grep -oE 'cover only [^;]{,30}s of|were used to tell locks' || echo -; }
}

test_reports_say_when_hints_were_in_force() {
	three_windows
	lockstat merge all none >half
	remark_on all | prints 'were used to tell locks'
	remark_on half | prints 'cover only 5.00s of'
	remark_on none | prints -
	remark_on old | prints -
}

exported_time() {
	totals a 9000000000 | lockstat export --input - | sed -n /^lockstat_hinted/p
}

test_time_is_exported_if_it_is_known() {
	{
		echo hints hinted_ns=1500000000
		row / 1 0
	} | exported_time | prints 'lockstat_hinted_seconds_total 1.5'
	row / 1 0 | exported_time | prints
}
