# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian trees in the cache. Every compiler, linter and guest program comes from
# one of them, so that results do not depend on what the host has installed.

SUITE=trixie

SHELL_PACKAGES=(base-files bash dash coreutils diffutils findutils grep sed mawk
	make libc-bin)
BUILD_PACKAGES=(gcc gcc-multilib libc6-dev rustc libcmocka-dev promtool jq
	pkgconf util-linux erofs-utils g++ gzip libdw-dev libiberty-dev
	libjson-c-dev libprotobuf-c-dev protobuf-c-compiler zlib1g-dev)
LINT_PACKAGES=(gcc gcc-multilib libc6-dev libcmocka-dev clang-format clang-tidy
	shellcheck pyflakes3 perl sparse libdw-dev libiberty-dev libjson-c-dev
	libprotobuf-c-dev zlib1g-dev)
GUEST_PACKAGES=(kmod mount procps jq strace libc6-i386 libbpf-tools sysbench
	stress-ng rt-tests libdw1t64 libjson-c5 libprotobuf-c1)

BOOTSTRAP_OPTIONS=()

# mirror LABEL: the address from which the host's apt gets that archive.
mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# apt_sources SUITE: a sources.list for it.
apt_sources() {
	local options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	local release=${1%-backports} main security

	[[ $(mirror Debian) ]] || update_package_lists
	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	[[ $main ]] || die "apt knows no Debian mirror; add one to its sources"

	echo "deb $options $main $release main"
	[[ $1 == "$release" ]] || echo "deb $options $main $1 main"
	[[ ! $security ]] || echo "deb $options $security $release-security main"
}

# bootstrap RUNNER SUITE TARGET OPTION...: mmdebstrap, with the host's mirror
# and its settings for reaching it. RUNNER is "command" or "as_root".
bootstrap() {
	local sources settings

	need_packages mmdebstrap debian-archive-keyring
	sources=$(apt_sources "$2")
	settings=$(apt-config dump |
		grep -E '^Acquire::(https?::|Check-(Date|Valid-Until))' || true)
	[[ $2 != *-backports ]] || settings+=" APT::Default-Release \"$2\";"
	quietly "$1" mmdebstrap --aptopt="Acquire::Retries 3; $settings" \
		"${BOOTSTRAP_OPTIONS[@]}" "${@:4}" "${2%-backports}" "$3" "$sources"
}

# unpack FOLDER SUITE PACKAGE...: unpack them and what they depend on. No
# maintainer script runs, so this is quick and needs no privilege.
unpack() {
	local root=$1 name=${1##*/}

	say FETCH "${name%-*.part}, from Debian $2 (once)"
	bootstrap command "$2" "$root" --mode=chrootless --variant=extract \
		--skip=check/chrootless --include="${*:3}"
	mkdir -p "$root/usr/bin"
	ln -sf mawk "$root/usr/bin/awk"
	ln -sf gcc "$root/usr/bin/cc"
}

# copy_programs ROOT FOLDER PROGRAM...: to FOLDER/bin, and their libraries to FOLDER/lib.
copy_programs() {
	mkdir "$2"/{bin,lib}
	enter "$1" cp -L "${@:3}" "$2/bin"
	# The C library must be the one that goes with the guest's loader.
	enter "$1" ldd "${@:3}" |
		awk '$2 == "=>" && $1 !~ /^lib[cm]\.so/ && !seen[$1]++ { print $3 }' |
		enter "$1" xargs cp -Lt "$2/lib"
}

# enter ROOT COMMAND...: run it with ROOT's programs in place of the host's.
# Of the host, it sees only the checkout and the cache.
enter() {
	local root=$1 folder mounts=()

	need_packages bubblewrap
	for folder in usr etc bin sbin lib lib32 lib64; do
		mounts+=(--ro-bind-try "$root/$folder" "/$folder")
	done
	bwrap "${mounts[@]}" --dev /dev --bind /proc /proc --tmpfs /tmp \
		--bind "$CACHE" "$CACHE" --bind "$TOP" "$TOP" --chdir "$TOP" \
		--setenv PATH /usr/bin:/usr/sbin:/bin:/sbin --setenv LC_ALL C.UTF-8 \
		--unsetenv TMPDIR --unsetenv MAKEFLAGS --unsetenv MAKELEVEL \
		--die-with-parent "${@:2}"
}

build_root() {
	cached build unpack "$SUITE" "${SHELL_PACKAGES[@]}" "${BUILD_PACKAGES[@]}"
}

emulator_root() {
	cached emulator unpack "$SUITE" qemu-system-x86 qemu-system-arm
}

lint_root() {
	cached lint unpack "$SUITE" "${SHELL_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
}

# install_disk FOLDER SUITE OPTION...: a full installation, as FOLDER/root.img.
# The caller removes FOLDER/root.tar, from which that was made.
install_disk() {
	local tools

	tools=$(build_root)
	bootstrap as_root "$2" "$1/root.tar" --mode=root --variant=apt "${@:3}"
	quietly enter "$tools" mkfs.erofs --tar=f -b4096 "$1/root.img" "$1/root.tar"
}

# install_disk_and_tree FOLDER SUITE OPTION...: also as FOLDER/tree, for the host.
install_disk_and_tree() {
	install_disk "$@"
	mkdir "$1/tree"
	tar -C "$1/tree" -xf "$1/root.tar" --no-same-owner --exclude='./dev/*'
	rm -f "$1/root.tar"
}

fill_guest_image() {
	say FETCH "the guest's programs, from Debian $2 (once)"
	install_disk "$1" "$2" --include="${*:3}"
	rm -f "$1/root.tar"
}

# The guest's disk is a full installation, so that packages can be added to it.
guest_image() {
	cached guest fill_guest_image "$SUITE" "${GUEST_PACKAGES[@]}"
}

fill_kernel_source() {
	local pattern patterns=()

	for pattern in "${@:4}"; do
		patterns+=("$3/$pattern")
	done
	need_packages xz-utils
	unpack "$1/$3" "$2" "$3"
	tar -C "$1" -xf "$1/$3/usr/src/$3.tar.xz" --strip-components=1 \
		--wildcards "${patterns[@]}"
	rm -rf "${1:?}/$3"
}

# The test harness, futex tests and checkpatch, from the kernel's source package.
kernel_source() {
	cached source fill_kernel_source "$SUITE" linux-source-6.12 \
		'tools/testing/selftests/kselftest*.h' \
		tools/testing/selftests/futex scripts/checkpatch.pl \
		scripts/spelling.txt scripts/const_structs.checkpatch
}
