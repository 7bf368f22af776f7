# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Units, containers and pods are shown and selected by name.
#
# The kubelet's logs are read only with a live module, so the "k8s" lines are written
# here. ../unit/names.c checks that the logs give these same cgroups these names.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

HEX16=0123456789abcdef
ID=$HEX16$HEX16$HEX16$HEX16
ID2=$HEX16$HEX16${HEX16}2222222222222222
ID3=$HEX16$HEX16${HEX16}3333333333333333
TASK=$HEX16$HEX16
POD_UID=5f1c2a3b-0d4e-4f5a-8b6c-7d8e9f0a1b2c
POD=/kubepods/pod$POD_UID
STRAY=/containerd.service/kubepods-pod${POD_UID//-/_}.slice:cri-containerd:

# Writes the file "host", whose rows after the root's are the input.
host() {
	{
		row / 1 0
		cat
	} | totals i 9 >host
}

# pod_row PATH ROW PARENT [CONTAINER]: a cgroup of the pod shop/web-0.
pod_row() {
	row "${@:1:3}"
	echo "k8s namespace=shop pod=web-0${4:+ container=$4}"
}

# selected OPTION...
selected() {
	lockstat --input host --json "$@" | jq -r .root
}

test_of_pods_are_shown_and_selected() {
	{
		pod_row "$POD" 2 1
		pod_row "$POD/$ID" 3 2 my-app
		wakeups 3 30
		pod_row "$POD/$ID2" 4 2 proxy
		wakeups 2 20
		pod_row "$POD/$ID3" 5 2
		wakeups 1 10
		row /other 6 1
		wakeups 9 90
	} | host
	lockstat --input host --json --pod shop/web-0 |
		jq -c '.root, (.cgroups[].names | [.k8s_namespace, .k8s_pod, .k8s_container])' |
		prints "\"$POD\"" '["shop","web-0","my-app"]' '["shop","web-0","proxy"]' \
			'["shop","web-0",null]'
	selected --pod shop/web-0/proxy | prints "$POD/$ID2"
	lockstat --input host | grep -o '^shop/[^ ]*' |
		prints shop/web-0/my-app shop/web-0/proxy shop/web-0
	selected --pod $' shop/web-0 \r' | prints "$POD"
	rejects NAMESPACE/NAME lockstat --input host --pod ' '
	rejects 'no cgroup belongs' lockstat --input host --pod shop/web
	rejects NAMESPACE/NAME lockstat --input host --pod web-0
	selected --container "cri-o://$ID2" | prints "$POD/$ID2"
}

test_of_containers_outside_their_pod() {
	{
		pod_row "$POD" 2 1
		pod_row "$STRAY$ID" 3 1 my-app
	} | host
	selected --pod shop/web-0 | prints "$STRAY$ID"

	{
		pod_row "$STRAY$ID" 3 1 my-app
		pod_row "$STRAY$ID2" 4 1 proxy
	} | host
	rejects 'is both' lockstat --input host --pod shop/web-0
}

test_of_pods_with_long_names() {
	local length

	for length in 174 230; do
		{
			pod_row "$POD" 2 1
			pod_row "$POD/$ID" 3 2 my-app
			wakeups 3 30
		} | sed "s/web-0/$(printf '%0*d' "$length" 0)/" | host
		lockstat --input host --json |
			jq '.cgroups[].names | select(.k8s_pod) | .k8s_container' |
			prints '"my-app"'
	done
}

test_of_pods_without_logs_of_containers() {
	{
		pod_row "$POD" 2 1
		pod_row "$POD/$ID" 3 2
		wakeups 3 30
	} | host
	selected --pod shop/web-0 | prints "$POD"
	lockstat --input host --json | jq '.cgroups[].names | select(.k8s_pod) | .k8s_container' |
		prints null

	{
		pod_row "$POD" 2 1
		pod_row "$STRAY$ID" 3 1
	} | host
	selected --pod shop/web-0 | prints "$STRAY$ID"
}

test_of_sandboxed_pods() {
	# Kata: no cgroup has a container's id.
	{
		pod_row "/kata_overhead/$ID2" 2 1
		wakeups 1 10
		pod_row "$POD" 3 1
		pod_row "$POD/kata_$ID2" 4 3
		wakeups 3 30
	} | host
	lockstat --input host --json | jq -r '.cgroups[].names.k8s_pod' | prints web-0 web-0
	selected --pod shop/web-0 | prints "$POD"
	rejects 'Under Kata' lockstat --input host --pod shop/web-0/my-app

	# gVisor: the container's cgroup is there, and empty.
	{
		echo 'threads core_scheduled=0'
		row / 1 0
		pod_row "$POD" 2 1
		pod_row "$POD/$ID2" 3 2
		wakeups 3 30
		pod_row "$POD/$ID" 4 2 my-app
	} | totals i 9 >host
	selected --pod shop/web-0 | prints "$POD"
	rejects '--pod shop/web-0' lockstat diagnose --input host --pod shop/web-0/my-app
	rejects sandbox lockstat diagnose --input host --container "$ID"
}

test_of_containers_select_them() {
	local ecs=/ecs/$TASK/$TASK

	{
		row "$ecs-123" 2 1
		row "$ecs-12" 3 1
		row "/a.service/libpod-payload-f$HEX16$HEX16${HEX16}123456789abcdef" 4 1
	} | host
	selected --container "$TASK-12" | prints "$ecs-12"
	selected --container "ecs:$TASK-123" | prints "$ecs-123"
	rejects 'give more of it' lockstat --input host --container "$TASK"
	selected --container podman:f0123456789a | cut -c-20 | prints /a.service/libpod-pa
}

test_lead_for_victims_and_culprits() {
	{
		row /system.slice/backup.service 2 1
		ran
		pod_row "$POD" 3 1
		pod_row "$POD/$ID" 4 3 app
		waits_1ms wakeup 8000
		blame /system.slice/backup.service 8000
	} | window w
	lockstat blame --top 1 --input w | grep -o '^shop/[a-z0-9/-]*\| backup.service' |
		sed -n 1,2p | prints shop/web-0/app ' backup.service'
	lockstat diagnose --input w |
		grep -o 'kubepods\|system.slice\|backup.service ran\|blame --pod [^ ]*' |
		prints 'backup.service ran' 'blame --pod shop/web-0/app'

	sed -i '1s/window/snapshot/; /^window/d' w
	lockstat export --exclude /system.slice --input w | grep -o ',\(culprit_\)\?name=.*' |
		prints ',culprit_name="(other)"} 1' ',culprit_name="backup.service"} 1' \
			',name="(other)"} 1' ',name="/"} 1' ',name="shop/web-0/app"} 1'
}

# labels FILE: the path and the name in each of the export's series that has both.
labels() {
	lockstat export --input "$1" |
		sed -nE 's/^[a-z_]*_info\{([a-z]*="[^"]*").*,([a-z_]*name="[^"]*").*/\1 \2/p'
}

test_of_catch_alls_are_alike_and_their_paths_are_not() {
	{
		echo overflow
		wakeups 5 50
		row / 1 0
	} | totals i 9 >full
	lockstat --input full | grep -oE '^[^ ]*\((other|overflow)\)( //)?' | sort -u |
		prints '(other)'
	lockstat --input full --json | jq -c '.cgroups[] | [.path, .name]' |
		prints '["(overflow)","(other)"]'

	{
		echo 'metric name=blame available=1'
		row / 1 0
		row /db.service 2 1
		row /stray 3 1
		wakeups 3 30
	} | totals i 9 >host
	lockstat merge host --by unit >merged
	lockstat --input merged | grep -oE '^[^ ]*\(other\)( //)?' | prints '(other)'
	lockstat --input merged --json | jq -c '.cgroups[] | [.path, .name]' |
		prints '["/(other)","(other)"]'
	labels merged | grep other | prints 'culprit="//other" culprit_name="(other)"' \
		'cgroup="(overflow)" name="(other)"' 'cgroup="/(other)" name="(other)"'
}
