// SPDX-License-Identifier: GPL-2.0
/*
 * Each format of traces means the same, or is refused by its place. The node samples are
 * one run of Node.js's SDK under a quota: from its OTLP and Zipkin exporters, and from a
 * Jaeger that was sent the latter.
 */
#include "unit.h"

#include "scene.h"

#define REQUESTS "lockstat-trace requests "
#define NODE REQUESTS "-i samples/node-2.rec --spans "
#define OTLP " samples/node-otlp.json"
#define ZIPKIN " samples/node-zipkin.json"
#define JAEGER " samples/node-jaeger.json"
#define PIPED " | " NODE "-"
#define SPANS ".resourceSpans[].scopeSpans[].spans"

TEST(formats_of_a_real_run_agree)
{
#define SUMMARY                                                                                   \
	" --json | jq -c '[.spans | .requests, .spans, .threads.by_id, .whole_milliseconds], "    \
	"[.all.throttled_requests, .slowest[0].id], [.worst.stages[] | .name, .services[].name, " \
	"(.parts.throttled_ns / 1e6 | round)]'"
	static const char expected[] =
		"[8,32,24,true]\n[3,\"b9a926b4961fbc34fd0c29a5e1507314\"]\n"
		"[\"GET /order\",0,\"GET\",\"stock\",0,\"render\",112]";

	expect_output(NODE OTLP SUMMARY, expected);
	expect_output(NODE ZIPKIN SUMMARY, expected);
	expect_output(NODE JAEGER SUMMARY, expected);
}

static void expect_same(const char *sample, const char *filter)
{
	setenv("SAMPLE", sample + 1, 1);
	setenv("FILTER", filter, 1);
	expect_output(
		"report() { " NODE
		"- --json --top 0; }; cmp <(report <$SAMPLE) "
		"<(eval \"$FILTER\" <$SAMPLE | report) || echo \"$FILTER\"",
		"");
}

TEST(formats_may_be_saved_in_many_ways)
{
	static const char *const filters[] = {
		"gzip",
		"jq .",
		"jq -S .",
		"jq -s .",
		"tac",
		"jq . | sed 's/$/\\r/'",
		"sed '1s/^/\\xef\\xbb\\xbf/'",
		"sed p",
		"{ head -c 99 $SAMPLE | gzip; tail -c +100 $SAMPLE | gzip; }",
		"sed -E 's/\"[0-9a-f]{16,32}\"/\\U&/g'",
		"sed 's/\"name\":/\"later\":[{\"a\":null}],&/g'",
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		expect_same(OTLP, filters[i]);
		expect_same(ZIPKIN, filters[i]);
		expect_same(JAEGER, filters[i]);
	}
}

TEST(formats_have_their_own_variants)
{
	expect_same(OTLP, "jq -s '{ resourceSpans: map(.resourceSpans[]) }'");
	expect_same(OTLP, "jq '{ result: . }'");
	expect_same(OTLP, "jq '.resourceSpans[] |= { scopeSpans, resource }'");
	expect_same(OTLP, "jq '" SPANS " |= reverse'");
	expect_same(OTLP, "sed -E 's/(UnixNano\":)\"([0-9]+)\"/\\1\\2/g'");
	expect_same(OTLP, "sed -E 's/(intValue\":)([0-9]+)/\\1\"\\2\"/g'");
	expect_same(OTLP, "sed 's/\"kind\":3/\"kind\":\"SPAN_KIND_CLIENT\"/g'");
	expect_same(OTLP, "sed -E 's/(kind\":[0-9])/\\1.0/g'");
	expect_same(OTLP, "sed '1i {\"resourceMetrics\":[{}]}\\n{}'");
	expect_same(ZIPKIN, "jq -s 'add | group_by(.traceId)'");
	expect_same(ZIPKIN, "jq -c '.[]'");
	expect_same(ZIPKIN, "sed -E 's/(timestamp\":)([0-9]+)/\\1\"\\2\"/g'");
	expect_same(JAEGER, "jq -c '.data[]'");
	expect_same(JAEGER, "sed -E 's/(ID\":\")0+/\\1/g'");
	/* A call and its handling may share an id. */
	expect_same(ZIPKIN,
		    "jq -c '.[] | if .name == \"GET /stock\" then "
		    ".id = .parentId | del(.parentId) | .shared = true end'");
}

