// SPDX-License-Identifier: GPL-2.0
/* From traces to requests: their roots, paths, threads and clocks. */
#include "unit.h"

#include "scene.h"

#define REQUESTS "lockstat-trace requests "
#define PIPED " $SPANS | " REQUESTS "-i $REC --spans -"
/* Each stage as "name part=microseconds...". */
#define STAGES                                                                                               \
	" --json 2>/dev/null | jq -r '.slowest[0].stages[] | [.name, (.parts + { shared_ns, inexact_ns } | " \
	"to_entries[] | select(.value > 0) | \"\\(.key[:-3])=\\(.value / 1000)\"), .services[].name] | join(\" \")'"
#define THREADS " --json 2>/dev/null | jq -c '[.spans.threads[]]'"
#define SERVER 2
#define CLIENT 3
#define CONSUMER 5

static void begin(void)
{
	scene_begin((struct scene){ .is_traced = true });
}

static void throttle(uint32_t tid, double from, double to)
{
	struct wait wait =
		scene_wait(tid, LOCKSTAT_EVENT_PREEMPT, from, from, to);

	wait.throttled_ns = wait_ns(&wait);
	scene_add(wait);
}

/* The quick branch has a late child, which must not take the slow one's place. */
TEST(trees_have_a_critical_path)
{
	begin();
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 2050, 2));
	scene_sleep(2, 0, 250);
	throttle(2, 700, 1200);
	scene_sleep(3, 0, 250);
	scene_span(1, 1, 0, "root", 1, 100, 2300);
	scene_span(1, 2, 1, "slow", 2, 300, 2000);
	scene_span(1, 3, 2, "inner", 2, 600, 1300);
	scene_span(1, 4, 1, "quick", 3, 350, 1600);
	scene_span(1, 5, 4, "late", 3, 1000, 1500);
	scene_span(1, 6, 1, "forgotten", 3, 2200, 9000);
	scene_end();
	expect_output(
		REQUESTS "$IN" STAGES,
		"root cpu=350 sleep=50\nslow queue=100 cpu=1000\ninner cpu=200 throttled=500");
	expect_output(
		"lockstat-trace timeline $IN --request 1 2>/dev/null | jq -r '[.traceEvents[] | "
		"select(.cat == \"request\") | .ph + \" \" + .name[:7]] | join(\",\")'",
		"b request,b root,b queue f,e queue f,b slow,b inner,e inner,e slow,e root,e request");
}

TEST(trees_mend_what_tracers_do)
{
	begin();
	scene_thread(1);
	scene_span(1, 1, 0, "root", 1, 100, 1000);
	scene_span(1, 2, 1, "middleware", 1, 200, 300);
	scene_span(1, 3, 2, "handler", 1, 400, 900);
	scene_end();
	expect_output(REQUESTS "$IN" STAGES,
		      "root cpu=300\nmiddleware cpu=100\nhandler cpu=500");
	/* A root is always the busiest, and that says nothing. */
	expect_output(
		REQUESTS
		"$IN --json | jq -c '[.bottleneck, .stages[0].utilization]'",
		"[null,1]");

	/* The child wakes its parent, which takes its CPU and ends first. */
	begin();
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 800, 2));
	scene_add(scene_wait(2, LOCKSTAT_EVENT_PREEMPT, 800, 800, 1100));
	scene_span(1, 1, 0, "root", 1, 100, 1000);
	scene_span(1, 2, 1, "child", 2, 200, 1200);
	scene_end();
	expect_output(REQUESTS "$IN" STAGES, "root cpu=300\nchild cpu=600");
}

/* The thread is throttled while the other host works, and again when the answer is there. */
static void make_call(double skew)
{
	begin();
	throttle(1, 400, 900);
	scene_sleep(1, 900, 1400);
	throttle(1, 1400, 1700);
	scene_span(1, 9, 0, "browser", 1, 0, 5000, "edge");
	scene_span(1, 1, 9, "root", 1, 100, 2000, .kind = SERVER);
	scene_span(1, 2, 1, "GET", 1, 200, 1800, .kind = CLIENT);
	scene_span(1, 3, 2, "lookup", 1, skew + 300, skew + 1300, "stock",
		   SERVER);
	scene_span(1, 4, 3, "SELECT", 1, skew + 400, skew + 500, "stock");
	scene_span(2, 1, 0, "elsewhere", 1, 100, 200, "stock");
	scene_end();
}

