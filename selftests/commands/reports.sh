# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The reader on saved files. The samples v1-*.txt were saved in a guest and
# must stay readable for good: a spinner in /shop.slice/api.service, under its
# parent's quota of 20 ms in 100, shares a CPU with one in /batch.
# awkward.txt and v1-sampled.txt are made up.

# shellcheck source=selftests/commands/lib/windows.sh
. "$HERE/lib/windows.sh"

WINDOW=$SAMPLES/v1-window.txt
TOTALS=$SAMPLES/v1-totals.txt
AWKWARD=$SAMPLES/awkward.txt
API=/shop.slice/api.service

test_saved_window_names_the_limit_and_the_hog() {
	lockstat throttle --json --input "$WINDOW" |
		jq -r '.cgroups[].path, (.limits[] | .path, .verdict, .quota_usec)' |
		prints "$API" /shop.slice steady 20000
	lockstat blame --json --unit api --input "$WINDOW" |
		jq -r '.cgroups[].neighbours[0] | .path, .victim_side.path, .advised_weight' |
		prints /batch /shop.slice 400
	lockstat throttle --input "$WINDOW" | grep -c -e 'limit of /shop.slice$' -e CPUQuota= |
		prints 2
}

test_windows_and_totals_are_not_confused() {
	rejects 'holds a window' lockstat export --input "$WINDOW"
	rejects 'holds a window' lockstat --since-load --input "$WINDOW"
	lockstat throttle --json --input "$TOTALS" |
		jq -c '[.window.since_load, (.limits[] | .verdict, .advice)]' |
		prints '[true,"needs-window",null]'
}

test_saving_loses_nothing() {
	local sample

	for sample in "$SAMPLES"/v1-*; do
		grep -v ^metric "$sample" >expected
		lockstat snapshot --input "$sample" | grep -v ^metric | cmp - expected
	done
}

test_files_that_have_travelled_read_the_same() {
	lockstat snapshot --input "$WINDOW" >expected
	{
		printf '\xef\xbb\xbf'
		sed 's/$/\r\n\r/' "$WINDOW" | head -c -4
	} | lockstat snapshot --input - | cmp - expected
}

test_bad_files_are_refused_by_name() {
	head -n 30 "$TOTALS" >./cut
	rejects '/cut is cut short' lockstat --input ./cut
	echo lockstat-snapshot 2 >new
	rejects '/new has format version 2' lockstat --input ./new
	rejects 'Makefile is not a lockstat snapshot' lockstat --input "$TOP/Makefile"
	tr '\n' '\r' <"$AWKWARD" | rejects 'CR alone' lockstat --input -
	rejects 'is empty' lockstat --input /dev/null
	rejects 'Is a directory' lockstat --input "$SAMPLES"
	rejects 'cannot open no%0Asuch' lockstat --input $'no\nsuch'
	printf %070000d 0 >f
	rejects 'longer than the limit' lockstat --input f
	sed "s,=/long,&$(printf %04096d 0)," "$AWKWARD" >f
	rejects 'limit of 4095' lockstat --input f
}

onto_a_full_disk() {
	"$@" >/dev/full
}

test_bad_options_are_explained() {
	rejects 'not a command' lockstat reprot
	rejects "no option '--jso'" lockstat --jso
	rejects 'above zero' lockstat --interval 0
	rejects 'needs a value' lockstat --depth
	rejects lock_handoff lockstat --metric wake
	rejects 'cannot sort' lockstat --sort wakeup.p42
	rejects 'knows no processes' lockstat --pid 1 --input "$TOTALS"
	rejects 'time is fixed' lockstat --watch --input "$TOTALS"
	rejects "unknown cgroup '/shop'" lockstat --cgroup /shop --input "$TOTALS"
	rejects 'cannot write' onto_a_full_disk lockstat --input "$TOTALS"
}

# Without the module, only a history is searched for a process's cgroup.
test_cgroup_of_is_the_same_as_pid() {
	local now=$EPOCHSECONDS second option
	local history=(lockstat history --history h --until 90s)

	for second in 1 61; do
		row / 1 0 | totals a "${second}000000000" |
			sed "s/realtime_ns=1/realtime_ns=$((now - 120 + second))000000000/" |
			lockstat export --input - --history h
	done
	for option in --cgroup-of --pid; do
		rejects 'knows no processes' lockstat "$option" 1 --input "$TOTALS"
		rejects "'x' is not a process id" "${history[@]}" "$option" x
		rejects 'no process 99999999' "${history[@]}" "$option" 99999999
	done
}

