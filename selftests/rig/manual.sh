# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running the manual's commands as they are written. MANUAL is the folder of its pages.

# block PAGE TEXT: the first block of commands there that has TEXT.
block() {
	awk -v text="$2" '/^```/ {
			if (index(block, text)) { printf "%s", block; found = 1; exit }
			on = /^```(sh|console)$/; block = ""; next
		}
		on { block = block $0 "\n" }
		END { exit !found }' "$MANUAL/$1.md" || fail "$1.md has no commands with '$2'"
}

# In a block that shows output, the commands are the lines that start with "$ ".
commands_in() {
	if grep -q '^\$ ' <<<"$1"; then
		awk 'sub(/^\$ /, "") || goes_on { print; goes_on = /\\$/ }' <<<"$1"
	else
		echo "$1"
	fi
}

# The lines that are the same in every run: verdicts, and tables' headings.
fixed_lines() {
	sed -nE '/^(Verdict: |Gate |[A-Z]{4,}[A-Z0-9 ,.:%]*$)/ { s/ +/ /g; p }'
}

# as_written PAGE TEXT: run that block, as root already. It must print the fixed lines
# that the manual shows.
as_written() {
	local text output missing

	text=$(block "$@") || return
	commands_in "$text" | sed 's/^/$ /'
	output=$(bash -eo pipefail -c "sudo() { \"\$@\"; }; $(commands_in "$text")" 2>&1) ||
		fail "$output" || return
	echo "$output"
	missing=$(comm -23 <(fixed_lines <<<"$text" | sort -u) <(fixed_lines <<<"$output" | sort -u))
	same "$missing" ''
}
