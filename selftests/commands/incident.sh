# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A storm that is long over can be found. lib/past makes up the history.

# past MINUTES STORM: fill the folder "h". The totals of $now are in the file "present".
past() {
	rm -rf h
	"$HERE/lib/past" h "$@" >present
	now=$(sed -n 's/^time realtime_ns=\([0-9]*\)000000000 .*/\1/p' present)
}

# keep [OPTION]...
keep() {
	lockstat export --input present --history h "$@"
}

# Its warnings are no failure: there is no module, and the history may lack either end.
ask() {
	lockstat "$@" --history h 2>warnings || fail "$(<warnings)"
}

# follow LABEL FILE: run the command that the file suggests after that label, for JSON.
follow() {
	sed -n "s/^$1: lockstat \(.*\)/\1 --json/p" "$2" | xargs -r lockstat
}

# The diagnosis that the file "chart" leads to.
next_step() {
	follow '  Next' chart |
		jq -c '[.root, .verdict, .window.duration_ns / 1e9, .findings[0].mean_threads]'
}

# jq_ago FILTER: the filter may use minutes_ago.
jq_ago() {
	jq -c "def minutes_ago: ($now - fromdate) / 60 | round; $1"
}

count_files() {
	find h -mindepth 1 | wc -l
}

test_in_a_day_is_found_in_one_command() {
	local lines

	past 1440 617
	keep | prints
	export TZ=XYZ-5:30
	ask history >chart
	lines=$(grep -c '^[ *] [A-Z][a-z][a-z] ' chart)
	((lines >= 24 && lines <= 28)) || fail "the chart has $lines lines"
	grep '^[*] [A-Z].. ' chart | cut -c20- | tr -s ' ' |
		prints ' 60.0s 0.12 ################ 0.001 ?'
	next_step | prints '["/api","quota-bound",60,0.12]'
}

test_of_six_days_ago_outlives_the_thinning() {
	past 11000 8640
	keep | prints
	count_files | prints 1000
	ask history --since 9d --json | jq_ago '[
		(.intervals[0].start | minutes_ago | . >= 7 * 1440 and . <= 7 * 1440 + 60),
		(.worst.start | minutes_ago),
		.worst.duration_ns / 6e10,
		(.intervals[-120:] | map(.duration_ns) | unique),
		.intervals[1].duration_ns > 6e11
	]' | prints '[true,8640,10,[60000000000],true]'
}

test_keeps_its_minute_in_a_small_history() {
	local kib

	past 1440 617
	keep --history-size 1 | prints
	kib=$(du -k h/* | awk '{ n += $1 } END { print n }')
	((kib <= 1024)) || fail "the history takes $kib KiB"
	ask history >chart
	next_step | prints '["/api","quota-bound",60,0.12]'
}

test_history_reaches_as_far_as_it_is_told() {
	past 300 0
	keep --history-age 2h | prints
	count_files | prints 121
}

test_chart_is_of_the_selection() {
	past 40 17
	ask history --cgroup /web --json | jq -c '[.selected, .worst, (.intervals | length)]' |
		prints '[["/web"],null,39]'
	ask history --cgroup /web --cgroup /api --json | jq -c '.worst | [.path, .kind]' |
		prints '["/api","quota"]'
	ask history --step 1h --json |
		jq '.intervals | map(.duration_ns * .mean_threads.quota) | add / 1e8 | round' |
		prints 72
	ask history --cgroup /web | grep -c '^No wait' | prints 1
	rejects "unit 'none'" lockstat history --history h --until 2m --unit none
}

test_chart_says_what_was_not_measured() {
	local files

	past 5 0
	files=(h/*)
	sed -i 's/throttle available=1/throttle available=0/; /^cgroupfs/d' "${files[@]}"
	sed -i '/^history/a drop reason=task_table_full count=9' "${files[-1]}"
	ask history --json |
		jq -c '(.intervals[0].mean_threads | [.quota, .memory]), .blind_spots[:2][][:38]' |
		prints '[null,null]' '"In 4 of the intervals the module could"' \
			'"In 1 of the intervals the module dropp"'
}

# The module was loaded a minute before the first of five files, after ten hours without.
test_in_the_first_minute_of_a_load_is_found() {
	local files

	"$HERE/lib/past" old 700 0 >/dev/null
	past 5 9
	sed -i 's/instance=a/instance=b/; s/loaded_ns=0/loaded_ns=540000000000/' h/*
	files=(old/*)
	mv "${files[@]:0:3}" h
	ask history --cgroup /api >chart
	follow '  Next' chart | jq -c '[.verdict, .window.duration_ns / 1e9, .cpu.utilization]' |
		prints '["quota-bound",60,null]'
}

test_is_not_averaged_away() {
	local command

	# 7.2 thread-seconds in three minutes are 0.04 threads.
	past 4 3
	for command in report throttle blame diagnose; do
		ask "$command" --since 4m --json | jq .peak |
			jq_ago '[(.start | minutes_ago), .duration_ns / 1e9, .share > 0.95]' |
			prints '[3,60,true]'
	done
	ask diagnose --since 4m >diagnosis
	grep -o '^The averages hide a peak\|^Verdict: [a-z-]*\|^Minor.*' diagnosis |
		prints 'The averages hide a peak' 'Verdict: nothing-found' 'Minor: quota-bound'
	follow 'For that part' diagnosis | jq -r .verdict | prints quota-bound

	past 40 17
	ask --since 30m --cgroup /web --json | jq .peak | prints null
}

test_is_asked_for_by_the_clock() {
	local format since until

	past 40 17
	export TZ=XYZ+8
	for format in %T '%F %T' %FT%T%:z @%s; do
		since=$(date -d @$((now - 60 * 17)) "+$format")
		until=$(date -d @$((now - 60 * 16)) "+$format")
		ask throttle --json --since "$since" --until "$until" |
			jq -c '[.window.duration_ns, .cgroups[].throttle.total_ns]' |
			prints '[60000000000,7200000000]'
	done

	# Where the files are sparse, the window is widened to those around it.
	past 3000 2000
	ask --since 1996m --until 1994m --json | jq '.window.duration_ns / 6e10' | prints 10
}