test_options_survive_pasting_and_crlf_scripts() {
	local path

	for path in 0::/batch $'/batch\r' ' /batch '; do
		lockstat --json --cgroup "$path" --metric $'preempt\r' --input "$WINDOW" |
			jq -r '.root, (.cgroups[].metrics | keys[])' | prints /batch preempt
	done
	lockstat export --min-age $'0\r' --input "$TOTALS" | grep ^lockstat_up |
		prints 'lockstat_up 1'
}

test_a_long_name_above_its_rows_leaves_no_gap() {
	"$HERE/lib/busy-node" -v containers=1 -v flat=1 |
		sed "s/pod=web-0/&$(printf %050d 0)/" >node
	lockstat diff node node | awk 'below == 1 { print $2 } { below = /app$/ }' | prints before
}

test_are_text_within_100_columns() {
	local sample

	for sample in "$SAMPLES"/*.txt; do
		lockstat report --input "$sample"
		lockstat throttle --input "$sample"
		lockstat blame --input "$sample"
		lockstat --tree --hist --metric all --input "$sample"
	done | grep -v '^    echo ' | LC_ALL=C awk 'length > 100 || /[^ -~]/ || / $/' | prints
}

awkward_json() {
	lockstat --json "$@" --input "$AWKWARD"
}

test_ranking_and_rolling_up() {
	awkward_json | jq -r '.cgroups[0, -1].path' | prints /%25FF /%FF
	awkward_json --sort wakeup.count --top 1 | jq -c '[.cgroups[].kind, .left_out]' |
		prints '["retired",5]'
	awkward_json --depth 0 | jq -c '.cgroups[] | [.metrics.wakeup.count, .blame.self_ns]' |
		prints '[13,2007]'
	awkward_json --tree | jq -c '[.cgroups[].metrics.wakeup.count]' | prints '[13,0,2,1,1,0]'
	awkward_json --cgroup sys/fs/cgroup//%25FF/ | jq -r .root | prints /%25FF
}

test_the_overflow_row_is_shown_as_other() {
	lockstat --input "$AWKWARD" | grep -o '^([a-z]*)' | prints '(other)' '(other)'
	lockstat --input "$AWKWARD" | sed -n /overflow/p | prints
	awkward_json | jq -c '.cgroups[] | select(.kind == "overflow") | [.path, .name]' |
		prints '["(overflow)","(other)"]'
}

test_json_rows_have_the_name_that_people_are_shown() {
	local command

	{
		row /app 2 1
		echo k8s namespace=shop pod=web container=api
		waits_1ms throttle 100
		waits_1ms preempt 100
		blame /hog 100
	} | window w
	for command in report throttle blame; do
		lockstat "$command" --input w --json | jq -c '.cgroups[] | [.path, .name]' |
			prints '["/app","shop/web/api"]'
	done
}

test_repeated_selectors_give_the_union() {
	local command

	lockstat --json --cgroup /batch --cgroup "$API" --input "$WINDOW" |
		jq -c '[.cgroups[] | .path, .metrics.preempt.count]' |
		prints '["/shop.slice/api.service",150,"/batch",165]'
	for command in report blame; do
		lockstat "$command" --json --unit api --cgroup /batch --input "$WINDOW" |
			jq -c '[.root, .selected, (.cgroups | length)]' |
			prints '["/",["/shop.slice/api.service","/batch"],2]'
	done
	lockstat throttle --json --unit api --cgroup /batch --input "$WINDOW" |
		jq -r '.cgroups[].path, .limits[].path' | prints "$API" /shop.slice
	lockstat --cgroup /batch --cgroup /shop.slice --input "$WINDOW" | sed -n '1s/.*UTC, //p' |
		prints 'under /batch and /shop.slice'
}

depths_and_counts() {
	lockstat --json "$@" --input "$WINDOW" |
		jq -c '[.cgroups[] | .path, .depth, .metrics.preempt.count]'
}

test_each_selected_subtree_is_rolled_up_once() {
	depths_and_counts --tree --cgroup /batch --cgroup /shop.slice |
		prints '["/shop.slice",0,150,"/shop.slice/api.service",1,150,"/batch",0,165]'
	depths_and_counts --depth 0 --unit api --cgroup /batch --cgroup /shop.slice \
		--cgroup "$API" | prints '["/shop.slice",0,150,"/batch",0,165]'
}

test_no_selector_is_passed_over() {
	rejects "unknown cgroup '/none'" lockstat --cgroup /none --cgroup /batch --input "$WINDOW"
	rejects "both 'web' and 'api'" lockstat diagnose --unit web --unit api --input "$WINDOW"
	rejects "both '/' and '/batch'" lockstat diff --cgroup / --cgroup /batch \
		"$WINDOW" "$WINDOW"
	rejects 'the baseline is one subtree' lockstat diff --unit api \
		--baseline-cgroup / --baseline-cgroup /batch "$WINDOW" "$WINDOW"
	rejects 'one scope' lockstat-trace record --pid 1 --pid 2
	lockstat diagnose --json --unit api --unit api --input "$WINDOW" | jq -r .root |
		prints "$API"
}

joins_metrics() {
	lockstat "$@" --metric preempt --metric blame --metric throttle >apart
	lockstat "$@" --metric preempt,blame,throttle | cmp - apart
}

test_repeated_metrics_are_one_list() {
	joins_metrics report --input "$WINDOW"
	joins_metrics export --input "$TOTALS"
	joins_metrics diff "$WINDOW" "$WINDOW"
	rejects 'names none' lockstat diff --metric blame --metric convoy "$WINDOW" "$WINDOW"
}

test_the_last_scalar_wins() {
	lockstat --json --input /none --top 0 --sort name --top 1 --sort preempt.count \
		--input "$WINDOW" | jq -r '.cgroups[].path' | prints /batch
}

test_what_is_unknown_is_said() {
	awkward_json | jq -c '[.cgroups[0].metrics.throttle, .unavailable.throttle, .drops]' |
		prints '[null,"no_kprobes",{"task_table_full":7}]'
	lockstat --input "$AWKWARD" |
		grep -c -e '^throttle is unavailable' -e '^Dropped 7 ' -e '~>68.7s' | prints 3
	lockstat throttle --input "$AWKWARD" | sed -n '/No thread/p' | prints
}

test_export_satisfies_promtool() {
	lockstat export --input "$AWKWARD" | promtool check metrics | prints
	lockstat export --input "$TOTALS" | promtool check metrics | prints
	lockstat export --input "$AWKWARD" | cut -d' ' -f1 | grep -v '^#' | sort | uniq -d | prints
}

test_export_holds_each_cgroups_own_samples() {
	local a='"/a\"\\%0A%1B"'
	local series='blame.*cgroup=./a|wakeup.*(/a.*le=.0.0000040|count.*=.(/"|.o))|throttle'

	lockstat export --input "$AWKWARD" | grep -E "^lockstat_($series)" | prints \
		'lockstat_wakeup_seconds_count{cgroup="(overflow)"} 1' \
		'lockstat_wakeup_seconds_count{cgroup="/"} 0' \
		"lockstat_wakeup_seconds_bucket{cgroup=$a,le=\"0.000004096\"} 2" \
		"lockstat_blame_seconds_total{cgroup=$a,culprit=$a} 0.000001007" \
		"lockstat_blame_seconds_total{cgroup=$a,culprit=\"idle\"} 0" \
		"lockstat_blame_seconds_total{cgroup=$a,culprit=\"unknown\"} 0" \
		"lockstat_blame_seconds_total{cgroup=$a,culprit=\"/%FF\"} 0.000001"
}

with_files_of_one_block() (
	trap '' XFSZ
	ulimit -f 1
	"$@"
)

test_a_failed_textfile_leaves_the_old_one() {
	rejects 'cannot write' lockstat export --textfile none --input "$TOTALS"

	echo old >lockstat.prom
	rejects 'cannot write' with_files_of_one_block \
		lockstat export --textfile . --input "$TOTALS"
	find . -mindepth 1 | prints ./lockstat.prom
	prints old <lockstat.prom
}
