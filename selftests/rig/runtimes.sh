# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A JVM, a Python, a Go program, pprof and perf, for lockstat-trace's tests. They
# are large, so they are not on the guest's disk: it reads them from the checkout.

fill_runtimes() {
	local root=$1/runtimes

	unpack "$root" "${@:2}"
	mkdir -p "$1/java" "$1"/python/{bin,lib}
	# Debian keeps some of the JVM's files in /etc, and links to them.
	rm "$root/usr/lib/jvm/default-java/lib/security/cacerts"
	enter "$root" cp -rL /usr/lib/jvm/default-java/{bin,conf,lib} "$1/java"
	cp -L "$root/usr/bin/python3" "$1/python/bin"
	cp -rL "$root"/usr/lib/*/libexpat.so.1 "$1/python/lib"
	cp -r "$root"/usr/lib/python3.* "$1/python/lib"
	rm -rf "$root"
}

# The program that "go tool pprof" starts, and gofmt. They need nothing else of Go.
fill_pprof() {
	local root=$1/pprof-tree

	unpack "$root" "${@:2}"
	cp -L "$root"/usr/lib/go-*/{pkg/tool/*/pprof,bin/gofmt} "$1"
	rm -rf "$root"
}

fill_perf() {
	local root=$1/perf-tree

	unpack "$root" "${@:2}"
	copy_programs "$root" "$1" /usr/bin/perf
	rm -rf "$root"
}

pprof_folder() {
	cached pprof fill_pprof "$SUITE" golang-go
}

# install_runtimes FOLDER, in the checkout.
install_runtimes() {
	local tree tools pprof perf source=selftests/kselftest/workloads/Contend.java

	tree=$(cached runtimes fill_runtimes "$SUITE" "${SHELL_PACKAGES[@]}" \
		default-jre-headless python3-minimal)
	tools=$(build_root)
	pprof=$(pprof_folder)
	perf=$(cached perf fill_perf "$SUITE" "${SHELL_PACKAGES[@]}" linux-perf)
	if [[ $(readlink "$1/origin") != "$tree" ]]; then
		rm -rf "$1"
		cp -al "$tree" "$1" 2>/dev/null || cp -aT "$tree" "$1"
		cp "$tools/usr/bin/promtool" "$1/go-program"
		ln -s "$tree" "$1/origin"
	fi
	cmp -s "$pprof/pprof" "$1/pprof" || cp "$pprof/pprof" "$1"
	cp -auT "$perf" "$1/perf"
	[[ $1/Contend.class -nt $TOP/$source ]] ||
		enter "$tools" "$1/java/bin/java" -XX:TieredStopAtLevel=1 \
			-m jdk.compiler/com.sun.tools.javac.Main -d "$1" "$source"
}
