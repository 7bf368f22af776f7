// SPDX-License-Identifier: GPL-2.0
/* A verdict is checked against all the evidence, and says how sure it is. */
#include "windows.h"

#include "reader/compute/subtract.h"

#define ASK(filter)                                                            \
	"lockstat diagnose --input w --cgroup /app --json | jq -c '" filter "'"
#define SURE ASK("[.verdict, .confidence]")
#define TEXT(pattern)                                                          \
	"lockstat diagnose --input w --cgroup /app | grep -o '" pattern "'"
#define HALF_A_CPU VALUES("usage_usec=5000000")
#define LIMITED(usage, throttled)                                                                       \
	VALUES("quota_usec=10000 period_usec=100000 nr_periods=100 nr_throttled=100 usage_usec=" #usage \
	       " throttled_usec=" #throttled)
#define QUEUED(ms) WAITS_1MS(preempt, ms)
#define CROWDED SAVE("w", APP HALF_A_CPU QUEUED(5000) BLAME("/hog", 5000))

/* clang-format off */
TEST(findings_believe_cpu_stat_when_the_module_saw_nothing)
{
#define HELD ASK("[.verdict, .confidence, .quota.unseen, (.findings[].mean_threads * 10 | round)]")
	expect_output(SAVE("w", APP LIMITED(1000000, 9000000) QUEUED(9000) BLAME("idle", 9000)) HELD ";"
		      TEXT("Doubt: cpu.stat counts 9.00s of throttling, but the module saw none"),
		      "[\"quota-bound\",\"medium\",true,9]\nDoubt: cpu.stat counts 9.00s of throttling, but the module saw none");
	/* Eight threads, while a neighbour had the CPU. */
	expect_output(SAVE("w", APP LIMITED(1000000, 9000000) QUEUED(79000) BLAME("self", 7000) BLAME("/hog", 72000)) HELD,
		      "[\"quota-bound\",\"medium\",true,72]");
	/* For half of the window. */
	expect_output(SAVE("w", APP LIMITED(1000000, 9000000) WAITS_1MS(throttle, 4500) QUEUED(4500) BLAME("idle", 4500)) HELD,
		      "[\"quota-bound\",\"medium\",true,9]");
	/* The limit is a child's. */
	expect_output(SAVE("w", APP VALUES("usage_usec=1000000") ROW("/app/a", 3, 2) LIMITED(1000000, 9000000) QUEUED(9000) BLAME("idle", 9000)) HELD ";"
		      "lockstat throttle --input w --json | jq -c '.limits[] | [.path, .unseen]';"
		      "lockstat throttle --input w | sed -n '/No thread/p'; lockstat blame --input w | grep -c 'missed throttling'",
		      "[\"quota-bound\",\"medium\",true,9]\n[\"/app/a\",true]\n1");
}

/* cpu.stat goes on counting while a throttled group has no thread to run. */
TEST(findings_see_no_disagreement_where_nothing_waited)
{
	expect_output(SAVE("w", APP LIMITED(1000000, 5000000) RAN) ASK("[.verdict, .quota.unseen]"),
		      "[\"nothing-found\",false]");
	expect_output(SAVE("w", APP LIMITED(1000000, 5000000) WAITS_1MS(throttle, 2500) QUEUED(4000) BLAME("/hog", 4000))
		      ASK("[.verdict, .confidence, .quota.unseen]"), "[\"neighbour-bound\",\"high\",false]");
}

TEST(findings_lose_confidence_with_their_evidence)
{
#define DROPPED(reason, count) CROWDED WITH_HEAD("drop reason=" #reason " count=" #count)
#define NEIGHBOUR(confidence) "[\"neighbour-bound\",\"" #confidence "\"]"
	expect_output(DROPPED(missed_event, 10) SURE, NEIGHBOUR(high));
	expect_output(DROPPED(before_load, 9000) SURE, NEIGHBOUR(high));
	expect_output(DROPPED(missed_event, 100) SURE, NEIGHBOUR(medium));
	expect_output(DROPPED(task_table_full, 1) SURE, NEIGHBOUR(medium));
	expect_output(DROPPED(task_table_full, 1000) TEXT("^Verdict.*"), "Verdict: neighbour-bound (low confidence)");
	expect_output(SAVE("w", APP HALF_A_CPU QUEUED(5000) BLAME("/hog", 4000) BLAME("unknown", 1000)) SURE, NEIGHBOUR(medium));
	expect_output(SAVE("w", APP HALF_A_CPU QUEUED(5000) BLAME("/hog", 750) BLAME("unknown", 4250)) SURE, NEIGHBOUR(low));
#define OVERFLOW(ms) CROWDED "sed -i '/^cgroup path=. /i overflow\\nhist metric=wakeup count=1 sum_ns=" #ms "000000 buckets=174:1' w; sed -i s/rows=2/rows=3/ w;"
	expect_output(OVERFLOW(10) SURE, NEIGHBOUR(high));
	expect_output(OVERFLOW(1000) SURE, NEIGHBOUR(medium));
	expect_output(OVERFLOW(9000) SURE, NEIGHBOUR(low));
}

TEST(findings_of_a_few_threads_are_no_headline)
{
	expect_output(SAVE("w", APP VALUES("usage_usec=100000") QUEUED(200) BLAME("/hog", 200))
		      ASK("[.verdict, .idle, .findings, (.minor_findings[] | .verdict, .mean_threads, .remedies)]"),
		      "[\"nothing-found\",false,[],\"neighbour-bound\",0.02,[]]");
}

TEST(findings_do_not_pass_over_a_long_wait_for_an_idle_cpu)
{
	expect_output(SAVE("w", APP VALUES("usage_usec=1000") QUEUED(9000) BLAME("idle", 9000))
		      ASK("[.verdict, .confidence, .idle]"), "[\"nothing-found\",\"low\",false]");
}

TEST(findings_call_a_halted_cgroup_that)
{
#define HALTED(threads, lines) SAVE("w", POPULATED("/app", 2, 1, threads) VALUES("usage_usec=0") lines "") COUNTED
#define STATE ASK("[.verdict, .idle]")
	expect_output(HALTED(3, WAITING(frozen, 3, 60)) STATE, "[\"frozen\",false]");
	expect_output(HALTED(3, WAITING(stopped, 3, 60)) STATE, "[\"stopped\",false]");
	expect_output(HALTED(4, WAITING(stopped, 3, 60)) STATE, "[\"nothing-found\",false]");
	/* A debugger stops it for an instant at a time. */
	expect_output(HALTED(1, WAITING(stopped, 1, 0)) STATE, "[\"nothing-found\",true]");
	expect_output(HALTED(0, "") TEXT("had no threads"), "had no threads");
	expect_output(SAVE("w", APP VALUES("usage_usec=0")) ASK(".waiting.frozen") ";" TEXT("may be idle"), "null\nmay be idle");
}

TEST(findings_say_what_the_platform_changes)
{
#define DOUBTS ASK("[.confidence, (.doubts[], .blind_spots[1:][] | .[:14])]")
	expect_output(CROWDED WITH_HEAD("threads core_scheduled=3") DOUBTS, "[\"medium\",\"Core schedulin\"]");
	expect_output(CROWDED WITH_HEAD("platform sched_ext=1") DOUBTS, "[\"medium\",\"A sched_ext sc\"]");
	expect_output(CROWDED WITH_HEAD("platform steal_ns=9000000000") DOUBTS ";"
		      "for c in report throttle blame; do lockstat $c --input w; done | grep -c '^The hypervisor took 0.90 CPUs'",
		      "[\"medium\",\"The hypervisor\"]\n3");
	expect_output(CROWDED WITH_HEAD("platform steal_ns=90000000") DOUBTS, "[\"high\"]");
	expect_output(CROWDED WITH_HEAD("platform cgroupfs=part") DOUBTS, "[\"high\",\"Quotas, weight\"]");
}
/* clang-format on */

#define TOTALS(now, reader_ms, usage_ms, blame_ms)                                                               \
	HEAD("a", now)                                                                                           \
	ROW("/", 1, 0)                                                                                           \
	APP BLAME(                                                                                               \
		"/shell",                                                                                        \
		blame_ms) "cgroup path=/shell row=3 parent=1 id=3 state=live created_ns=0 reader_ns=" #reader_ms \
			  "000000\n" VALUES("usage_usec=" #usage_ms "000")                                       \
				  END(3)

static void expect_readers_part(const char *later_text, uint64_t reader_ms,
				uint64_t named_ms)
{
	struct snapshot earlier, later, window;
	const struct samples *app;

	assert_int_equal(parse_text(&earlier, TOTALS(1, 10, 10, 10)), 0);
	assert_int_equal(parse_text(&later, later_text), 0);
	assert_int_equal(snapshot_subtract(&window, &earlier, &later), 0);
	app = &window.cgroups[1].own;
	assert_int_equal(app->unnamed[BLAME_READER].ns, reader_ms * 1000000);
	assert_int_equal(samples_blame_ns(app),
			 (reader_ms + named_ms) * 1000000);
	assert_int_equal(app->nr_culprits, !!named_ms);
	snapshot_free(&earlier);
	snapshot_free(&later);
	snapshot_free(&window);
}

TEST(findings_take_the_reader_out_of_its_cgroups_blame)
{
	/* It ran for 50 ms, while eight threads waited. */
	expect_readers_part(TOTALS(2, 60, 60, 410), 400, 0);
	/* A hog in the same cgroup ran for 950 ms. */
	expect_readers_part(TOTALS(2, 60, 1010, 8010), 400, 7600);
	expect_readers_part(TOTALS(2, 60, 1010, 90), 50, 30);
}

/* Saved in a guest, where /backup's real-time thread shares a CPU with all of them. */
TEST(findings_of_a_saved_window_of_each_class)
{
	expect_output(
		"for c in paused video web; do lockstat diagnose --input samples/v1-classes.txt --cgroup /$c --json |"
		" jq -r '.verdict, .remedies[].kind'; done | xargs",
		"frozen budget-bound neighbour-bound leave-realtime");
}