TEST(formats_bad_json_is_refused_by_its_place)
{
	expect_error("head -c 700" OTLP PIPED,
		     "line 1, column 701: the JSON is cut short");
	expect_error("printf '{\"resourceSpans\":\\n [{} {}]}'" PIPED,
		     "line 2, column 6: bad JSON: ',' or ']' was expected");
	expect_error("echo '[{\"id\": [1 2]}]'" PIPED,
		     "line 1, column 12: bad JSON: array value");
	expect_error("echo '{\"resourceSpans\": 7}'" PIPED,
		     "column 19: resourceSpans is not an array");
	expect_error("{ cat" ZIPKIN "; echo done; }" PIPED,
		     "line 3, column 1: this is not an object");
	expect_error("echo '{\"resourceSpans\":[]}'" PIPED, "has no spans");
	expect_error("echo '{\"data\":null,\"errors\":[1]}'" PIPED,
		     "is none of OTLP's");
	expect_error("iconv -t UTF-16" OTLP PIPED, "is JSON in UTF-16");
	expect_error("printf '\\n\\3\\0'" PIPED, "not protobuf");
	expect_error("echo '{\"name\":\"a\",\"context\":{}}'" PIPED,
		     "console exporter");
	expect_error("sed s/resourceSpans/resource_spans/" OTLP PIPED,
		     "names here are protobuf's");
	expect_error("jq '.[0].binaryAnnotations = []'" ZIPKIN PIPED,
		     "version 1 of Zipkin's");
}

TEST(formats_have_limits)
{
	expect_error("printf '[%.0s' {1..99}" PIPED,
		     "column 66: bad JSON: nesting too deep");
	expect_error("{ echo '{\"a\":'; printf '[%.0s' {1..99}; }" PIPED,
		     "nesting too deep");
	expect_error(
		"{ echo -n '{\"a\":\"'; head -c 33M /dev/zero | tr '\\0' a || :; }" PIPED,
		"column 6: this value is over 32 MiB");
	expect_error(
		"jq -s '.[0][0] as $span | range(1; 1100) as $i | "
		"$span | .id = \"\\($i + 1)\" | .parentId = \"\\($i)\"' <(grep -v /stock" ZIPKIN
		")" PIPED,
		"over 1,000 spans deep");
}

TEST(formats_bad_spans_are_refused_by_their_place)
{
#define EDIT(change)                                                           \
	"grep -v /stock" ZIPKIN " | jq -c '.[0] |= (" change ") | .[]'" PIPED
	expect_error(EDIT(".id = \"AAECAwQFBgc=\""),
		     "line 1, column 1: id 'AAECAwQFBgc=' is not an id");
	expect_error(EDIT("del(.id)"), "a span's id is missing");
	expect_error(EDIT(".timestamp = \"noon\""),
		     "timestamp 'noon' is no number");
	expect_error(EDIT(".duration = -5"), "duration '-5' is no number");
	expect_error(EDIT(".timestamp *= 1000"),
		     "is too large; write microseconds");
	expect_error(EDIT(".parentId = .id"), "is its own ancestor");
	expect_error(EDIT(".tags[\"thread.os_id\"] = \"139865432123456\""),
		     "is no thread id");
	expect_error(EDIT(".id = \"867720ba496fb208\""),
		     "has another name or time at line 1, column 1");
	expect_error("jq '.data[0].processes = {}'" JAEGER PIPED,
		     "which its trace does not have");
	expect_error("sed -E 's/([0-9]{16})[0-9]{3}\"/\\1\"/g'" OTLP PIPED,
		     "looks like another unit, microseconds");
	expect_error(NODE OTLP " --tid-attribute tid",
		     "has the attribute 'tid'");
	expect_error(NODE OTLP " --service shp",
		     "has no span of the service 'shp'");
	expect_error(NODE OTLP " --service stock",
		     "no service in this file was recorded");
}

