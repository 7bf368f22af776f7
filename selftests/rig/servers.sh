# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The server, load generator and ip(8) of the whole-program benchmark. Nothing else
# needs them, so they are not on the guest's disk: it reads them from the checkout.

fill_servers() {
	local root=$1/servers

	unpack "$root" "${@:2}"
	copy_programs "$root" "$1" /usr/bin/{memcached,memcslap,ip}
	rm -rf "$root"
}

# install_servers FOLDER, in the checkout.
install_servers() {
	local tree

	tree=$(cached servers fill_servers "$SUITE" "${SHELL_PACKAGES[@]}" \
		memcached libmemcached-tools iproute2)
	cp -auT "$tree" "$1"
}
