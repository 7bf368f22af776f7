#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For advice.c: the remedies in the text that a lockstat command prints.
#
#   remedies.sh show COMMAND...
#   remedies.sh follow PLACE COMMAND...   runs the lines of one, counting from 0
set -euo pipefail

case $1 in
show)
	"${@:2}" | sed -n '/^\(For\|Limit\|Verdict\)/,$s/^/#   /p' >&2
	;;
follow)
	lines=$("${@:3}" | awk -v place="$2" '/^  (Change|Or): / { n++ } n == place + 1 && /^    /')
	[[ $lines ]]
	sh -ec "$lines"
	;;
*)
	exit 2
	;;
esac
