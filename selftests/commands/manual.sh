# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016 # the backquotes are Markdown's
# The manual agrees with the programs, and each of its commands has a test.

MANUAL=$TOP/docs
# shellcheck source=selftests/rig/manual.sh
. "$TOP/selftests/rig/manual.sh"

PAGES=("$TOP/README.md" "$MANUAL"/*.md)

anchors_of() {
	sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9\n-'
}

test_links_lead_somewhere() {
	local page link file

	for page in "${PAGES[@]}" "$TOP"/{examples/pipeline,selftests/deploy}/README.md; do
		while read -r link; do
			file=${page%/*}/${link%#*}
			[[ $link != '#'* ]] || file=$page
			[[ -e $file ]] || fail "$page: no $link"
			[[ $link != *'#'* ]] || grep -qx "${link#*#}" <(anchors_of "$file") ||
				fail "$page: no $link"
		done < <(grep -oP '\]\(\K(?!https:)[^)]+' "$page" || true)
	done
}

all_help() {
	local program command

	for program in lockstat lockstat-trace; do
		for command in $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
			"$program" "$command" --help
		done
	done
}

test_names_every_command_and_invents_no_option() {
	all_help >said
	sed -nE 's/^Usage: lockstat(-trace)? (\w+).*/\2/p' said >commands
	test -s commands
	while read -r command; do
		grep -qE "(\`|lockstat |lockstat-trace )$command\\b" "${PAGES[@]}" ||
			fail "no page has $command"
	done <commands

	grep -ohP '`(\w+ )?\K--[a-z-]+' "${PAGES[@]}" | sort -u >named
	grep -oP -- '--[a-z-]+' said | sort -u | comm -23 named - |
		prints --collector --configure --no-install-recommends --perf-basic-prof
}

# JSON's keys are promised for as long as the programs have them.
test_has_every_promised_key() {
	grep -ohP '\w+' "$MANUAL"/{json,metrics,prometheus}.md | sort -u >known
	# The timeline's keys are Perfetto's, and the page gives one rule for whatif's shares.
	grep -v '^#\|timeline' "$TOP/selftests/release/promises/json" | grep -oP '\.\K\w+' |
		sed -E 's/^(baseline|estimate|gain|measured|model)_share$/\1_ns/' | sort -u |
		comm -23 - known | prints
}

test_examples_of_files_can_be_read() {
	sed -n '/^lockstat-snapshot/,/^end /p' "$MANUAL/formats.md" | lockstat --input - --json |
		jq -r '.cgroups[0] | "\(.path) \(.metrics.wakeup.count)"' | prints '/my app 3'
}

# The first lines that are left need a kind of host which the tests do not have.
test_commands_are_run_as_written() {
	local page text

	grep -rhoP "^\t(\S+=\S+ )?(in_clone )?as_written \K[a-z]+ ('[^']*'|\S+)" "$TOP/selftests" |
		while read -r page text; do
			block "$page" "${text//\'/}" | sed -n 1p
		done | sort -u >run
	grep -hA1 -E '^```(sh|console)$' "${PAGES[@]}" | grep -vE '^(```|--$)' | sort -u |
		comm -23 - run | cut -d' ' -f1-2 |
		prints 'node=$(kubectl -n' 'podman build' 'sudo dnf' 'sudo mokutil'
}

test_is_short() {
	(($(cat "${PAGES[@]}" "$MANUAL"/man/* | wc -w) < 25000))
}
