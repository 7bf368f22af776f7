# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The suite's disk: Debian's servers and runtimes, as its packages set them up.
# On the host, the same tree lends its compilers to the suite's own programs.

SOFTWARE_PACKAGES=(kmod mount procps jq libdw1t64 libjson-c5 libprotobuf-c1
	postgresql mariadb-server redis-server nginx wrk nodejs python3
	default-jdk-headless golang-go libjemalloc2 libtbb-dev libabsl-dev
	musl-tools g++ make pkgconf)
# For a glibc from 2.43 on, whose pthread_join() waits as a mutex does.
NEXT_SUITE=forky

fill_software() {
	say FETCH "servers and runtimes, from Debian $2 (once)"
	install_disk_and_tree "$1" "$2" --include="${*:3}"
}

# Prints a folder that holds the system twice: as tree/ and as root.img.
software() {
	cached software fill_software "$SUITE" "${SOFTWARE_PACKAGES[@]}"
}

next_libc() {
	cached next-libc unpack "$NEXT_SUITE" libc6
}
