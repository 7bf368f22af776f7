// SPDX-License-Identifier: GPL-2.0
/* Every way of writing a span log means the same, or is refused by its line. */
#include "unit.h"

#include "scene.h"

#define REQUESTS "lockstat-trace requests "
#define SAMPLE "-i samples/spans-1.rec --spans "
#define PIPED " $SPANS | " REQUESTS "-i $REC --spans -"

/* Lines 2 to 6. Thread 7 is asleep from 2 ms to 3 ms. */
static void make_log(struct scene scene)
{
	scene_begin(scene);
	scene_sleep(7, 2000, 3000);
	scene_thread(8);
	scene_row(1, "read", 7, 1000, 1500, 4000);
	scene_row(1, "write", 8, 4000, 4100, 5000);
	scene_row(1, "lock:disk", 8, 4200, 4300, 4400);
	scene_row(2, "read", 7, 3000, 4000, 6000);
	scene_row(2, "write", 8, 6000, 6000, 7000);
	scene_end();
}

/* The sample is the example's output, from a pid namespace. */
TEST(spans_sample_of_version_1)
{
	expect_output(
		REQUESTS SAMPLE
		"samples/spans-1.csv --json | jq -c '[.spans[]][:4], .bottleneck, "
		"[.stages[] | .name, .workers], [.all.stages[].locks[].name]'",
		"[12,36,12,0]\n\"query\"\n[\"parse\",2,\"query\",4,\"render\",2]\n[\"journal\"]");
}

TEST(spans_dialects_mean_the_same)
{
	static const char *const filters[] = {
		"tr , ';'",
		"tr , '\\t'",
		"tr , '|'",
		"sed 's/,/   /g'",
		"sed 's/,/ , /g'",
		"sed 's/$/\\r/'",
		"tr '\\n' '\\r'",
		"head -c -1",
		"sed '1s/^/\\xef\\xbb\\xbf/'",
		"iconv -t UTF-16",
		"gzip",
		"sed '1i [export]'",
		"sed G",
		"sed '3a,,,,,'",
		"sed '1s/.*/\\U&/'",
		"sed '1s/_n/ N/g'",
		"sed 's/lock:/LOCK: /'",
		"sed -E 's/[^,]+/\"&\"/g'",
		"sed -E '2,$s/,([0-9]+)/,\\1.0/g'",
		"awk -F, -vOFS=, '{ print $6, $2, $4, $1, $5, $3 }'",
		"sed 's/^/x,/; s/$/,\"a,\\n\"\"b\"\"\"/'",
		"sed 's/$/,/'",
		"sed '1i Spans of \"today, a title\\nsep=,'",
		"sed '5i # a comment, \"and more'",
		"sed '1h; 9G'",
		"{ read -r header; echo $header; tac; }",
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		setenv("FILTER", filters[i], 1);
		expect_output(
			"report() { " REQUESTS SAMPLE "- --json --top 0; }; "
			"cmp <(report <samples/spans-1.csv) "
			"<(eval \"$FILTER\" <samples/spans-1.csv | report) || echo \"$FILTER\"",
			"");
	}
}

TEST(spans_names_are_anybodys_bytes)
{
	make_log((struct scene){ 0 });
	expect_output(
		"sed 's/^1,/\"#a,\"\"b\"\"\",/; s/^2,/#2,/; s/read/\\x1b[2J/'" PIPED
		" --json | jq -r '.slowest[].id, .stages[0].name'",
		"#a,\"b\"\n#2\n%1B[2J");
	expect_output("sed 's/read/\\x1b/; s/^1/\\x1b/'" PIPED
		      " | tr -cd '\\033'",
		      "");
}

TEST(spans_bad_files)
{
	make_log((struct scene){ 0 });
	expect_error(REQUESTS "-i $REC", "no span log was given");
	expect_error(REQUESTS "-i $REC --spans $T/none", "cannot open");
	expect_error(REQUESTS "-i $REC --spans $T", "Is a directory");
	expect_error(REQUESTS "-i - --spans - </dev/null", "cannot be both");
	expect_error(REQUESTS "-i $REC --spans $REC", "is a recording");
	expect_error("head -c0" PIPED, "is empty");
	expect_error("head -n1" PIPED, "line 1: no row follows");
	expect_error("sed '1s/^/\\xfd7zXZ/'" PIPED, "is compressed");
	expect_error("gzip -c $SPANS | head -c -9 | " REQUESTS
		     "-i $REC --spans -",
		     "the compressed data is cut short");
	expect_error("sed '3s/^/\\x00/'" PIPED, "line 3: there is a NUL");
	expect_error("sed 1d" PIPED, "line 1: there is no header");
	expect_error("cut -d, -f1,2,4-" PIPED,
		     "line 1: there is no column tid");
	expect_error("sed '1s/$/,TID/'" PIPED, "two columns are named tid");
	expect_error(REQUESTS "$IN --request 9", "has no request 9");
}

