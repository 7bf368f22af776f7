# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# "others" and "squares" come through every sum of blame.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

SAVED=$SAMPLES/v1-sampled.txt

test_lines_are_saved_whole_or_refused() {
	lockstat snapshot --input "$SAVED" | cmp - "$SAVED"
	sed 's/squares=100$/squares=1e2/' "$SAVED" |
		rejects 'squares=1e2 is not' lockstat --input -
}

test_errors_add_up_along_the_tree() {
	local command

	{
		row /app 2 1
		row /app/a 3 2
		ran
		blame /x 1 9
		blame /app/b 1 36
		blame others 1 1
		row /app/b 4 2
		ran
		blame /x 1 16
		blame self 1 64
		blame others 2 3
	} | window w
	for command in report blame; do
		lockstat "$command" --input w --depth 1 --json |
			jq -c '.cgroups[0] | .blame // . | [.others_ns,
				(.neighbours[0].error_ns, .self_error_ns, .others_error_ns,
					.idle_error_ns | . / 32768)]' |
			prints '[3000000,5,10,2,0]'
	done
}

test_a_culprit_without_a_row_merges_into_others() {
	local host

	for host in a b; do
		{
			row /app 2 1
			blame /gone 1 2
			blame / 4 8
			blame others 16 32
		} | window "$host"
	done
	lockstat merge a b | grep ^blame | prints 'blame culprit=/ seat=0 ns=8000000 squares=16' \
		'blame culprit=others ns=34000000 squares=68'
}

exported_as_other() {
	lockstat export "$@" | sed -n 's,^lockstat_blame.*culprit=.//other.. ,,p'
}

test_others_is_all_that_a_lone_export_calls_other() {
	exported_as_other --max-culprits 1 --input "$SAVED" | prints 5
}

test_a_lone_export_does_not_fall_when_an_idle_child_goes() {
	{
		grep -v ^end "$SAVED"
		row /app/c 5 2
	} | with_end | exported_as_other --depth 1 --input - | prints 9.4
	exported_as_other --depth 1 --input "$SAVED" | prints
}

throttled_and_quota() {
	lockstat blame --input w --json | jq -c '.cgroups[] | {throttled_ns, quota_ns}'
}

test_time_under_a_quota_has_both_its_keys() {
	{
		row /app 2 1
		waits_1ms throttle 300
		waits_1ms preempt 100
		blame /hog 100
	} | window w
	throttled_and_quota | prints '{"throttled_ns":300000000,"quota_ns":300000000}'
	sed -i '/=throttle /d' w
	throttled_and_quota | prints '{"throttled_ns":null,"quota_ns":null}'
}
