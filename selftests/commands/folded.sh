# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Cgroups without a row are never lost in silence, and never give a wrong figure.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

# full_table [KEY=VALUE]...: the rest of the head, and the root's row.
full_table() {
	printf 'metric name=%s available=1\n' blame throttle
	echo "table name=cgroups used=5 size=5${1:+ $*}"
	row / 1 0
}

stall() {
	echo 'hist metric=throttle count=1 sum_ns=1 buckets=0:1'
}

# Writes the files whole, folded and back; and old, from before folding.
four_files() {
	# /t/a has a row,
	{
		full_table folded=0 folded_waits=4
		row /svc 2 1
		wakeups 1 1
		row /t 3 1
		wakeups 2 2
		row /t/a 4 3
		cgroupfs usage_usec=5000 weight=7
		wakeups 100 100
	} | totals i 1000 >whole
	# loses it after 10 more waits, and has 20 more in that of /t,
	{
		full_table folded=106 folded_waits=24
		row /svc 2 1
		wakeups 2 2
		row /t 3 1 folded=100
		wakeups 22 22
		stall
		echo 'retired path=/t row=3'
		wakeups 110 110
		row /t/b 5 3 folded=6
		wakeups 1 1
	} | totals i 2000 >folded
	# and then gets another. /svc/new is really new.
	{
		full_table folded=3 folded_waits=29
		row /svc 2 1
		wakeups 3 3
		row /t 3 1 folded=3
		wakeups 27 27
		stall
		echo 'retired path=/t row=3'
		wakeups 111 111
		echo 'cgroup path=/t/a row=6 parent=3 id=4 state=live created_ns=0'
		cgroupfs usage_usec=5030 weight=7
		wakeups 7 7
		row /svc/new 7 2
		cgroupfs usage_usec=9 weight=7
		wakeups 1 1
	} | totals i 3000 >back
	sed -E 's/ folded[a-z_]*=[0-9]+//g; s/instance=i/instance=old/' folded >old
}

# window_across FILE...: the window of a history that holds these totals. They are only
# nanoseconds apart, so all are dated in the middle of the second that is asked for.
window_across() {
	local file second=1000000000 count=0

	rm -rf h
	mkdir h
	for file; do
		sed "s/realtime_ns=1 /realtime_ns=${second}500000000 /" "$file" \
			>"h/snapshot-$((second + count)).txt"
		count=$((count + 1))
	done
	lockstat snapshot --history h --since "@$second" --until "@$((second + 1))"
}

# The table's line and each cgroup's, with only the keys that bear on folding.
keys() {
	grep -oE '^(table|cgroup) [^ ]*| (used|size|folded[a-z_]*)=[0-9]+' | sed -z 's/\n / /g'
}

test_keys_are_saved_and_unknown_ones_stay_unknown() {
	four_files
	lockstat snapshot --input folded | keys |
		prints 'table name=cgroups used=5 size=5 folded=106 folded_waits=24' \
			'cgroup path='{/,/svc,'/t folded=100','/t/b folded=6'}
	lockstat snapshot --input old | keys |
		prints 'table name=cgroups used=5 size=5' 'cgroup path='{/,/svc,/t,/t/b}
	sed s/folded=6/folded=-6/ folded |
		rejects 'folded=-6 is not a whole number' lockstat --input -
	sed s/waits=24/waits=/ folded |
		rejects 'folded_waits= is not a whole number' lockstat --input -
}

test_counter_is_subtracted_and_gauges_are_as_at_the_end() {
	four_files
	window_across folded back | keys |
		prints 'table name=cgroups used=5 size=5 folded=3 folded_waits=5' \
			'cgroup path='{/,/svc,'/t folded=3',/t/a,/svc/new}

	# As if an older reader had saved the first, and dropped the keys.
	full_table | totals i 1 >first
	window_across first back | grep ^table | prints 'table name=cgroups used=5 size=5 folded=3'
}

test_cgroup_is_not_called_removed_in_the_history() {
	four_files
	full_table folded=9 folded_waits=1 | totals i 500 >first
	window_across first whole folded >w
	lockstat --input - <w | grep -o '^/t/a.*row' | prints '/t/a // lost its row'
	lockstat --json --input - <w |
		jq -c '[.folded, .folded_waits, (.cgroups[0] | .path, .removed, .lost_row)]' |
		prints '[106,23,"/t/a",false,true]'
	lockstat diagnose --json --cgroup /t/a --input - <w | jq .span_ns | prints 500
}

