# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What every test script sources. A case is a function named test_CASE, or
# test_VARIANT.CASE. It runs in an empty folder and has a cgroup of its own, with the
# cpu controller enabled for its children. Helpers name cgroups relative to that one.
#
# The Makefile puts the scripts, their workloads and tap.sh in one folder. Run them there.

# shellcheck disable=SC2034 # for the scripts
USEC=1000 MSEC=1000000 SEC=1000000000 NAPS=10 CGROUP_MOUNT=/sys/fs/cgroup \
	ID=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
HERE=$(cd "${0%/*}" && pwd)
# Only a hang should reach this, however slow the machine.
TIMEOUT_SECONDS=300

# shellcheck source=selftests/rig/tap.sh
. "$HERE/lib/tap.sh"

# run_cases [-t CASE]: the last line of a script.
run_cases() {
	local line file cases=()

	((EUID == 0)) || fail 'these tests need root' || exit
	[[ -e /sys/module/lockstat ]] ||
		fail "lockstat is not loaded; run 'modprobe lockstat'" || exit
	parameters=()
	for file in /sys/module/lockstat/parameters/*; do
		read -r line <"$file"
		parameters+=("${file##*/}=$line")
	done
	while read -r line; do
		[[ $# != 0 && $line != *."$2" ]] || cases+=("$line")
	done < <(sed -n "s/^test_\(.*\)() {$/${0##*/}.\1/p" "$0")
	AROUND=in_sandbox run_tests "${cases[@]}"
}

# Leaves the machine as the case found it, however that ends.
in_sandbox() {
	SANDBOX=$(mktemp -d)
	# A path that was used before would carry on its old counters.
	CGROUP=/lockstat-test.${EPOCHREALTIME//[!0-9]/}
	group=''
	trap leave_sandbox EXIT
	delegate_from_root cpu
	mkdir "$SANDBOX/work" "$CGROUP_MOUNT$CGROUP"
	cgroup_write '' cgroup.subtree_control +cpu
	cd "$SANDBOX/work" || return

	# In a process group, so that all that it starts can be ended with it.
	set -m
	{
		time_out &
		"test_${1#*.}"
	} &
	group=$!
	set +m
	wait "$group" || exit
}

time_out() {
	sleep "$TIMEOUT_SECONDS"
	echo "timed out after $TIMEOUT_SECONDS s"
	kill -KILL 0
}

leave_sandbox() {
	local path text

	cd /
	[[ ! $group ]] || kill -KILL -- "-$group" 2>/dev/null || true
	[[ ! -d $CGROUP_MOUNT$CGROUP ]] || cgroup_remove ''
	[[ ! -e $SANDBOX/undo ]] || while read -r path text; do
		echo "$text" >"$path"
	done <"$SANDBOX/undo"
	if [[ -d $SANDBOX/disk ]] && mountpoint -q "$SANDBOX/disk"; then
		umount --lazy "$SANDBOX/disk"
	fi
	[[ ! -e $SANDBOX/unloaded ]] || module_restore
	rm -rf "$SANDBOX"
}

# override PATH TEXT UNDO: writes TEXT now and, if that works, UNDO after the case.
override() {
	echo "$2" >"$1" || return
	echo "$1 $3" >>"$SANDBOX/undo"
}

# mount_disk SIZE: a small disk at ../disk, which goes when the case does.
mount_disk() {
	mkdir "$SANDBOX/disk"
	mount -t tmpfs -o "size=$1,mode=755" none "$SANDBOX/disk"
}

module_unload() {
	: >"$SANDBOX/unloaded"
	[[ ! -e /sys/module/lockstat ]] || rmmod lockstat
}

# Loads it with the parameters that it had at first.
module_restore() {
	eventually module_unload
	modprobe lockstat "${parameters[@]}"
	rm "$SANDBOX/unloaded"
}

# delegate_from_root CONTROLLER
delegate_from_root() {
	local control=$CGROUP_MOUNT/cgroup.subtree_control

	[[ " $(<"$control") " == *" $1 "* ]] || override "$control" "+$1" "-$1"
}

# Creates missing ancestors too; the cgroup may exist already.
cgroup_create() {
	[[ -d $CGROUP_MOUNT$CGROUP/$1 ]] || mkdir -p "$CGROUP_MOUNT$CGROUP/$1"
}

# cgroup_write CGROUP FILE TEXT
cgroup_write() {
	echo "$3" >"$CGROUP_MOUNT$CGROUP/$1/$2"
}

# cgroup_limit CGROUP QUOTA-NS PERIOD-NS: creates it, and gives it a quota.
cgroup_limit() {
	cgroup_create "$1"
	cgroup_write "$1" cpu.max "$(($2 / USEC)) $(($3 / USEC))"
}

# With its descendants, and all that runs there.
cgroup_remove() {
	local folder=$CGROUP_MOUNT$CGROUP/$1 child

	# A task has to run in order to die.
	[[ ! -e $folder/cpu.max ]] || cgroup_write "$1" cpu.max max
	for child in "$folder"/*/; do
		[[ ! -d $child ]] || cgroup_remove "${child#"$CGROUP_MOUNT$CGROUP/"}"
	done
	eventually kill_and_remove "$folder"
}

kill_and_remove() {
	local members

	mapfile -t members <"$1/cgroup.procs"
	((${#members[@]} == 0)) || kill -KILL "${members[@]}" 2>/dev/null || true
	rmdir "$1" 2>/dev/null
}

# Moves the calling shell.
cgroup_enter() {
	cgroup_create "$1"
	cgroup_write "$1" cgroup.procs 0
}

# exec_in CGROUP COMMAND...: for a subshell.
exec_in() {
	cgroup_enter "$1"
	exec "${@:2}"
}

# start_chore CGROUP CPU CHORE...: sets pid, once it is under way. See workloads/chores.c.
start_chore() {
	read -r pid < <(exec_in "$1" "$HERE/chores" "${@:2}")
}

# Books NAPS park_wait samples in the cgroup.
nap_in() {
	(exec_in "$1" "$HERE/chores" 0 naps "$NAPS" 2000)
}

# Names the cgroup crio-$ID as the container "app" of the pod shop/web.
name_pod() {
	mkdir logs
	ln -s gone "logs/web_shop_app-$ID.log"
	export LOCKSTAT_CONTAINER_LOGS=logs
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

skip() {
	echo "$*"
	exit "$KSFT_SKIP"
}

need_cpus() {
	(($(nproc) >= $1)) || skip "needs $1 CPUs"
}

need_metric() {
	local line

	line=$(grep -m1 "^metric name=$1 " /dev/lockstat)
	[[ $line == *' available=1'* ]] || skip "no $1 metric: ${line#* reason=}"
}

# eventually COMMAND...: polls for a minute, which a stalled guest may need. Errexit
# does not hold in COMMAND.
eventually() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || fail "never came true: $*" || return
		sleep 0.1
	done
}

# These three print the figure beside the truth either way. Arithmetic would take
# the empty output of a failed command for 0, so they insist on numbers.

# near WHAT MEASURED TRUTH PERCENT
near() {
	are_numbers "$@"
	report_check "$1: $2, truth $3 ($4% allowed)" \
		$((100 * ($2 > $3 ? $2 - $3 : $3 - $2) <= $3 * $4))
}

# in_range WHAT MEASURED LOW HIGH
in_range() {
	are_numbers "$@"
	report_check "$1: $2, truth $3 to $4" $(($2 >= $3 && $2 <= $4))
}

# at_least WHAT MEASURED LOW
at_least() {
	are_numbers "$@"
	report_check "$1: $2, at least $3" $(($2 >= $3))
}

are_numbers() {
	local word

	for word in "${@:2}"; do
		[[ $word == +([0-9]) ]] || fail "$1: '$word' is no number"
	done
}

report_check() {
	(($2)) || fail "  WRONG $1"
	echo "  $1"
}
