# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guest kernels. Each has a tree of its own in the cache, with its image,
# its headers and the compiler that built it. None is installed on the host.

# shellcheck source-path=SCRIPTDIR
. "$RIG/arm64.sh"
. "$RIG/from-source.sh"

KERNELS=(6.12 5.10 6.1 6.12-rt 7.3 arm64 debug)
KERNEL=${KERNEL:-6.12}

case $KERNEL in
5.10) KERNEL_SUITE=bullseye KERNEL_FLAVOUR=amd64 ;;
6.1) KERNEL_SUITE=bookworm KERNEL_FLAVOUR=amd64 ;;
6.12) KERNEL_SUITE=trixie KERNEL_FLAVOUR=amd64 ;;
6.12-rt) KERNEL_SUITE=trixie KERNEL_FLAVOUR=rt-amd64 ;;
7.3) KERNEL_SUITE=trixie-backports KERNEL_FLAVOUR=amd64 ;;
arm64 | debug) ;;
*) die "no guest kernel is named '$KERNEL'; KERNEL can be ${KERNELS[*]}" ;;
esac

# Where programs for the guest are built, from the top of the checkout.
PROGRAMS=build/programs
# shellcheck disable=SC2034 # for build and test
[[ $KERNEL != arm64 ]] || PROGRAMS=build/arm64/programs

# What the guest needs to reach its disk and the host.
# shellcheck disable=SC2034 # for qemu.sh
BOOT_MODULES=(virtio_pci virtio_blk virtio_console 9pnet_virtio 9p erofs overlay)

fill_kernel_root() {
	local release

	# tiny-initramfs stands in for the image's much larger default choice.
	unpack "$@" gcc perl kmod xz-utils cpio busybox-static tiny-initramfs
	release=$(kernel_release "$1")
	[[ -e $1/lib ]] || ln -s usr/lib "$1/lib"
	quietly enter "$1" depmod -b "$1" "$release"
}

# Meta-packages, since a kernel's own package name changes with every update.
kernel_root() {
	case $KERNEL in
	arm64) arm64_root ;;
	debug) built_root debug ;;
	*)
		cached "kernel-$KERNEL" fill_kernel_root "$KERNEL_SUITE" \
			linux-{image,headers}-"$KERNEL_FLAVOUR" "${SHELL_PACKAGES[@]}"
		;;
	esac
}

# kernel_release ROOT: what uname -r says in the guest.
kernel_release() {
	local folder=$1/lib/modules

	[[ -e $folder ]] || folder=$1/usr/lib/modules
	ls "$folder"
}

# kernel_image ROOT. Newer packages leave it to a script to fill /boot.
kernel_image() {
	find "$1/boot" "$1/lib/modules" -maxdepth 2 -name 'vmlinuz*' -print -quit
}

# kbuild FOLDER MAKE-ARGUMENT...: run Kbuild on the module in FOLDER.
kbuild() {
	local kernel

	kernel=$(kernel_root)
	enter "$kernel" make -s -j"$(nproc)" M="$1" "${@:2}" \
		-C "/usr/src/linux-headers-$(kernel_release "$kernel")" >&2
}

# link_module FOLDER: fill it with links to lockstat's sources, since before
# 6.13 Kbuild writes beside them.
link_module() {
	mkdir -p "$1"/{module,uapi}
	find "$1" -xtype l -delete
	ln -sfr -t "$1" "$TOP"/{Kbuild,VERSION}
	ln -sfr -t "$1/uapi" "$TOP"/uapi/*
	find "$TOP/module" -maxdepth 1 \( -name '*.[ch]' -o -name '*.sh' \) \
		-exec ln -sfr -t "$1/module" {} +
}

# make_module FOLDER MAKE-ARGUMENT...: kbuild, for lockstat.
make_module() {
	link_module "$1"
	kbuild "$@"
}

# The same for one of the rig's own modules, which FOLDER is named after.
make_rig_module() {
	mkdir -p "$1"
	ln -sfr -t "$1" "$RIG/${1##*/}"/*
	kbuild "$@"
}

# warning_free MAKE-COMMAND...: -Werror, and the same for objtool and modpost.
warning_free() {
	local output status=0

	output=$("$@" KCFLAGS=-Werror 2>&1) || status=$?
	[[ ! $output ]] || printf '%s\n' "$output" >&2
	[[ $status == 0 && ${output,,} != *warning:* ]]
}
