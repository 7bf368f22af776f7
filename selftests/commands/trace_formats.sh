# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Each format of traces means the same, or is refused by its place. The node samples are
# one run of Node.js's SDK under a quota: from its OTLP and Zipkin exporters, and from a
# Jaeger that was sent the latter.

OTLP=$SAMPLES/node-otlp.json
ZIPKIN=$SAMPLES/node-zipkin.json
JAEGER=$SAMPLES/node-jaeger.json

# requests SPANS [OPTION]...
requests() {
	lockstat-trace requests -i "$SAMPLES/node-2.rec" --spans "$@"
}

# requests_of COMMAND...: the command prints the spans.
requests_of() {
	"$@" | requests -
}

test_of_a_real_run_agree() {
	local sample

	for sample in "$OTLP" "$ZIPKIN" "$JAEGER"; do
		requests "$sample" --json | jq -c '
			[.spans | .requests, .spans, .threads.by_id, .whole_milliseconds],
			[.all.throttled_requests, .slowest[0].id],
			[.worst.stages[] |
				.name, .services[].name, (.parts.throttled_ns / 1e6 | round)]' |
			prints '[8,32,24,true]' '[3,"b9a926b4961fbc34fd0c29a5e1507314"]' \
				'["GET /order",0,"GET","stock",0,"render",112]'
	done
}

start_from() {
	cp "$1" original
	requests - --json --top 0 <original >expected
}

# same_after COMMAND...: the command does not change what start_from's sample means.
same_after() {
	"$@" <original | requests - --json --top 0 | cmp - expected
}

indent_with_crlf() {
	jq . | sed 's/$/\r/'
}

gzip_in_two_members() {
	head -c 99 original | gzip
	tail -c +100 original | gzip
}

test_may_be_saved_in_many_ways() {
	local sample

	for sample in "$OTLP" "$ZIPKIN" "$JAEGER"; do
		start_from "$sample"
		same_after gzip
		same_after jq .
		same_after jq -S .
		same_after jq -s .
		same_after tac
		same_after indent_with_crlf
		same_after sed '1s/^/\xef\xbb\xbf/'
		same_after sed p
		same_after gzip_in_two_members
		same_after sed -E 's/"[0-9a-f]{16,32}"/\U&/g'
		same_after sed 's/"name":/"later":[{"a":null}],&/g'
	done
}

test_have_their_own_variants() {
	start_from "$OTLP"
	same_after jq -s '{ resourceSpans: map(.resourceSpans[]) }'
	same_after jq '{ result: . }'
	same_after jq '.resourceSpans[] |= { scopeSpans, resource }'
	same_after jq '.resourceSpans[].scopeSpans[].spans |= reverse'
	same_after sed -E 's/(UnixNano":)"([0-9]+)"/\1\2/g'
	same_after sed -E 's/(intValue":)([0-9]+)/\1"\2"/g'
	same_after sed 's/"kind":3/"kind":"SPAN_KIND_CLIENT"/g'
	same_after sed -E 's/(kind":[0-9])/\1.0/g'
	same_after sed '1i {"resourceMetrics":[{}]}\n{}'

	start_from "$ZIPKIN"
	same_after jq -s 'add | group_by(.traceId)'
	same_after jq -c '.[]'
	same_after sed -E 's/(timestamp":)([0-9]+)/\1"\2"/g'
	# A call and its handling may share an id.
	same_after jq -c '.[] |
		if .name == "GET /stock" then .id = .parentId | del(.parentId) | .shared = true end'
	# A span may come twice, and first under another host's name.
	same_after jq -c '.[] | (select(.name != "GET /stock") | .tags["host.name"] = "relay"), .'

	start_from "$JAEGER"
	same_after jq -c '.data[]'
	same_after sed -E 's/(ID":")0+/\1/g'
}

test_bad_json_is_refused_by_its_place() {
	rejects 'line 1, column 701: the JSON is cut short' requests_of head -c 700 "$OTLP"
	rejects "line 2, column 6: bad JSON: ',' or ']' was expected" \
		requests_of printf '{"resourceSpans":\n [{} {}]}'
	rejects 'line 1, column 12: bad JSON: array value' requests_of echo '[{"id": [1 2]}]'
	rejects 'column 19: resourceSpans is not an array' requests_of echo '{"resourceSpans": 7}'
	rejects 'line 3, column 1: this is not an object' requests_of cat "$ZIPKIN" - <<<'done'
	rejects 'has no spans' requests_of echo '{"resourceSpans":[]}'
	rejects "is none of OTLP's" requests_of echo '{"data":null,"errors":[1]}'
	rejects 'is JSON in UTF-16' requests_of iconv -t UTF-16 "$OTLP"
	rejects 'not protobuf' requests_of printf '\n\3\0'
	rejects 'console exporter' requests_of echo '{"name":"a","context":{}}'
	rejects "names here are protobuf's" requests_of sed s/resourceSpans/resource_spans/ "$OTLP"
	rejects "version 1 of Zipkin's" requests_of jq '.[0].binaryAnnotations = []' "$ZIPKIN"
}

deep_value() {
	echo '{"a":'
	printf '[%.0s' {1..99}
}

huge_value() {
	echo -n '{"a":"'
	head -c 33M /dev/zero | tr '\0' a
}

