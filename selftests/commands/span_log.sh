# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2016 # a $ in single quotes is sed's or awk's
# Every way of writing a span log means the same, or is refused by its line.

# The sample is the example's output, from a pid namespace.
LOG=$SAMPLES/spans-1.csv

sample_requests() {
	lockstat-trace requests -i "$SAMPLES/spans-1.rec" "$@"
}

requests() {
	lockstat-trace requests --spans spans "$@"
}

# filtered COMMAND...: the report on the scene's log, once it has been through the command.
filtered() {
	"$@" <spans | lockstat-trace requests --spans -
}

# edited SED_SCRIPT [OPTION]...
edited() {
	sed -E "$1" spans | lockstat-trace requests --spans - "${@:2}"
}

test_sample_of_version_1() {
	sample_requests --spans "$LOG" --json |
		jq -c '[.spans[]][:4], .bottleneck, [.stages[] | .name, .workers],
			[.all.stages[].locks[].name]' |
		prints '[12,36,12,0]' '"query"' '["parse",2,"query",4,"render",2]' '["journal"]'
}

# same_after COMMAND...: the command does not change what the sample means.
same_after() {
	"$@" <"$LOG" | sample_requests --spans - --json --top 0 | cmp - expected
}

reverse_rows() {
	local header

	read -r header
	echo "$header"
	tac
}

test_dialects_mean_the_same() {
	sample_requests --spans - --json --top 0 <"$LOG" >expected
	same_after tr , ';'
	same_after tr , '\t'
	same_after tr , '|'
	same_after sed 's/,/   /g'
	same_after sed 's/,/ , /g'
	same_after sed 's/$/\r/'
	same_after tr '\n' '\r'
	same_after head -c -1
	same_after sed '1s/^/\xef\xbb\xbf/'
	same_after iconv -t UTF-16
	same_after gzip
	same_after sed '1i [export]'
	same_after sed G
	same_after sed '3a,,,,,'
	same_after sed '1s/.*/\U&/'
	same_after sed '1s/_n/ N/g'
	same_after sed 's/lock:/LOCK: /'
	same_after sed -E 's/[^,]+/"&"/g'
	same_after sed -E '2,$s/,([0-9]+)/,\1.0/g'
	same_after awk -F, -vOFS=, '{ print $6, $2, $4, $1, $5, $3 }'
	same_after sed 's/^/x,/; s/$/,"a,\n""b"""/'
	same_after sed 's/$/,/'
	same_after sed '1i Spans of "today, a title\nsep=,'
	same_after sed '5i # a comment, "and more'
	same_after sed '1h; 9G'
	same_after reverse_rows
}

test_names_are_anybodys_bytes() {
	scene read_write_log
	edited 's/^1,/"#a,""b""",/; s/^2,/#2,/; s/read/\x1b[2J/' --json |
		jq -r '.slowest[].id, .stages[0].name' | prints '#a,"b"' '#2' '%1B[2J'
	edited 's/read/\x1b/; s/^1/\x1b/' | tr -cd '\033' | prints
}

cut_gzip() {
	gzip -c spans | head -c -9
}

test_bad_files() {
	scene read_write_log
	rejects 'no span log was given' lockstat-trace requests
	rejects 'cannot open' lockstat-trace requests --spans none
	rejects 'Is a directory' lockstat-trace requests --spans .
	rejects 'cannot be both' lockstat-trace requests -i - --spans - </dev/null
	rejects 'is a recording' lockstat-trace requests --spans lockstat.rec
	rejects 'is empty' filtered head -c0
	rejects 'line 1: no row follows' filtered head -n1
	rejects 'is compressed' edited '1s/^/\xfd7zXZ/'
	rejects 'the compressed data is cut short' filtered cut_gzip
	rejects 'line 3: there is a NUL' edited '3s/^/\x00/'
	rejects 'line 1: there is no header' edited 1d
	rejects 'line 1: there is no column tid' filtered cut -d, -f1,2,4-
	rejects 'two columns are named tid' edited '1s/$/,TID/'
	rejects 'has no request 9' requests --request 9
}

test_bad_rows() {
	scene read_write_log
	rejects 'line 3: a quote is never' edited '3s/write/"w/'
	rejects 'line 3: text follows' edited '3s/write/"w"x/'
	rejects 'line 3: there are 7 fields' edited '3s/write/a,b/'
	rejects 'line 3: stage is missing' edited '3s/write//'
	rejects 'line 6: end_ns is missing' filtered head -c -16
	rejects 'line 4: the lock has no name' edited '4s/disk//'
	rejects "line 2: tid '139865432123456' is no thread id" edited '2s/,7,/,139865432123456,/'
	rejects "'-5' is not a whole number" edited '2s/[0-9]*$/-5/'
	rejects 'has lost digits' edited '2s/[0-9]*$/1.00E+12/'
	rejects 'line 2: end_ns is 16.7min before start_ns' edited '2s/[0-9]*$/2500000/'
	# Lines are those that an editor shows.
	rejects "line 5: tid 'x'" edited '2s/read/"a\nb"/; 3s/^/\n/; 3s/,8,/,x,/; s/$/\r/'
}

