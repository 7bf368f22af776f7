# SPDX-License-Identifier: GPL-2.0
# Installing and packaging. docs/install.md describes the targets.

PREFIX ?= /usr/local
DKMS ?= yes

.PHONY: install uninstall deb rpm test-deploy test-deploy-quick test-kubernetes

install: userspace

install uninstall:
	@DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' DKMS='$(DKMS)' deploy/setup $@

deb:
	@deploy/make-deb build/deb

rpm:
	@deploy/make-rpm build/rpm

test-deploy:
	@selftests/deploy/run $(TEST)

test-deploy-quick:
	@selftests/deploy/run files packages

test-kubernetes:
	@selftests/deploy/run $(or $(TEST),cluster node)
