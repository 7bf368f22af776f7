# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A Debian system as an operator has it, with systemd, DKMS and Prometheus. It is
# the guest's disk, and on the host it lends its tools to the quicker tests.

SYSTEM_PACKAGES=(systemd systemd-sysv udev dbus kmod procps acl jq curl git
	linux-image-amd64 linux-headers-amd64 tiny-initramfs dkms
	busybox-static cpio xz-utils
	prometheus promtool prometheus-node-exporter
	build-essential debhelper dh-dkms lintian bash-completion
	pkgconf libdw-dev libiberty-dev libjson-c-dev libprotobuf-c-dev
	protobuf-c-compiler zlib1g-dev musl-tools rpm rpmlint gpg-agent
	runc golang-github-containers-common)

fill_system() {
	local folder slim=()

	# An emulated depmod would spend minutes on modules that no guest loads.
	for folder in sound 'net/[a-z]*' 'drivers/[ac-uw-z]*' 'fs/[a-df-mp-z]*'; do
		slim+=("--dpkgopt=path-exclude=/usr/lib/modules/*/kernel/$folder/*")
	done
	say FETCH "a system with systemd and Prometheus, from Debian $2 (once)"
	install_disk_and_tree "$1" "$2" --include="${*:3}" "${slim[@]}"
}

# Prints a folder that holds the system twice: as tree/ and as root.img.
system() {
	cached system fill_system "$SUITE" "${SYSTEM_PACKAGES[@]}"
}

# as_system_root COMMAND...: run it as root in a throw-away copy of $SYSTEM. In
# its own namespaces it has no power over the host's kernel, and no network.
as_system_root() {
	local copy status=0

	need_packages bubblewrap
	copy=$(mktemp -d "$CACHE/scratch.XXXXXX")
	# Links will do for /usr, where files are replaced and never rewritten.
	cp -al "$SYSTEM"/tree/{usr,boot,bin,sbin,lib,lib64} "$copy"
	cp -a "$SYSTEM"/tree/{etc,var,run,root} "$copy"
	bwrap --unshare-all --unshare-user --uid 0 --gid 0 --cap-drop ALL \
		--cap-add CAP_DAC_OVERRIDE --die-with-parent --clearenv \
		--bind "$copy" / --dev /dev --bind /proc /proc --tmpfs /tmp \
		--ro-bind "$TOP" "$TOP" --bind "$TOP/build" "$TOP/build" \
		--chdir "$TOP" --setenv PATH /usr/local/bin:/usr/sbin:/usr/bin \
		--setenv HOME /root --setenv LC_ALL C.UTF-8 "$@" || status=$?
	rm -rf "$copy"
	return "$status"
}

# boot_system SHARE JOB: boot $SYSTEM with systemd, and run SHARE/test-guest.
# SHARE takes the checkout's place, so the guest has only what it installs.
boot_system() {
	rm -rf "$2"
	mkdir -p "$2"
	install -D "$TOP/selftests/deploy/guest-init" -t "$1/selftests/rig"
	# The system brings its own kernel, which its headers are sure to match.
	DISK=$SYSTEM describe_machine smp "$SYSTEM/tree"
	TOP=$1 attach "$2" "$2"
	timeout --foreground -k 5 "${TIMEOUT:-3600}" "$QEMU" "${MACHINE[@]}" \
		"${HOST_SIDE[@]}" -smp 2 -m 3G -global virtio-blk-device.serial=run \
		-chardev file,id=terminal,path=/dev/null \
		-chardev file,id=output,path=/dev/stdout | cat
	"$RIG/kernel-warnings" "$2/console.log" |
		sed 's/^/@@ fail the kernel warned: /' || true
}