TEST(trees_wait_for_other_hosts)
{
	make_call(0);
	expect_output(
		REQUESTS "$IN" STAGES,
		"root cpu=300\nGET cpu=200 throttled=300 remote=1100 stock");
	expect_output(REQUESTS "$IN | grep -c '^  waiting for stock '", "1");
	expect_output(REQUESTS "$IN --json | jq -c '[.spans[]][:2]'", "[1,3]");
	/* With no name of a host, its times give it away. */
	expect_output("sed s/host.name/x/" PIPED
		      " --service shop --json | jq .spans.spans",
		      "3");
	make_call(7e6);
	expect_output(
		REQUESTS "$IN" STAGES,
		"root cpu=300\nGET cpu=300 throttled=300 remote=1000 stock");
}

TEST(trees_have_a_request_for_each_local_root)
{
	begin();
	scene_thread(1);
	scene_span(1, 1, 0, "send", 1, 100, 900);
	scene_span(1, 2, 1, "receive", 1, 1100, 1200, .kind = CONSUMER);
	scene_end();
	expect_output(REQUESTS "$IN --json | jq -r '.slowest[].id[30:]'",
		      "01\n01/0000000000000002");
	expect_output(REQUESTS
		      "$IN --json --request 1/0000000000000002 | jq .total_ns",
		      "100000");
}

TEST(trees_on_an_event_loop_share_their_time)
{
	begin();
	throttle(1, 600, 800);
	scene_span(1, 1, 0, "a", 1, 100, 2000);
	scene_span(1, 2, 1, "own", 1, 1500, 1900);
	scene_span(2, 1, 0, "b", 1, 500, 900);
	scene_span(3, 1, 0, "b", 1, 850, 1000);
	scene_end();
	expect_output(REQUESTS "$IN" STAGES,
		      "a cpu=1300 throttled=200 shared=500\nown cpu=400");
	expect_output(
		REQUESTS
		"$IN --json | jq -c '[.bottleneck, .stages[0].utilization]'",
		"[null,null]");
	expect_error("lockstat-trace whatif $IN",
		     "the model has no asynchronous workers");
	/* Slices on a thread's own track would have to nest. */
	expect_output(
		"lockstat-trace timeline $IN 2>/dev/null | jq -c '[.traceEvents[] | select(.cat == \"stage\").ph] | unique'",
		"[\"b\",\"e\"]");
}

static void add_named(struct wait wait, const char *comm)
{
	snprintf(wait.thread.comm, COMM_SIZE, "%s", comm);
	scene_add(wait);
}

/* Thread 1 runs the span and waits for a lock. Thread 2 is throttled, and then sleeps. */
static void make_two_threads(uint32_t flags)
{
	struct wait other = scene_wait(2, LOCKSTAT_EVENT_SLEEP, 0, 700, 1000);

	begin();
	other.throttled_ns = 300000;
	other.thread.flags = flags;
	add_named(other, "http-nio-8080-e");
	other = scene_wait(2, LOCKSTAT_EVENT_SLEEP, 1100, 5000, 5000);
	other.thread.flags = flags;
	add_named(other, "http-nio-8080-e");
	add_named(scene_wait(1, LOCKSTAT_EVENT_SLEEP, 0, 50, 50),
		  "http-nio-8080-e");
	add_named(scene_wait(1, LOCKSTAT_EVENT_LOCK, 300, 800, 800),
		  "http-nio-8080-e");
	add_named(scene_wait(1, LOCKSTAT_EVENT_SLEEP, 900, 1500, 1500),
		  "http-nio-8080-e");
	add_named(scene_wait(1, LOCKSTAT_EVENT_SLEEP, 2100, 5000, 5000),
		  "http-nio-8080-e");
	scene_span(1, 1, 0, "root", 1, 100, 2000);
	scene_end();
}

