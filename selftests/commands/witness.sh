# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What diagnose says when it can have no stacks.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

test_is_missed_in_a_saved_window() {
	{
		row /app 2 1
		cgroupfs usage_usec=0
		ran
	} | window w
	lockstat diagnose --input w | grep -o 'stuck on a lock\|^Not judged.*window)' |
		prints 'stuck on a lock' \
			'Not judged, for lack of stacks (this is not a live window)'
	rejects 'live window' lockstat diagnose --input w --runtimes r
}
