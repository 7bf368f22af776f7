# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for lockstat and lockstat-trace. Commands and options come from the
# program's own --help, so they are always those of the installed release.

# _lockstat_offer WORD: complete it from the lines of standard input. They never
# pass through compgen -W, which would run what a cgroup's name might hold.
_lockstat_offer() {
	local line

	while IFS= read -r line; do
		[[ $line != "$1"* ]] || COMPREPLY+=("$line")
	done
}

# _lockstat_quoted WORD: the same, for names that the shell would take apart.
_lockstat_quoted() {
	local line

	_lockstat_offer "$1" < <(while IFS= read -r line; do
		printf '%q\n' "$line"
	done)
}

# _lockstat_metrics PREFIX: the program lists them when it is given a wrong one.
_lockstat_metrics() {
	local name names

	names=$(lockstat report --metric '?' 2>&1) || true
	[[ $names == *'choose from '* ]] || return 0
	for name in ${names##*choose from }; do
		[[ $name == and ]] || echo "$1${name%,}"
	done
}

# _lockstat_value OPTION PLACEHOLDER WORD
_lockstat_value() {
	local root=/sys/fs/cgroup

	case $1:$2 in
	--cgroup:* | --baseline-cgroup:*)
		compopt -o nospace 2>/dev/null
		_lockstat_quoted "$3" < <(compgen -d -S / -- "$root/${3#/}" |
			cut -c "$((${#root} + 1))-")
		;;
	--unit:* | --baseline-unit:*)
		_lockstat_quoted "$3" < <(find "$root" -type d \( -name '*.service' \
			-o -name '*.scope' -o -name '*.slice' \) -printf '%f\n')
		;;
	--metric:*) _lockstat_offer "$3" < <(_lockstat_metrics "${3%"${3##*,}"}") ;;
	--histograms:*) _lockstat_offer "$3" <<<$'all\nnone' ;;
	--container:*)
		_lockstat_offer "$3" < <(find "$root" -type d -printf '%f\n' |
			grep -oE '[0-9a-f]{64}' | cut -c -12 | sort -u)
		;;
	--format:*) _lockstat_offer "$3" <<<$'folded\npprof' ;;
	--by:*) _lockstat_offer "$3" <<<$'path\nunit\ncontainer' ;;
	--objective:*)
		[[ $3 != m* ]] || compopt -o nospace 2>/dev/null
		_lockstat_offer "$3" <<<$'p50\np95\np99\nqueue-p99\nrun-time\nrate\nmiss:'
		;;
	*:PID) _lockstat_offer "$3" < <(cd /proc && compgen -G '[0-9]*') ;;
	*:DIR) compopt -o dirnames 2>/dev/null ;;
	*:FILE | *:REC | *:CSV) compopt -o default 2>/dev/null ;;
	esac 2>/dev/null
}

_lockstat() {
	local word=$2 option=$3 command=() help placeholder

	COMPREPLY=()
	if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
		_lockstat_offer "$word" < <("$1" --help 2>/dev/null |
			sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p')
		return
	fi
	[[ ${COMP_WORDS[1]} == -* ]] || command=("${COMP_WORDS[1]}")
	help=$("$1" "${command[@]}" --help 2>/dev/null) || return 0

	# Bash splits --option=value at the sign.
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	if [[ $option =~ ^--?[a-z][a-z-]*$ &&
		$help =~ $'\n'\ \ (-.,\ )?$option(,\ --[a-z-]+)?\ ([^ ]+) ]]; then
		placeholder=${BASH_REMATCH[3]}
		_lockstat_value "$option" "$placeholder" "${word#=}"
	elif [[ $word != -* && ${help%%$'\n'*} != *'[OPTION...]' ]]; then
		compopt -o default 2>/dev/null
	else
		_lockstat_offer "$word" < <(
			sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")
	fi
	return 0
}

complete -F _lockstat lockstat lockstat-trace
