# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the benchmarks share: their cgroups, and starting, stopping and proving
# the tools that they compare.
#
#   begin_benchmark
#   make_cgroups a b
#   start_tool TOOL
#   ...run a workload in "$GROUP/a", and count its sleeps...
#   stop_tool SLEEPS [LOCK-SLEEPS]

set -euo pipefail
shopt -s inherit_errexit

DEFAULT_TOOLS='lockstat runqlat runqlat+futexctn'
ALL_TOOLS="$DEFAULT_TOOLS offcputime record record-cpu record-min record-all record-no-stacks serve"
TOOLS=${BENCH_TOOLS:-$DEFAULT_TOOLS}
TOOLS=${TOOLS//,/ }

CGROUPS=/sys/fs/cgroup
GROUP_PATH=/lockstat-bench
GROUP=$CGROUPS$GROUP_PATH

# Under -icount shift=0 a nanosecond is an instruction, and there is no noise.
# shellcheck disable=SC2034 # for the scripts that source this one
case ${PROFILE:-} in
icount0 | icount0x2) UNIT=instructions ;;
*) UNIT=nanoseconds ;;
esac

declare -A running=()
loaded='' enabled_cpu=''

die() {
	echo "bench: $*" >&2
	exit 2
}

# check_names CHOSEN KNOWN
check_names() {
	local name

	for name in $1; do
		[[ " $2 " == *" $name "* ]] || die "'$name' is not one of: $2"
	done
}

remove_cgroups() {
	[[ ! -d $GROUP ]] || find "$GROUP" -depth -type d -delete
}

