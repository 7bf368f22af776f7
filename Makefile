# SPDX-License-Identifier: GPL-2.0
# Plain "make" builds the module for the running kernel, or the one in KDIR, and
# the programs. It downloads nothing.

KVERSION ?= $(shell uname -r)
KDIR ?= /lib/modules/$(KVERSION)/build

# A module needs its kernel's kind of compiler, and Kbuild does not choose it.
kernel_has = $(shell grep -sx 'CONFIG_$(1)=y' '$(KDIR)/include/config/auto.conf')
TOOLCHAIN = $(if $(LLVM)$(filter command,$(origin CC)),, \
	$(if $(call kernel_has,CC_IS_CLANG), \
		$(if $(call kernel_has,LD_IS_LLD),LLVM=1,CC=clang)))

.PHONY: all module userspace clean

all: module userspace

module:
	@test -f '$(KDIR)/Makefile' || { \
		echo 'No kernel headers in $(KDIR).'; \
		echo 'Install linux-headers-$(KVERSION) (Debian, Ubuntu) or' \
		     'kernel-devel-$(KVERSION) (Fedora, RHEL), or set KDIR.'; \
		echo '"make demo" and "make test" need neither.'; \
		exit 2; } >&2
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' $(TOOLCHAIN) modules

userspace:
	$(MAKE) -C userspace

clean:
	rm -rf build
	$(MAKE) -C userspace clean
	if test -f '$(KDIR)/Makefile'; then \
		$(MAKE) -C '$(KDIR)' M='$(CURDIR)' clean; fi

include selftests/rig/rig.mk
include deploy/deploy.mk
