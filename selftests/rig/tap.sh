# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A test is a function, which fails at its first failing command.

set -uo pipefail
shopt -s inherit_errexit

KSFT_SKIP=4

# [AROUND=function] run_tests FUNCTION...: in order, printing TAP. AROUND is given
# each test's name, to run it within a fixture.
run_tests() {
	local test count=0 status began ignored

	# Called from within a condition, it would pass every test.
	ignored=$( (set -e; false; echo yes) & wait)
	[[ ! $ignored ]] || { echo 'Bail out! errexit is ignored here' && return 1; }

	echo "1..$#"
	for test; do
		began=$SECONDS
		(
			set -eE
			trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO failed: $BASH_COMMAND" >&2' ERR
			${AROUND:+"$AROUND"} "$test"
		) </dev/null 2>&1 | sed -u 's/^/# /'
		status=${PIPESTATUS[0]}
		case $status in
		0) echo "ok $((++count)) $test # $((SECONDS - began)) s" ;;
		"$KSFT_SKIP") echo "ok $((++count)) $test # SKIP" ;;
		*) echo "not ok $((++count)) $test # $((SECONDS - began)) s" ;;
		esac
	done
}

fail() {
	echo "$*" >&2
	return 1
}

# prints [LINE]...: the input is exactly those lines.
prints() {
	local IFS=$'\n' input

	input=$(cat && echo .)
	input=${input%.}
	same "${input%$'\n'}" "$*"
}

# same ACTUAL EXPECTED
same() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# exits STATUS COMMAND...
exits() {
	local status=0

	"${@:2}" || status=$?
	[[ $status == "$1" ]] || fail "exit status $status, expected $1: ${*:2}"
}

# has TEXT PART
has() {
	[[ $1 == *"$2"* ]] || fail "no '$2' in: $1"
}

# refuses MESSAGE COMMAND...: it fails, and says so.
refuses() {
	local output

	! output=$("${@:2}" 2>&1) || fail "succeeded: ${*:2}"
	has "$output" "$1"
}
