# SPDX-License-Identifier: GPL-2.0

obj-m := lockstat.o

lockstat-y := module/build.o

ccflags-y := -I$(src) -I$(obj) -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt' \
	-D'LOCKSTAT_VERSION="$(shell cat $(src)/VERSION)"'

# An __always_inline function that its header declares plainly is an external
# definition, which may use static variables. Clang warns all the same, once
# build.c includes its file.
ccflags-y += $(call cc-disable-warning,static-in-inline)

filechk_features = $(CONFIG_SHELL) $(src)/module/features.sh $(CC) $(c_flags)

$(obj)/lockstat-features.h: FORCE
	$(call filechk,features)

$(addprefix $(obj)/, $(lockstat-y)): $(obj)/lockstat-features.h

clean-files := lockstat-features.h