clean_up() {
	set +e
	if ((${#running[@]})); then
		kill "${running[@]}"
		wait "${running[@]}"
	fi
	[[ ! $loaded ]] || rmmod lockstat
	remove_cgroups
	[[ ! $enabled_cpu ]] || echo -cpu >"$CGROUPS/cgroup.subtree_control"
	rm -rf "$work"
}

# Check the machine, and make the scratch folder $work.
begin_benchmark() {
	check_names "$TOOLS" "$ALL_TOOLS"
	((EUID == 0)) || die "loading the tools needs root"
	[[ -e $CGROUPS/cgroup.controllers ]] || die "$CGROUPS is not cgroup v2"
	[[ ! -e /sys/module/lockstat ]] ||
		die "lockstat is loaded, so nothing can be measured bare; rmmod it first"
	work=$(mktemp -d)
	trap clean_up EXIT
}

# make_cgroups NAME...: in $GROUP, under the cpu controller, as containers are.
make_cgroups() {
	mkdir -p "$GROUP"
	if ! grep -qw cpu "$CGROUPS/cgroup.subtree_control"; then
		echo +cpu >"$CGROUPS/cgroup.subtree_control"
		enabled_cpu=yes
	fi
	echo +cpu >"$GROUP/cgroup.subtree_control"
	(cd "$GROUP" && mkdir -p "$@")
}

# prove TOOL SEEN MADE WHAT [PERCENT]: a tool that missed the workload would look cheap.
prove() {
	(($2 * 100 >= $3 * ${5:-99})) || die "$1 saw only $2 of $3 $4"
	echo "  $1 counted $2 $4; the workload slept $3 times" >&2
}

load_module() {
	if [[ ${BENCH_MODULE:-} ]]; then
		insmod "$BENCH_MODULE"
	else
		modprobe lockstat
	fi
	loaded=yes
}

unload_module() {
	rmmod lockstat
	loaded=''
}

# booked METRIC: lockstat's samples in the benchmark's cgroups.
booked() {
	awk -v group="path=$GROUP_PATH/" -v metric="metric=$1" '
		$1 ~ /^(cgroup|retired|overflow)$/ { ours = index($2, group) == 1 }
		ours && $1 == "hist" && $2 == metric { n += substr($3, 7) }
		END { print n + 0 }' /dev/lockstat
}

# start NAME READY COMMAND...: run it in the background, with its output in
# $work/NAME, and return once "READY NAME" succeeds.
start() {
	local deadline=$((SECONDS + 60))

	# Emptied here, or READY could see what the last one wrote.
	: >"$work/$1"
	"${@:3}" >"$work/$1" 2>&1 &
	running[$1]=$!
	until "$2" "$1"; do
		((SECONDS < deadline)) || die "$1 was not ready in a minute"
		kill -0 "${running[$1]}" 2>/dev/null || die "$1 failed: $(<"$work/$1")"
		sleep 0.5
	done
}

# stop NAME SIGNAL
stop() {
	kill "-$2" "${running[$1]}"
	wait "${running[$1]}" || true
	unset "running[$1]"
}

# Once it is attached, a tracer sleeps until it is interrupted. On 5.10 wchan is
# always 0.
is_attached() {
	grep -qs nanosleep "/proc/${running[$1]}/stack"
}

start_tracer() {
	local program

	program=$(type -P "$1-libbpf" "$1" | sed -n 1p || true)
	[[ $program ]] || die "no $1; install libbpf-tools or set BENCH_TOOLS"
	start "$1" is_attached "$program"
}

# stop_tracer NAME MADE WHAT: its histograms have lines like "4 -> 7 : 12 |**|".
stop_tracer() {
	stop "$1" INT
	prove "$1" "$(awk '$2 == "->" { n += $5 } END { print n + 0 }' "$work/$1")" \
		"$2" "$3"
}

# It prints each stack, then "- NAME (PID)", then its microseconds.
stop_offcputime() {
	local us

	stop offcputime INT
	us=$(awk 'ours { us += $1 } { ours = $1 == "-" && $2 == "workload" }
		END { print us + 0 }' "$work/offcputime")
	((us)) || die "offcputime saw no stack of the workload"
	echo "  offcputime gave stacks to $us us of the workload's waits" >&2
}

is_recording() {
	grep -qsE ': (recording|keeping)' "$work/$1"
}

# It shares the CPU with the workload, and must keep up for its work to be counted.
start_recorder() {
	echo 10 >"$GROUP/cpu.weight"
	start recorder is_recording lockstat-trace "$@"
}

record_with() {
	start_recorder record --cgroup "$GROUP_PATH" --output "$work/recording" "$@"
}

# stop_recorder SLEEPS LOCK-SLEEPS
stop_recorder() {
	local report source=(--input "$work/recording")

	# A workload may have no wait that passes --min.
	sh -c 'echo 0 >"$1"; sleep 0.01' - "$(find "$GROUP"/*/cgroup.procs -print -quit)"
	stop recorder TERM
	echo 100 >"$GROUP/cpu.weight"
	tail -n 1 "$work/recorder" | sed 's/^/  /' >&2
	[[ ! -d $work/profile ]] || source=(--dir "$work/profile" --since 24h)
	report=$(lockstat-trace locks "${source[@]}" --top 0 --json 2>/dev/null)
	jq -e '.recording | .waits > 0 and .lost_waits + .lost_stacks == 0' <<<"$report" \
		>/dev/null || die "lockstat-trace lost some, so it did less work than it should"

	if [[ -d $work/profile && $2 ]]; then
		# An estimate of a count from a few hundred stacks.
		prove 'the profile' "$(jq '[.locks[].wait.count] | add' <<<"$report")" "$2" \
			'lock waits' 75
	elif jq -e '.recording | .min_ns == 0 and (.chosen_only | not)' <<<"$report" >/dev/null; then
		prove lockstat-trace "$(jq .recording.waits <<<"$report")" "$1" waits
	fi
	rm -rf "$work"/{recording,profile}
}

# start_tool TOOL, which may be "bare".
start_tool() {
	echo "Measuring: $1" >&2
	[[ $1 != lockstat && $1 != record* && $1 != serve ]] || load_module
	case $1 in
	record) record_with ;;
	record-cpu) record_with --cpu ;;
	record-min) record_with --min 1ms ;;
	record-all) record_with --all-stacks --buffer 64M ;;
	record-no-stacks) record_with --no-stacks ;;
	serve) start_recorder serve --dir "$work/profile" ;;
	offcputime) start_tracer offcputime ;;
	esac
	[[ $1 != runqlat* ]] || start_tracer runqlat
	[[ $1 != *futexctn ]] || start_tracer futexctn
}

# stop_tool SLEEPS [LOCK-SLEEPS]: the tool must have seen that many sleeps in
# $GROUP's children, of which so many were on a lock.
stop_tool() {
	local sleeps=$1 lock_sleeps=${2:-}

	[[ ! ${running[recorder]:-} ]] || stop_recorder "$sleeps" "$lock_sleeps"
	[[ ! ${running[offcputime]:-} ]] || stop_offcputime
	[[ ! ${running[futexctn]:-} || $lock_sleeps ]] || stop futexctn INT
	[[ ! ${running[futexctn]:-} ]] ||
		stop_tracer futexctn "$lock_sleeps" 'futex waits'
	[[ ! ${running[runqlat]:-} ]] ||
		stop_tracer runqlat "$sleeps" 'run-queue waits'
	[[ $loaded ]] || return 0
	prove lockstat "$(booked wakeup)" "$sleeps" wakeups
	[[ ! $lock_sleeps ]] ||
		prove lockstat "$(booked lock_handoff)" "$lock_sleeps" 'lock handoffs'
	unload_module
}