# Zipkin's spans, but for those of the service that was called.
callers_spans() {
	grep -v /stock "$ZIPKIN"
}

long_chain() {
	callers_spans | jq -s '.[0][0] as $span | range(1; 1100) as $i |
		$span | .id = "\($i + 1)" | .parentId = "\($i)"'
}

test_have_limits() {
	rejects 'column 66: bad JSON: nesting too deep' requests_of printf '[%.0s' {1..99}
	rejects 'nesting too deep' requests_of deep_value
	rejects 'column 6: this value is over 32 MiB' requests_of huge_value
	rejects 'over 1,000 spans deep' requests_of long_chain
}

# first_span_with JQ_CHANGE [OPTION]...
first_span_with() {
	callers_spans | jq -c ".[0] |= ($1) | .[]" | requests - "${@:2}"
}

test_bad_spans_are_refused_by_their_place() {
	rejects "line 1, column 1: id 'AAECAwQFBgc=' is not an id" \
		first_span_with '.id = "AAECAwQFBgc="'
	rejects "a span's id is missing" first_span_with 'del(.id)'
	rejects "timestamp 'noon' is no number" first_span_with '.timestamp = "noon"'
	rejects "duration '-5' is no number" first_span_with '.duration = -5'
	rejects 'is too large; write microseconds' first_span_with '.timestamp *= 1000'
	rejects 'is its own ancestor' first_span_with '.parentId = .id'
	rejects 'is no thread id' first_span_with '.tags["thread.os_id"] = "139865432123456"'
	rejects 'has another name or time at line 1, column 1' \
		first_span_with '.id = "867720ba496fb208"'
	rejects 'which its trace does not have' requests_of jq '.data[0].processes = {}' "$JAEGER"
	rejects 'looks like another unit, microseconds' \
		requests_of sed -E 's/([0-9]{16})[0-9]{3}"/\1"/g' "$OTLP"
	rejects "has the attribute 'tid'" requests "$OTLP" --tid-attribute tid
	rejects "has no span of the service 'shp'" requests "$OTLP" --service shp
	rejects 'no service in this file was recorded' requests "$OTLP" --service stock
}

test_incomplete_traces_are_left_out_aloud() {
	first_span_with 'del(.duration)' --json 2>said | jq .spans.requests | prints 8
	cut -d: -f2 said | prints ' leaving out 1 of the spans'
	callers_spans | jq 'del(.[2])' | requests - --json 2>said | jq .spans.requests | prints 7
	cut -d: -f2 said | prints ' leaving out 2 parts of requests'
}

# nginx_line ID END_MS LENGTH_MS SENT
nginx_line() {
	printf '{"request_id":"%s","pid":7,"msec":1800000000.%s,' "$1" "$2"
	printf '"request_time":0.%s,"http_x_request_start":"%s"}\n' "$3" "$4"
}

# The worker is throttled from 2 ms to 52 ms, while two requests lie in its socket.
test_nginx() {
	scene throttled_nginx_worker
	{
		nginx_line a 052 000 t=1800000000.002
		nginx_line b 052 000 1800000000032
		nginx_line c 053 052 ''
		nginx_line d 052 000 t=1700000000.000
		echo
	} | lockstat-trace requests --spans - --json |
		jq -c '.bottleneck, .all.throttled_requests, [.slowest[] |
			.id, (.parts.throttled_ns + (.stages[0].queue_throttled_ns // 0)) / 1e6]' |
		prints null 3 '["c",50,"a",50,"b",20,"d",0]'
	nginx_line '' 052 000 '' | rejects 'has no request_id' lockstat-trace requests --spans -
	echo '{"msec":"-"}' |
		rejects "msec '-' is not a number of seconds" lockstat-trace requests --spans -
	nginx_line a 052 000 '' | rejects 'too coarse for the model' lockstat-trace whatif --spans -
}

test_waits_are_written_back() {
	requests "$OTLP" --request B9A926B4961FBC34FD0C29A5E1507314 --otlp one >/dev/null
	jq -r '.resourceSpans[].scopeSpans[].spans[] |
		"\(.parentSpanId) \(.name) \(.startTimeUnixNano)"' one | prints \
		'f46c431970646e23 run queue 1798677556226043442' \
		'f46c431970646e23 throttled 1798677556239279508' \
		'f46c431970646e23 throttled 1798677556291546282'

	# A collector that has been sent them saves them among the service's own.
	requests "$OTLP" --otlp all >/dev/null
	start_from "$OTLP"
	same_after cat - all

	rejects 'would overwrite the input' requests original --otlp original
	rejects 'cannot write /dev/full' requests "$OTLP" --otlp /dev/full

	# CSV has no spans in a viewer, so they come too, and each has its own id.
	lockstat-trace requests -i "$SAMPLES/spans-1.rec" --spans "$SAMPLES/spans-1.csv" \
		--otlp from_csv >/dev/null
	jq -sc '[.[].resourceSpans[].scopeSpans[].spans[]] | [
		(map(select(.name == "request")) | length),
		length - (map(.spanId) | unique | length),
		(map(.parentSpanId // empty) - map(.spanId)),
		any(.name == "lock journal")]' from_csv | prints '[12,0,[],true]'
}
