# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# From traces to requests: their roots, paths, threads and clocks.

requests() {
	lockstat-trace requests --spans spans "$@"
}

# edited SED_SCRIPT [OPTION]...
edited() {
	sed "$1" spans | lockstat-trace requests --spans - "${@:2}"
}

# stages COMMAND...: each stage in its report, as "name part=microseconds...".
stages() {
	"$@" --json 2>/dev/null | jq -r '.slowest[0].stages[] | [
		.name,
		(.parts + { shared_ns, inexact_ns } | to_entries[] | select(.value > 0) |
			"\(.key[:-3])=\(.value / 1000)"),
		.services[].name] | join(" ")'
}

# threads COMMAND...: how many spans found their thread in each of the four ways.
threads() {
	"$@" --json 2>/dev/null | jq -c '[.spans.threads[]]'
}

bottleneck_and_utilization() {
	requests --json | jq -c '[.bottleneck, .stages[0].utilization]'
}

# The quick branch has a late child, which must not take the slow one's place.
test_have_a_critical_path() {
	scene trace_two_branches
	stages requests |
		prints 'root cpu=350 sleep=50' 'slow queue=100 cpu=1000' 'inner cpu=200 throttled=500'
	lockstat-trace timeline --spans spans --request 1 2>/dev/null |
		jq -r '[.traceEvents[] | select(.cat == "request") | .ph + " " + .name[:7]] | join(",")' |
		prints 'b request,b root,b queue f,e queue f,b slow,b inner,e inner,e slow,e root,e request'
}

test_mend_what_tracers_do() {
	scene trace_handler_after_middleware
	stages requests | prints 'root cpu=300' 'middleware cpu=100' 'handler cpu=500'
	# A root is always the busiest, and that says nothing.
	bottleneck_and_utilization | prints '[null,1]'

	scene trace_child_outlasts_parent
	stages requests | prints 'root cpu=300' 'child cpu=600'
}

test_wait_for_other_hosts() {
	scene trace_remote_call
	stages requests | prints 'root cpu=300' 'GET cpu=200 throttled=300 remote=1100 stock'
	requests | grep -c '^  waiting for stock ' | prints 1
	requests --json | jq -c '[.spans[]][:2]' | prints '[1,3]'
	# With no name of a host, its times give it away.
	edited s/host.name/x/ --service shop --json | jq .spans.spans | prints 3

	scene trace_remote_call 7e6
	stages requests | prints 'root cpu=300' 'GET cpu=300 throttled=300 remote=1000 stock'
}

test_have_a_request_for_each_local_root() {
	scene trace_producer_and_consumer
	requests --json | jq -r '.slowest[].id[30:]' | prints 01 01/0000000000000002
	requests --json --request 1/0000000000000002 | jq .total_ns | prints 100000
}

test_on_an_event_loop_share_their_time() {
	scene trace_event_loop
	stages requests | prints 'a cpu=1300 throttled=200 shared=500' 'own cpu=400'
	bottleneck_and_utilization | prints '[null,null]'
	rejects 'the model has no asynchronous workers' lockstat-trace whatif --spans spans
	# Slices on a thread's own track would have to nest.
	lockstat-trace timeline --spans spans 2>/dev/null |
		jq -c '[.traceEvents[] | select(.cat == "stage").ph] | unique' | prints '["b","e"]'
}

# named NAME [OPTION]...: the span has its thread's name in place of the kernel's id.
named() {
	edited 's/os_id.*"1"}/name","value":{"stringValue":"'"$1"'"}/' "${@:2}"
}

unnamed() {
	edited s/os_id/id/ "$@"
}

test_find_their_threads_in_four_ways() {
	local exact='root cpu=800 lock=500 sleep=600'

	scene trace_two_threads
	threads requests | prints '[1,0,0,0]'
	stages requests | prints "$exact"
	threads edited s/thread.os_id/tid/ --tid-attribute tid | prints '[1,0,0,0]'
	threads named http-nio-8080-exec-7 | prints '[0,1,0,0]'
	stages named http-nio-8080-exec-7 | prints "$exact"
	threads named main | prints '[0,0,1,0]'
	stages unnamed | prints "$exact inexact=1900"
	unnamed | grep -c 'not an exact split' | prints 1
	unnamed --json >/dev/null 2>said
	grep -c 'not an exact split' said | prints 1

	scene trace_two_threads go
	threads unnamed | prints '[0,0,0,1]'
	stages unnamed | prints 'root cpu=800 lock=400 throttled=300 sleep=400 inexact=1900'
	unnamed --otlp out >/dev/null
	grep -o 'throttled (any thread)' out | prints 'throttled (any thread)'
	sed s/os_id/id/ spans |
		rejects "the model needs every span's thread" lockstat-trace whatif --spans -
}

test_do_not_believe_a_thread_that_was_asleep() {
	scene trace_two_threads
	# It ends at 1.2 ms, on some other thread.
	threads edited s/002000000/001200000/ | prints '[0,0,0,1]'
	rejects "check that those ids are the kernel's" edited 's/"1"}/"2"}/'
}

test_ask_which_service_was_recorded() {
	scene trace_two_services
	stages requests | prints 'ours cpu=100 inexact=100'
	rejects 'both fit process 50; choose with --service' edited s/host.name/x/
	stages edited s/host.name/x/ --service stock | prints 'theirs cpu=200 inexact=200'
}

# The spans that are kept and their sleep, and then why the others are not.
kept() {
	requests --json 2>said | jq -c '[.slowest[] | .stages[0].name, .parts.sleep_ns]'
	grep -o 'out . of\|stepped.*recording' said
}

test_follow_steps_of_the_clock() {
	scene trace_clock_step 5e6 100
	kept | prints '["after",300000,"before",0]' 'out 1 of' \
		'stepped forward by 5.00s, 3.10ms into the recording'

	# The times from 2 to 3 ms come twice.
	scene trace_clock_step -1000 2300
	kept | prints '["after",300000]' 'out 2 of' \
		'stepped back by 1.00ms, 3.10ms into the recording'
}
