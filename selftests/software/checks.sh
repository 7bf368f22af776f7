# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests ask of lockstat about /app. Each check prints its figures.

REPORT=/tmp/report.json
TOLERANCE=0.15
MAX_IDLE_THREADS=0.05

field() {
	jq -r "$1" "$REPORT"
}

# holds JQ-CONDITION: of the last report.
holds() {
	jq -e "$1" "$REPORT" >/dev/null ||
		fail "not $1 in $(jq -c 'del(.recording, .host, .drops, .memory, .io, .cpu, .quota, .window)' "$REPORT")"
}

# measure COMMAND...: keep its JSON, and set TRUTH to the mean number of threads
# that waited meanwhile, by the program's account.
measure() {
	local before=''

	[[ ! -s $ACCOUNT ]] || before=$(tail -n 1 "$ACCOUNT")
	"$@" >"$REPORT"
	[[ ! $before ]] || TRUTH=$(echo "$before $(tail -n 1 "$ACCOUNT")" |
		mawk '{ print ($4 - $2) / ($3 - $1) }')
}

diagnose() {
	measure lockstat diagnose --cgroup /app --json "$@"
}

locks() {
	measure lockstat-trace record --cgroup /app --duration 5s -o /tmp/app.rec 2>/dev/null
	lockstat-trace locks -i /tmp/app.rec --json >"$REPORT"
}

# near WHAT JQ-FIGURE: it agrees with the account.
near() {
	printf '%s: %.2f threads, against %.2f\n' "$1" "$(field "$2")" "$TRUTH"
	holds "$TRUTH > 0.5 and (($2) / $TRUTH - 1 | fabs) < $TOLERANCE"
}

# few WHAT JQ-FIGURE
few() {
	printf '%s: %.4f threads on locks\n' "$1" "$(field "$2")"
	holds "($2) < $MAX_IDLE_THREADS"
}

threads_in() {
	echo "($1 | .wait.total_ns) / .recording.duration_ns"
}

# contended NAME-PATTERN [SITE-PATTERN]: both commands put that lock first.
contended() {
	local first='first(.stacks.sleeps[] | select(.cause == "lock"))'

	diagnose
	holds '.verdict == "lock-bound" and (.locks.deadlocked | not)'
	holds "$first | (.name | test(\"$1\")) and (.site | test(\"${2:-$1}\"))"
	near "diagnose, $(field "$first.name")" "$first.mean_threads"

	locks
	holds ".locks[0] | (.name | test(\"$1\")) and
		(.waiting_sites[0].site | test(\"${2:-$1}\"))"
	near locks "$(threads_in '.locks[0]')"
}

no_lock_verdict() {
	holds 'all(.findings[]; .verdict | startswith("lock-") | not) and
		(.locks.deadlocked | not)'
}

module_sees_no_lock() {
	diagnose --no-stacks
	no_lock_verdict
	few 'the module alone' .mean_threads.lock_wait
	holds '.waiting.lock.oldest_ns < 1e8'
}

stacks_see_no_lock() {
	diagnose
	holds .stacks.taken
	no_lock_verdict
	few diagnose .stacks.mean_threads.lock
	locks
	few locks "([$(threads_in '.locks[]')] | add) // 0"
}

uncontended() {
	module_sees_no_lock
	stacks_see_no_lock
	holds '.pauses + .resources | all(.wait.total_ns < 25e7)'
}

# deadlocked SITE-PATTERN
deadlocked() {
	diagnose
	holds '.verdict == "lock-bound" and .locks.deadlocked'
	holds "first(.stacks.sleeps[] | select(.cause == \"lock\")).site | test(\"$1\")"
}

# With its default settings, and long enough to have met the program's call sites.
serve() {
	load lockstat-trace serve --dir /tmp/profile
	sleep 15
}
