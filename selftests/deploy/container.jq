# SPDX-License-Identifier: GPL-2.0
# From a DaemonSet, runc's configuration for its container $name, as a kubelet and its
# runtime make it. $seccomp holds the runtime's default profile.

def mount($type; $at; $options): { type: $type, source: $type, destination: $at, options: $options };

def default_seccomp($caps): $seccomp[0] | { defaultAction, defaultErrnoRet, syscalls: [
	.syscalls[] | select(
		((.includes.caps // []) - $caps == []) and
		((.excludes.caps // []) | . - $caps == .) and
		((.includes.arches // ["amd64"]) | index("amd64"))) |
	{ names, action, args, errnoRet }] };

.spec.template.spec as $pod |
($pod.initContainers[], $pod.containers[] | select(.name == $name)) as $container |
($pod.securityContext + $container.securityContext) as $context |
($context.privileged // false) as $privileged |
(if $privileged then "rw" else "ro" end) as $access |
(if $privileged then $all_caps | split(" ")
 elif $context.capabilities.drop == ["ALL"] then [$context.capabilities.add[]? | "CAP_" + .]
 else error("\($name) keeps the runtime's capabilities") end) as $caps |
{
	ociVersion: "1.0.2",
	root: { path: $root, readonly: $context.readOnlyRootFilesystem },
	hostname: "lockstat-pod",
	process: {
		args: ($container.command + $container.args),
		cwd: ($container.workingDir // "/"),
		env: ["PATH=/usr/sbin:/usr/bin", ($container.env[]? | "\(.name)=\(.value)")],
		user: { uid: $context.runAsUser, gid: $context.runAsGroup },
		noNewPrivileges: ($context.allowPrivilegeEscalation == false),
		capabilities: { bounding: $caps, permitted: $caps, effective: $caps }
	},
	mounts: [
		mount("proc"; "/proc"; []), mount("tmpfs"; "/dev"; ["mode=755"]),
		mount("devpts"; "/dev/pts"; ["newinstance"]),
		mount("sysfs"; "/sys"; [$access]), mount("cgroup"; "/sys/fs/cgroup"; [$access]),
		($container.volumeMounts[] as $use | $pod.volumes[] | select(.name == $use.name) |
		 mount("bind"; $use.mountPath; ["rbind", if $use.readOnly then "ro" else "rw" end]) +
		 { source: (.hostPath.path // "\($volumes)/\(.name)") })
	],
	linux: ({
		cgroupsPath: "/lockstat-pod/\($name)",
		namespaces: ["mount", "ipc", "uts", (select($pod.hostNetwork | not) | "network"),
			     (select($pod.hostPID | not) | "pid"), (select($privileged | not) | "cgroup") |
			     { type: . }],
		resources: { devices: [{ allow: $privileged, access: "rwm" }] }
	} + if $privileged then {
		devices: [{ path: "/dev/lockstat", type: "c", major: 10, minor: $minor, fileMode: 256 }]
	} else {
		seccomp: default_seccomp($caps),
		maskedPaths: ["/proc/kcore", "/proc/keys", "/proc/timer_list", "/sys/firmware"],
		readonlyPaths: ["/proc/sys", "/proc/sysrq-trigger"]
	} end)
}
