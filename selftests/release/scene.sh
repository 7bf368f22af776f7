# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What runs in the guest, on its one CPU:
#
#   $API    a spinner, under its parent's quota of 20 ms in 100
#   $BATCH  a spinner with no limit
#   $APP    a Kubernetes container, for the caller to fill

CGROUPS=/sys/fs/cgroup
SHOP=/shop.slice
API=$SHOP/api.service
BATCH=/batch
POD=/kubepods.slice/kubepods-pod0b8f6a52_6c1e_4c0b_9d57_2f1f0e6c7a11.slice
CONTAINER_ID=$(printf %064d 7)
APP=$POD/cri-containerd-$CONTAINER_ID.scope

# use_build FOLDER: run its programs from memory, since a page fault that goes
# to the host would be a wait that no test expects.
use_build() {
	mkdir -p /tmp/bin
	cp "$1"/{lockstat,lockstat-trace} build/release/contend /tmp/bin
	PATH=/tmp/bin:$PATH
}

make_cgroups() {
	local parent

	mkdir -p "$CGROUPS"{"$API","$BATCH","$APP"} /var/log/containers
	for parent in '' "$SHOP" "${POD%/*}" "$POD"; do
		echo +cpu +cpuset +memory +io >"$CGROUPS$parent/cgroup.subtree_control"
	done
	echo 20000 100000 >"$CGROUPS$SHOP/cpu.max"
	touch "/var/log/containers/web_shop_app-$CONTAINER_ID.log"
}

# inside CGROUP COMMAND...
inside() (
	echo 0 >"$CGROUPS$1/cgroup.procs"
	exec "${@:2}"
)

# start CGROUP COMMAND...: return once it is in there.
start() {
	(inside "$@" </dev/null >/dev/null 2>&1 &)
	await "$1" 'populated 1'
}

# spin CGROUP
spin() {
	start "$1" sh -c 'while :; do :; done'
}

# await CGROUP EVENT
await() {
	until grep -qx "$2" "$CGROUPS$1/cgroup.events"; do
		sleep 0.02
	done
}

# freeze 0|1 CGROUP...
freeze() {
	local cgroup

	for cgroup in "${@:2}"; do
		echo "$1" >"$CGROUPS$cgroup/cgroup.freeze"
		await "$cgroup" "frozen $1"
	done
}

# empty CGROUP...
empty() {
	local cgroup

	for cgroup; do
		echo 1 >"$CGROUPS$cgroup/cgroup.kill"
		await "$cgroup" 'populated 0'
	done
}