test_figures_are_merged_if_every_host_has_them() {
	four_files
	sed s/instance=i/instance=j/ back >other
	lockstat merge folded other --group /t | keys |
		prints 'table name=cgroups used=10 size=10 folded=109 folded_waits=53' \
			'cgroup path='{/,'/(other)','/t folded=109'}
	lockstat merge folded old --group /t | keys |
		prints 'table name=cgroups used=10 size=10' \
			'cgroup path='{/,'/(other)','/t folded=106'}
	grep -v ^table old | lockstat merge folded - --group /t | keys |
		prints 'cgroup path='{/,'/(other)','/t folded=106'}
}

# marked [ARGUMENT]...
marked() {
	lockstat "$@" --input folded | grep -o '/[a-z/]* // with [0-9]* folded'
}

counted() {
	jq -c '[.folded, .folded_waits, .cgroups[].folded_descendants]'
}

test_descendants_are_shown_in_every_report() {
	local note=(
		"A folded cgroup counts in its nearest ancestor's row:"
		'the module has no row for 106 of the live cgroups, 106 of them under /t;'
		"remove cgroups there, or raise the module's max_cgroups."
		"24 of this host's waits for a CPU are counted elsewhere,"
		'because their cgroups had no row.'
	)

	four_files
	marked | prints '/t // with 100 folded' '/t/b // with 6 folded'
	marked --tree |
		prints '/ // with 106 folded' '/t // with 106 folded' '/t/b // with 6 folded'
	marked --depth 1 | prints '/t // with 106 folded'
	marked blame | prints '/t // with 100 folded' '/t/b // with 6 folded'
	marked throttle | prints '/t // with 100 folded'

	lockstat --json --input folded | counted | prints '[106,24,0,100,0,6]'
	lockstat --json --input old | counted | prints '[null,null,null,null,null,null]'
	lockstat diff --json --cgroup /t whole folded | counted | prints '[null,null,106]'
	lockstat diagnose --json --cgroup /t --input folded | jq .folded_descendants | prints 106
	lockstat diagnose --cgroup /t --input folded | grep -o 'includes.*folded' |
		prints 'includes 106 folded'
	lockstat diff whole folded | grep -oE '(with up to|it may be).*' |
		prints 'with up to 100 folded; its report says why' \
			'it may be folded into /t there'

	lockstat --input folded | tail -n3 | paste -sd' ' | prints "${note[*]}"
}

test_cgroup_is_explained_to_one_who_asks_for_it() {
	local cause='/t/a/x has no row: if it exists, it is among the 100 folded into /t'
	local remedy="select that, remove cgroups there, or raise the module's max_cgroups"

	four_files
	rejects "$cause; $remedy" lockstat --input folded --cgroup /t/a/x
	rejects '6 folded into /t/b;' \
		lockstat diagnose --input folded --cgroup ' /sys/fs/cgroup/t/b/c/'
	rejects 'folded: /t/a has no row' lockstat diff whole folded --cgroup /t/a
	rejects 'folded: /t/a has no row' lockstat diff whole folded --fail-if 'wakeup.p99 > 1s'
	rejects '106 of them under /t;' lockstat --input folded --unit web
	rejects '106 of them under /t;' lockstat --input folded --pod shop/web
	rejects 'unknown cgroup' lockstat --input folded --cgroup /svc/x
	rejects 'unknown cgroup' lockstat --input folded --cgroup /tt
}

# health FILE
health() {
	lockstat export --input "$1" | grep -E '^lockstat_(table|(omitted_)?folded)'
}

test_cgroups_and_tables_are_exported() {
	four_files
	lockstat export --input folded | promtool check metrics | prints
	health folded | prints \
		'lockstat_table_used{table="cgroups"} 5' \
		'lockstat_table_size{table="cgroups"} 5' \
		'lockstat_folded_cgroups{cgroup="/t"} 100' \
		'lockstat_folded_cgroups{cgroup="/t/b"} 6' \
		'lockstat_omitted_folded_cgroups 0' \
		'lockstat_folded_waits_total 24'
	health old | prints \
		'lockstat_table_used{table="cgroups"} 5' \
		'lockstat_table_size{table="cgroups"} 5'

	# 31 of the tenant's 100 rows, and the service's.
	"$HERE/lib/tenant" -v cgroups=100 -v folded=5 | lockstat export --input - >out
	grep -c ^lockstat_folded_cg out | prints 32
	grep -E '^lockstat_(omitted_)?folded' out | tail -n2 | prints \
		'lockstat_folded_cgroups{cgroup="/system.slice/quiet0.service"} 1' \
		'lockstat_omitted_folded_cgroups 345'
}
