#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From 'record --cpu' to holders, paths and fixes, on programs of known shapes.

# shellcheck source=selftests/kselftest/lib/trace.sh
. "${0%/*}/lib/trace.sh"

# The prediction is judged by the program's own clock, with the change really made.
test_a_pipeline_of_processes() {
	need_cheap_stacks
	before=$("$HERE/shapes" pipeline 1 150 none)
	after=$("$HERE/shapes" pipeline 1 150 transform)
	record --cpu --stack-rate 1000 -- "$HERE/shapes" pipeline 1 150 none
	best=$(query whatif '.candidates[0] | "\(1000 * .relative_gain | round) \(.name)"')
	same "${best#* }" fn:transform
	near 'gain in thousandths' "${best%% *}" $((1000 - 1000 * after / before)) 25
	# Which stage ends last is the scheduler's choice, so the pipe is asked for.
	has "$(lockstat-trace why --folded | grep -F ';transform;')" '(child)'
	has "$(lockstat-trace why --folded --site await_block | grep -F ';transform;')" '(pipe)'
}

test_a_holder_in_its_function() {
	# On one CPU, only one round in twenty gives a sample of a holder that is waited for.
	record --cpu --stack-rate 1000 -- "$HERE/shapes" section 1 1000 none
	query locks '.locks[0] | .name + " " + first(.holder[] | select(.activity == "cpu")).name' |
		prints 'ledger post'
}

run_cases "$@"
