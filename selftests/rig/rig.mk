# SPDX-License-Identifier: GPL-2.0
# Targets for development. docs/testing.md describes them and their variables.

RIG := selftests/rig

# Keep make from expanding the dollar signs in a shell command.
override CMD := $(value CMD)
export CMD

.PHONY: guest-build vm-run vm-shell demo test stress bench lint format
.PHONY: fuzz test-host bench-host
.PHONY: test-all test-configs bench-requests bench-whatif bench-causes
.PHONY: test-release test-cost test-software test-traces test-manual promises

guest-build:
	@$(RIG)/build module reader

vm-run: guest-build
	@$(RIG)/vm "$${CMD:?give a command, as in make vm-run CMD=lsmod}"

vm-shell: guest-build
	@$(RIG)/vm

demo: guest-build
	@selftests/demo/run demo

test-manual: guest-build
	@selftests/demo/run manual

test:
	@$(RIG)/test

test-all:
	@$(RIG)/test-all

test-configs:
	@$(RIG)/test-configs

test-release:
	@selftests/release/run

promises:
	@selftests/release/run --append

test-cost:
	@$(RIG)/test-cost

test-software:
	@selftests/software/run $(TEST)

test-traces:
	@selftests/traces/run $(TEST)

stress:
	@$(RIG)/stress

fuzz:
	@$(RIG)/fuzz

bench:
	@$(RIG)/bench

bench-requests:
	@BENCH=requests $(RIG)/bench

bench-whatif:
	@BENCH=whatif $(RIG)/bench

bench-causes:
	@BENCH=causes $(RIG)/bench

lint:
	@$(RIG)/lint $(CHECKS)

format:
	@$(RIG)/lint reformat

# The -host targets use no guest: they act on this machine's own kernel.
test-host: userspace
	@$(RIG)/build host_kselftest
	@$(RIG)/test --host

bench-host: module
	@mkdir -p build/host
	@$(MAKE) -sC selftests/bench O='$(CURDIR)/build/host'
	@BENCH_MODULE=lockstat.ko selftests/bench/hot build/host/workload