test_in_another_unit_or_clock() {
	scene read_write_log
	rejects 'line 1: the column end_us is in another unit' edited 1s/_ns/_us/g
	rejects 'line 2: queued_ns 1000001000 looks like another unit, microseconds' \
		edited '2,$s/000(,|$)/\1/g'
	rejects milliseconds edited '2,$s/[0-9]{6}(,|$)/\1/g'
	rejects "line 2: queued_ns '1000.001000000' has a fraction" edited '2,$s/,1000/,1000./g'
	rejects 'line 2: queued_ns 1800000000001000 looks like another unit, microseconds' \
		edited '2,$s/,1000([0-9]{6})000/,1800000000\1/g'
	rejects 'is a time of day without its date or zone' \
		edited '2,$s/,1000/,2027-01-15T08:00:00./g'
	rejects 'is outside the recording, 60.0s before its start' edited '2,$s/,1000/,1799999940/g'
	rejects 'line 2: queued_ns 1060001000000 is outside the recording, 60.0s after its end' \
		edited '2,$s/,1000/,1060/g'
	# A millisecond ahead, as CLOCK_MONOTONIC_RAW may be.
	rejects 'line 2: thread 7 was off the CPU' edited 2s/10000015/10000025/
}

# same_with_times TIME: in which \1 stands for the nanoseconds.
same_with_times() {
	requests --json >expected
	edited "2,\$s/,1000([0-9]{9})/,$1/g" --json | cmp - expected
}

test_on_the_wall_clock() {
	scene read_write_log
	same_with_times '1800000000\1'
	same_with_times '1800000000.\1'
	same_with_times '2027-01-15T08:00:00.\1Z'
	same_with_times '2027-01-15 09:30:00.\1+01:30'
}

test_from_a_time_namespace() {
	scene read_write_log clock_offset_ns 60e9
	same_with_times '1060\1'
	scene read_write_log clock_offset_ns -900e9
	same_with_times '100\1'
	scene read_write_log clock_offset_ns 1000
	requests 2>&1 | grep -c 'fits both.*subtract 1000 ' | prints 1
}

test_spans_outside_are_left_out_aloud() {
	local where='standard input, line 6: end_ns 1009007000000'
	local why='is outside the recording, 9.00s after its end'

	scene read_write_log
	edited '$s/10000070/10090070/' --json 2>said | jq -c '[.spans[]][:4]' | prints '[1,2,1,1]'
	cut -d';' -f1 said | prints "lockstat-trace: leaving out 1 of the 2 requests: $where $why"
}

test_warns_of_a_request_that_lacks_its_beginning() {
	local warning='request 2 begins with query, though 11 of the 12 begin with parse'

	sed 6d "$LOG" | sample_requests --spans - >/dev/null 2>said
	cut -d';' -f1 said | prints "lockstat-trace: standard input, line 6: $warning"
}

test_spans_that_contradict_each_other() {
	scene read_write_log
	rejects 'line 5: duplicate id: request 1 has had stage read already, on line 2' \
		edited 5s/^2/1/
	rejects 'line 5: duplicate section' edited 4p
	rejects 'line 4: lock:disk is in no stage' edited 4s/,8,/,7,/
	rejects 'line 4: lock:disk is in no stage' edited 4s/^1/3/
	rejects 'line 2: thread 9 has no wait' edited s/,7,/,9,/
}

with_many_stages() {
	local i

	cat spans
	for i in {1..300}; do
		sed -n "6s/^2,write/r$i,s$i/p" spans
	done
}

whatif_of() {
	"$@" | lockstat-trace whatif --spans -
}

test_may_have_more_stages_than_the_model() {
	scene read_write_log
	with_many_stages | lockstat-trace requests --spans - 2>/dev/null | grep smaller |
		prints 'And 272 smaller stages; --top 0 shows all.'
	rejects 'over 256 stages' whatif_of with_many_stages
}

test_spans_need_every_wait() {
	scene read_write_log lost_waits 3
	rejects 'lost 3 of its waits' requests
	rejects 'lost 3 of its waits' lockstat-trace whatif --spans spans
	scene read_write_log sample_period 10
	rejects 'sampled one wait in 10' requests
	scene read_write_log min_ns 5000
	rejects 'filtered out the waits under 5.00us' requests
}

sleep_us() {
	jq '.all.parts.sleep_ns / 1000'
}

test_spans_find_their_own_container() {
	local option

	scene namesakes_in_containers 3000
	requests --json | sleep_us | prints 200
	edited s/,2,/,201,/ --json | sleep_us | prints 200

	scene namesakes_in_containers 500
	rejects 'line 2: thread 2 could be in process 100 or 200; choose with --span-pid' requests
	for option in --span-pid --pid; do
		requests "$option" 100 --json | sleep_us | prints 0
		requests "$option" 200 --json | sleep_us | prints 200
		rejects 'is not a process id' requests "$option" x
	done
}

test_options_are_not_passed_over() {
	local option

	scene namesakes_in_containers 500
	for option in --span-pid --pid; do
		requests "$option" 200 "$option" 300 --json | sleep_us | prints 200
		rejects 'could be in process 100 or 200' requests "$option" 100 "$option" 200
	done

	scene read_write_log
	requests --json --request 2 >expected
	requests --json --request 1 >>expected
	requests --json --request 2 --request 1 --request 2 | cmp - expected
	rejects 'no request 3' requests --request 3 --request 1
	rejects 'join the logs' lockstat-trace requests --spans "$LOG" --spans spans
}