TEST(trees_find_their_threads_in_four_ways)
{
#define NAMED(name)                                                            \
	"sed 's/os_id.*\"1\"}/name\",\"value\":{\"stringValue\":\"" name       \
	"\"}/'" PIPED
#define UNNAMED "sed s/os_id/id/" PIPED
#define EXACT "root cpu=800 lock=500 sleep=600"
#define CROWDED "root cpu=800 lock=400 throttled=300 sleep=400 inexact=1900"
	make_two_threads(0);
	expect_output(REQUESTS "$IN" THREADS, "[1,0,0,0]");
	expect_output(REQUESTS "$IN" STAGES, EXACT);
	expect_output("sed s/thread.os_id/tid/" PIPED
		      " --tid-attribute tid" THREADS,
		      "[1,0,0,0]");
	expect_output(NAMED("http-nio-8080-exec-7") THREADS, "[0,1,0,0]");
	expect_output(NAMED("http-nio-8080-exec-7") STAGES, EXACT);
	expect_output(NAMED("main") THREADS, "[0,0,1,0]");
	expect_output(UNNAMED STAGES, EXACT " inexact=1900");
	expect_output(UNNAMED " | grep -c 'not an exact split'", "1");
	expect_output(UNNAMED
		      " --json 2>&1 >/dev/null | grep -c 'not an exact split'",
		      "1");

	make_two_threads(THREAD_GO);
	expect_output(UNNAMED THREADS, "[0,0,0,1]");
	expect_output(UNNAMED STAGES, CROWDED);
	expect_output(
		UNNAMED
		" --otlp $T/out >/dev/null; grep -o 'throttled (any thread)' $T/out",
		"throttled (any thread)");
	expect_error(
		"sed s/os_id/id/ $SPANS | lockstat-trace whatif -i $REC --spans -",
		"the model needs every span's thread");
}

TEST(trees_do_not_believe_a_thread_that_was_asleep)
{
	make_two_threads(0);
	/* It ends at 1.2 ms, on some other thread. */
	expect_output("sed s/002000000/001200000/" PIPED THREADS, "[0,0,0,1]");
	expect_error("sed 's/\"1\"}/\"2\"}/'" PIPED,
		     "check that those ids are the kernel's");
}

TEST(trees_ask_which_service_was_recorded)
{
	begin();
	scene_sleep(1, 5000, 6000);
	scene_span(1, 1, 0, "ours", 0, 100, 200);
	scene_span(2, 1, 0, "theirs", 0, 300, 500, "stock");
	scene_end();
	expect_output(REQUESTS "$IN" STAGES, "ours cpu=100 inexact=100");
	expect_error("sed s/host.name/x/" PIPED,
		     "both fit process 50; choose with --service");
	expect_output("sed s/host.name/x/" PIPED " --service stock" STAGES,
		      "theirs cpu=200 inexact=200");
}

/* The clock is stepped between 3 and 3.1 ms. A span at 4.1 ms sleeps for 300 us. */
static void make_step(double step, double early)
{
	begin();
	scene_sleep(1, 4200, 4500);
	scene_sleep(1, 9000, 9500);
	scene_clocks(3000, 0);
	scene_clocks(3100, step);
	scene_span(1, 1, 0, "before", 1, early, early + 100);
	scene_span(2, 1, 0, "after", 1, 4100 + step, 4600 + step);
	scene_span(3, 1, 0, "across", 1, 2900, 3300 + step);
	scene_end();
}

TEST(trees_follow_steps_of_the_clock)
{
#define KEPT                                                                           \
	" --json 2>$T/err | jq -c '[.slowest[] | .stages[0].name, .parts.sleep_ns]'; " \
	"grep -o 'out . of\\|stepped.*recording' $T/err"
	make_step(5e6, 100);
	expect_output(
		REQUESTS "$IN" KEPT,
		"[\"after\",300000,\"before\",0]\nout 1 of\nstepped forward by 5.00s, 3.10ms into the recording");
	/* The times from 2 to 3 ms come twice. */
	make_step(-1000, 2300);
	expect_output(
		REQUESTS "$IN" KEPT,
		"[\"after\",300000]\nout 2 of\nstepped back by 1.00ms, 3.10ms into the recording");
}
