# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# Whatever is named after lockstat, or mentions it among the system's settings.
traces() {
	find /etc /usr /var /run -iname '*lockstat*' \
		-not -path '/usr/src/linux-*' -not -path '/run/systemd/*'
	grep -ls lockstat /etc/passwd /etc/group /etc/shadow /etc/gshadow \
		/lib/modules/*/modules.dep || true
}