TEST(spans_bad_rows)
{
	make_log((struct scene){ 0 });
	expect_error("sed '3s/write/\"w/'" PIPED, "line 3: a quote is never");
	expect_error("sed '3s/write/\"w\"x/'" PIPED, "line 3: text follows");
	expect_error("sed '3s/write/a,b/'" PIPED, "line 3: there are 7 fields");
	expect_error("sed '3s/write//'" PIPED, "line 3: stage is missing");
	expect_error("head -c -16" PIPED, "line 6: end_ns is missing");
	expect_error("sed '4s/disk//'" PIPED, "line 4: the lock has no name");
	expect_error("sed '2s/,7,/,139865432123456,/'" PIPED,
		     "line 2: tid '139865432123456' is no thread id");
	expect_error("sed '2s/[0-9]*$/-5/'" PIPED,
		     "'-5' is not a whole number");
	expect_error("sed '2s/[0-9]*$/1.00E+12/'" PIPED, "has lost digits");
	expect_error("sed '2s/[0-9]*$/2500000/'" PIPED,
		     "line 2: end_ns is 16.7min before start_ns");
	/* Lines are those that an editor shows. */
	expect_error(
		"sed '2s/read/\"a\\nb\"/; 3s/^/\\n/; 3s/,8,/,x,/; s/$/\\r/'" PIPED,
		"line 5: tid 'x'");
}

TEST(spans_in_another_unit_or_clock)
{
	make_log((struct scene){ 0 });
	expect_error("sed 1s/_ns/_us/g" PIPED,
		     "line 1: the column end_us is in another unit");
	expect_error(
		"sed -E '2,$s/000(,|$)/\\1/g'" PIPED,
		"line 2: queued_ns 1000001000 looks like another unit, microseconds");
	expect_error("sed -E '2,$s/[0-9]{6}(,|$)/\\1/g'" PIPED, "milliseconds");
	expect_error("sed -E '2,$s/,1000/,1000./g'" PIPED,
		     "line 2: queued_ns '1000.001000000' has a fraction");
	expect_error(
		"sed -E '2,$s/,1000([0-9]{6})000/,1800000000\\1/g'" PIPED,
		"line 2: queued_ns 1800000000001000 looks like another unit, microseconds");
	expect_error("sed -E '2,$s/,1000/,2027-01-15T08:00:00./g'" PIPED,
		     "is a time of day without its date or zone");
	expect_error("sed -E '2,$s/,1000/,1799999940/g'" PIPED,
		     "is outside the recording, 60.0s before its start");
	expect_error(
		"sed -E '2,$s/,1000/,1060/g'" PIPED,
		"line 2: queued_ns 1060001000000 is outside the recording, 60.0s after its end");
	/* A millisecond ahead, as CLOCK_MONOTONIC_RAW may be. */
	expect_error("sed 2s/10000015/10000025/" PIPED,
		     "line 2: thread 7 was off the CPU");
}

TEST(spans_on_the_wall_clock)
{
#define SAME_AS(time)                                                          \
	"sed -E '2,$s/,1000([0-9]{9})/," time "/g'" PIPED " --json | "         \
	"cmp - <(" REQUESTS "$IN --json)"
	make_log((struct scene){ 0 });
	expect_output(SAME_AS("1800000000\\1"), "");
	expect_output(SAME_AS("1800000000.\\1"), "");
	expect_output(SAME_AS("2027-01-15T08:00:00.\\1Z"), "");
	expect_output(SAME_AS("2027-01-15 09:30:00.\\1+01:30"), "");
}

TEST(spans_from_a_time_namespace)
{
#define SAME_WITH(seconds)                                                     \
	"sed -E '2,$s/,1000/," seconds "/g'" PIPED " --json | "                \
	"cmp - <(" REQUESTS "$IN --json)"
	make_log((struct scene){ .clock_offset_ns = INT64_C(60000000000) });
	expect_output(SAME_WITH("1060"), "");
	make_log((struct scene){ .clock_offset_ns = INT64_C(-900000000000) });
	expect_output(SAME_WITH("100"), "");
	make_log((struct scene){ .clock_offset_ns = 1000 });
	expect_output(REQUESTS "$IN 2>&1 | grep -c 'fits both.*subtract 1000 '",
		      "1");
}