TEST(formats_incomplete_traces_are_left_out_aloud)
{
#define WARNS " --json 2>$T/err | jq .spans.requests; cut -d: -f2 $T/err"
	expect_output(EDIT("del(.duration)") WARNS,
		      "8\n leaving out 1 of the spans");
	expect_output("grep -v /stock" ZIPKIN " | jq 'del(.[2])'" PIPED WARNS,
		      "7\n leaving out 2 parts of requests");
}

/* The worker is throttled from 2 ms to 52 ms, while two requests lie in its socket. */
TEST(formats_nginx)
{
#define LINE(id, end, length, sent)                                            \
	"{\"request_id\":\"" id "\",\"pid\":7,\"msec\":1800000000." end        \
	",\"request_time\":0." length ",\"http_x_request_start\":\"" sent      \
	"\"}\n"
#define NGINX(lines) "echo '" lines "' | " REQUESTS "-i $REC --spans -"
	struct wait wait;

	scene_begin((struct scene){ 0 });
	wait = scene_wait(7, LOCKSTAT_EVENT_SLEEP, 1500, 2000, 52300);
	wait.throttled_ns = 50000000;
	scene_add(wait);
	scene_sleep(7, 53500, 60000);
	scene_end();
	expect_output(
		NGINX(LINE("a", "052", "000", "t=1800000000.002") LINE(
			"b", "052", "000", "1800000000032") LINE("c", "053",
								 "052", "")
			      LINE("d", "052", "000",
				   "t=1700000000.000")) " --json | jq -c '.bottleneck, .all.throttled_requests, "
							"[.slowest[] | .id, (.parts.throttled_ns + (.stages[0].queue_throttled_ns // 0)) / 1e6]'",
		"null\n3\n[\"c\",50,\"a\",50,\"b\",20,\"d\",0]");
	expect_error(NGINX(LINE("", "052", "000", "")), "has no request_id");
	expect_error(NGINX("{\"msec\":\"-\"}"),
		     "msec '-' is no number of seconds");
	expect_error(
		"echo '" LINE("a", "052", "000",
			      "") "' | lockstat-trace whatif -i $REC --spans -",
		"too coarse for the model");
}

TEST(formats_waits_are_written_back)
{
#define WRITTEN                                                                \
	"jq -r '" SPANS                                                        \
	"[] | \"\\(.parentSpanId) \\(.name) \\(.startTimeUnixNano)\"' $T/out"
	expect_output(
		NODE OTLP
		" --request B9A926B4961FBC34FD0C29A5E1507314 --otlp $T/out >/dev/null; " WRITTEN,
		"f46c431970646e23 run queue 1798677556226043442\n"
		"f46c431970646e23 throttled 1798677556239279508\n"
		"f46c431970646e23 throttled 1798677556291546282");
	/* A collector that has been sent them saves them among the service's own. */
	expect_same(OTLP, "{ " NODE OTLP
			  " --otlp $T/out >/dev/null; cat - $T/out; }");
	expect_error("cp" OTLP " $T/in; " NODE "$T/in --otlp $T/in",
		     "would overwrite the input");
	expect_error(NODE OTLP " --otlp /dev/full", "cannot write /dev/full");

	/* CSV has no spans in a viewer, so they come too, and each has its own id. */
	expect_output(
		REQUESTS
		"-i samples/spans-1.rec --spans samples/spans-1.csv --otlp $T/out >/dev/null; "
		"jq -sc '[.[]" SPANS
		"[]] | [(map(select(.name == \"request\")) | length), "
		"length - (map(.spanId) | unique | length), "
		"(map(.parentSpanId // empty) - map(.spanId)), any(.name == \"lock journal\")]' $T/out",
		"[12,0,[],true]");
}
