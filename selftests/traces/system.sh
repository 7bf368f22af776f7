# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The suite's disk. On the host, the same tree lends its compiler and the SDK.

TRACES_PACKAGES=(kmod mount procps jq libdw1t64 libjson-c5 libprotobuf-c1
	nginx sysbench python3 opentelemetry-cpp-dev libprotobuf-dev g++ make)

fill_traces() {
	say FETCH "nginx, sysbench and an OpenTelemetry SDK, from Debian $2 (once)"
	install_disk_and_tree "$1" "$2" --include="${*:3}"
}

traces_system() {
	cached traces fill_traces "$SUITE" "${TRACES_PACKAGES[@]}"
}