TEST(spans_outside_are_left_out_aloud)
{
	make_log((struct scene){ 0 });
	expect_output(
		"sed '$s/10000070/10090070/'" PIPED
		" --json 2>$T/err | jq -c '[.spans[]][:4]'; cut -d';' -f1 $T/err",
		"[1,2,1,1]\nlockstat-trace: leaving out 1 of the 2 requests: standard input, "
		"line 6: end_ns 1009007000000 is outside the recording, 9.00s after its end");
}

TEST(spans_warn_of_a_request_that_lacks_its_beginning)
{
	expect_output(
		"sed 6d samples/spans-1.csv | " REQUESTS SAMPLE
		"- 2>&1 >/dev/null | cut -d';' -f1",
		"lockstat-trace: standard input, line 6: request 2 begins with query, "
		"though 11 of the 12 begin with parse");
}

TEST(spans_that_contradict_each_other)
{
	make_log((struct scene){ 0 });
	expect_error(
		"sed 5s/^2/1/" PIPED,
		"line 5: duplicate id: request 1 has had stage read already, on line 2");
	expect_error("sed 4p" PIPED, "line 5: duplicate section");
	expect_error("sed 4s/,8,/,7,/" PIPED,
		     "line 4: lock:disk is in no stage");
	expect_error("sed 4s/^1/3/" PIPED, "line 4: lock:disk is in no stage");
	expect_error("sed s/,7,/,9,/" PIPED, "line 2: thread 9 has no wait");
}

TEST(spans_may_have_more_stages_than_the_model)
{
#define MANY_STAGES                                                              \
	"for i in {1..300}; do sed -n \"6s/^2,write/r$i,s$i/p\" $SPANS; done | " \
	"cat $SPANS - | lockstat-trace "
	make_log((struct scene){ 0 });
	expect_output(MANY_STAGES
		      "requests -i $REC --spans - 2>/dev/null | grep lesser",
		      "And 272 lesser stages; --top 0 shows all.");
	expect_error(MANY_STAGES "whatif -i $REC --spans - 2>&1 | tail -n 1",
		     "over 256 stages");
}

TEST(spans_need_every_wait)
{
	make_log((struct scene){ .lost_waits = 3 });
	expect_error(REQUESTS "$IN", "lost 3 of its waits");
	expect_error("lockstat-trace whatif $IN", "lost 3 of its waits");
	make_log((struct scene){ .sample_period = 10 });
	expect_error(REQUESTS "$IN", "sampled one wait in 10");
	make_log((struct scene){ .min_ns = 5000 });
	expect_error(REQUESTS "$IN", "filtered out the waits under 5.00us");
}

static void add_container_wait(uint32_t pid, double from, double to)
{
	struct wait wait =
		scene_wait(pid + 1, LOCKSTAT_EVENT_SLEEP, from, to, to);

	wait.thread.pid = pid;
	wait.thread.ns_pid = 1;
	wait.thread.ns_tid = 2;
	scene_add(wait);
}

/* Thread 2 is on the host, and in each of two containers. */
static void make_namesakes(double rival_wakes)
{
	scene_begin((struct scene){ 0 });
	scene_sleep(2, 0, 10);
	add_container_wait(100, 0, rival_wakes);
	add_container_wait(100, 4000, 5000);
	add_container_wait(200, 0, 900);
	add_container_wait(200, 1500, 1700);
	scene_row(1, "only", 2, 800, 1000, 2000);
	scene_end();
}

TEST(spans_find_their_own_container)
{
#define SLEEP_US " --json | jq '.all.parts.sleep_ns / 1000'"
	make_namesakes(3000);
	expect_output(REQUESTS "$IN" SLEEP_US, "200");
	expect_output("sed s/,2,/,201,/" PIPED SLEEP_US, "200");
	make_namesakes(500);
	expect_error(REQUESTS "$IN",
		     "line 2: thread 2 could be in process 100 or 200");
	expect_output(REQUESTS "$IN --pid 100" SLEEP_US, "0");
	expect_output(REQUESTS "$IN --pid 200" SLEEP_US, "200");
}

TEST(spans_options_are_not_passed_over)
{
	make_namesakes(500);
	expect_output(REQUESTS "$IN --pid 200 --pid 300" SLEEP_US, "200");
	expect_error(REQUESTS "$IN --pid 100 --pid 200",
		     "could be in process 100 or 200");

	make_log((struct scene){ 0 });
	expect_output("cmp <(" REQUESTS
		      "$IN --json --request 2 --request 1 --request 2)"
		      " <(for id in 2 1; do " REQUESTS
		      "$IN --json --request $id; done)",
		      "");
	expect_error(REQUESTS "$IN --request 3 --request 1", "no request 3");
	expect_error(REQUESTS "--spans samples/spans-1.csv $IN",
		     "join the logs");
}
