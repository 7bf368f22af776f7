# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The arm64 guest. Its packages are only unpacked and its programs are
# cross-compiled, so the host runs no arm64 code outside the guest.

CROSS_PACKAGES=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross
	gcc-arm-linux-gnueabihf libc6-dev-armhf-cross rustc protobuf-c-compiler
	{libstd-rust-dev,libdw-dev,libiberty-dev,libjson-c-dev,libprotobuf-c-dev,zlib1g-dev}:arm64)

# shellcheck disable=SC2034 # for build
CROSS_VARIABLES=(CC=aarch64-linux-gnu-gcc CC32=arm-linux-gnueabihf-gcc CXX=
	RUSTC='rustc --target aarch64-unknown-linux-gnu -C linker=aarch64-linux-gnu-gcc')

fill_arm64_disk() {
	local tools tree=$1/tree

	tools=$(build_root)
	say FETCH "the arm64 guest's programs, from Debian $2 (once)"
	bootstrap command "$2" "$tree" --mode=chrootless --variant=extract \
		--skip=check/chrootless --architectures=arm64 --include="${*:3}"
	# What the maintainer scripts would have done.
	ln -s mawk "$tree/usr/bin/awk"
	cp "$tree/usr/share/base-passwd/passwd.master" "$tree/etc/passwd"
	cp "$tree/usr/share/base-passwd/group.master" "$tree/etc/group"
	touch "$tree/etc/ld.so.cache"
	quietly enter "$tools" mkfs.erofs --all-root -b4096 "$1/root.img" "$tree"
	mv "$tree/usr/bin/busybox" "$1"
	rm -rf "$tree"
}

arm64_disk() {
	cached guest-arm64 fill_arm64_disk "$SUITE" "${SHELL_PACKAGES[@]}" \
		"${GUEST_PACKAGES[@]/%-i386/}" base-passwd busybox-static gzip \
		libgcc-s1 tar util-linux
}

# Of the kernel's tree, the guest runs only busybox, in its initramfs.
fill_arm64_root() {
	local disk

	disk=$(arm64_disk)
	# The packages ask for arm64's own compiler and initramfs tool.
	printf '%s\n' 'Package: stand-in' 'Version: 1' 'Architecture: arm64' \
		'Status: install ok installed' \
		'Provides: gcc-14, linux-initramfs-tool' >"$1.status"
	# shellcheck disable=SC2034 # for bootstrap
	local BOOTSTRAP_OPTIONS=('--architectures=amd64,arm64'
		"--setup-hook=mv ${1@Q}.status ${1@Q}/var/lib/dpkg/status")
	fill_kernel_root "$@"
	cp "$disk/busybox" "$1/usr/bin"
}

# The kernel, and the compilers for it and for the programs.
arm64_root() {
	cached kernel-arm64 fill_arm64_root "$SUITE" \
		linux-{image,headers}-arm64:arm64 "${SHELL_PACKAGES[@]}" \
		"${CROSS_PACKAGES[@]}"
}
