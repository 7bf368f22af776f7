# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Does the kubelet's part for the DaemonSet's pod, with runc. Only for the guest.

DAEMONSET=/src/daemonset.json
IMAGE=/var/tmp/image
VOLUMES=/var/tmp/volumes

# As for a new pod. Host paths are checked before any container runs.
make_volumes() {
	local name path type

	rm -rf "$VOLUMES"
	while read -r name path type; do
		case $type in
		Directory) test -d "$path" ;;
		DirectoryOrCreate) mkdir -p "$path" ;;
		File) test -f "$path" ;;
		*) [[ $path != null ]] || mkdir -p "$VOLUMES/$name" ;;
		esac
	done < <(jq -r '.spec.template.spec.volumes[] |
		"\(.name) \(.hostPath.path) \(.hostPath.type)"' "$DAEMONSET")
}

# run_container NAME [RUNC-OPTION]...
run_container() {
	local minor=0

	[[ ! -e /dev/lockstat ]] || minor=$(stat -c %Lr /dev/lockstat)
	mkdir -p "/var/tmp/$1"
	jq -f /src/container.jq --arg name "$1" --arg root "$IMAGE" --arg volumes "$VOLUMES" \
		--arg all_caps "$(setpriv --list-caps | sed 's/.*/CAP_\U&/' | xargs)" \
		--argjson minor "$minor" --slurpfile seccomp /usr/share/containers/seccomp.json \
		"$DAEMONSET" >"/var/tmp/$1/config.json"
	runc run --bundle "/var/tmp/$1" "${@:2}" "$1"
}

run_init_containers() {
	local name

	make_volumes
	for name in $(jq -r '.spec.template.spec.initContainers[].name' "$DAEMONSET"); do
		run_container "$name" || return
	done
}

start_containers() {
	local name

	for name in $(jq -r '.spec.template.spec.containers[].name' "$DAEMONSET"); do
		run_container "$name" --detach &>"/var/tmp/$name.log"
	done
}

stop_containers() {
	local name

	for name in $(runc list -q); do
		cat "/var/tmp/$name.log"
		runc delete --force "$name"
	done
}

# status_of CONTAINER FIELD...: from /proc/PID/status.
status_of() {
	local field

	for field in "${@:2}"; do
		sed -n "s/^$field:\s*//p" "/proc/$(runc state "$1" | jq .pid)/status"
	done | xargs
}
