// SPDX-License-Identifier: GPL-2.0
/* 'requests' and 'timeline --spans', on requests whose parts are known. */
#include "unit.h"

#include "scene.h"
#include "tracer/analysis/ranks.h"

#define REQUESTS "lockstat-trace requests "
/* The parts that are not zero, in microseconds. */
#define PARTS                                                                  \
	"def parts: .parts | to_entries | map(select(.value > 0) | "           \
	"\"\\(.key[:-3])=\\(.value / 1000)\") | join(\" \"); "

/* Each part has a length of its own, so that no two can be mixed up. */
static void make_every_part(struct scene scene)
{
	static const struct symbol place = { SYMBOL_DATA, "cache_lock", "app" };
	struct wait wait;

	scene_begin(scene);
	wait = scene_wait(7, LOCKSTAT_EVENT_PARK, 0, 1010, 1100);
	wait.throttled_ns = 70000;
	scene_add(wait);
	wait = scene_wait(7, LOCKSTAT_EVENT_LOCK, 1200, 1500, 1540);
	wait.flags = LOCKSTAT_EVENT_HANDOFF;
	wait.place = &place;
	scene_add(wait);
	wait = scene_wait(7, LOCKSTAT_EVENT_PREEMPT, 1600, 1600, 2150);
	wait.throttled_ns = 500000;
	scene_add(wait);
	scene_row(1, "read", 7, 1000, 1100, 2200);

	/* Kernel locks overlap the other waits, and must not count twice. */
	scene_add(scene_wait(8, LOCKSTAT_EVENT_IO, 3100, 3700, 3707));
	scene_sleep(8, 3800, 4500);
	scene_add(scene_wait(8, LOCKSTAT_EVENT_KERNEL_SLEEP, 3790, 4510, 4510));
	/* Only the log says that this park is a wait for a lock. */
	scene_add(scene_wait(8, LOCKSTAT_EVENT_PARK, 4610, 4700, 4700));
	scene_row(1, "write", 8, 3000, 3020, 5000);
	scene_row(1, "lock:journal", 8, 4600, 4710, 4900);
	scene_end();
}

TEST(requests_split_into_every_part)
{
	make_every_part((struct scene){ 0 });
	expect_output(
		REQUESTS
		"$IN --request 1 --json | jq -r '" PARTS
		".total_ns, ([.pieces[].duration_ns] | add), "
		"(.stages[] | parts, .queue_throttled_ns, (.locks[] | .name, .asleep_ns))'",
		"4000000\n4000000\n"
		"queue=100 cpu=210 lock=300 handoff=40 runqueue=50 throttled=500\n70000\ncache_lock\n300000\n"
		"gap=800 queue=20 cpu=583 lock=90 runqueue=7 io=600 sleep=700\n0\njournal\n90000");
	expect_output(
		REQUESTS "$IN --request 1 | grep -E 'gap|I/O' | tr -s ' '",
		" gap before it 1.20ms 800us | ########## |\n I/O 2.10ms 600us | ######## |");
	expect_output(REQUESTS
		      "$IN | grep -E '^  lock |handoff|which' | tr -s ' '",
		      " of which throttled 70.0us 1.8% 70.0us 1.8%\n"
		      " lock cache_lock 300us 7.5% 300us 7.5%\n"
		      " run queue, handoff 40.0us 1.0% 40.0us 1.0%\n"
		      " lock journal 90.0us 2.2% 90.0us 2.2%");
}

TEST(requests_show_what_was_not_measured_as_unknown)
{
	make_every_part((struct scene){ .flags = RECORDING_NO_THROTTLE });
	expect_output(REQUESTS "$IN --json | jq .all.parts.throttled_ns",
		      "null");
}

TEST(requests_typical_worst_and_stages)
{
	scene_begin((struct scene){ 0 });
	for (uint32_t tid = 1; tid <= 3; tid++)
		scene_thread(tid);
	/* a takes 100 or 300, and b takes 300. Three requests queue for 500. */
	for (size_t i = 0; i < 200; i++) {
		const double arrival = 1000.0 * (double)i;
		const double handed = arrival + (i % 2 ? 100 : 300);
		const double start = handed + (i % 80 == 0 ? 500 : 0);

		scene_row(i, "a", 1 + i % 2, arrival, arrival, handed);
		scene_row(i, "b", 3, handed, start, start + 300);
	}
	scene_end();
	expect_output(
		REQUESTS
		"$IN --json --top 4 | jq -rc '" PARTS
		"[.latency[] / 1000], (.typical, .worst | .requests, parts), .bottleneck, [.slowest[].id], "
		"(.stages[] | [.workers, .queue_p99_ns, (.utilization, .service_cv, .share, .speedup_bound | . * 1000 | round)])'",
		"[400,600,1100,1100]\n20\ncpu=500\n2\nqueue=500 cpu=600\nb\n[\"0\",\"80\",\"160\",\"2\"]\n"
		"[2,0,100,500,394,1650]\n[1,500000,301,0,606,2538]");
}

TEST(requests_follow_the_critical_path_of_a_fan_out)
{
	scene_begin((struct scene){ 0 });
	for (uint32_t tid = 1; tid <= 3; tid++)
		scene_thread(tid);
	scene_row(1, "fork", 1, 0, 0, 100);
	scene_row(1, "slow", 2, 100, 110, 900);
	scene_row(1, "fast", 3, 105, 110, 400);
	scene_row(1, "join", 1, 950, 950, 1000);
	scene_end();
	expect_output(
		REQUESTS "$IN --json | jq -r '" PARTS
			 ".all.stages[] | .name + \" \" + parts'",
		"fork cpu=100\nslow queue=10 cpu=790\njoin gap=50 cpu=50");
	expect_output(REQUESTS "$IN --request 1 | grep -o 'and .* path'",
		      "and 295us off the critical path");
}

/* Spans that overlap, touch, are empty or leave gaps, at random. */
TEST(requests_parts_always_add_up)
{
	static const char *const stages[] = { "a", "b", "c", "d" };

	scene_begin((struct scene){ 0 });
	for (size_t request = 0; request < 500; request++) {
		for (uint32_t s = 0; s < ARRAY_SIZE(stages); s++) {
			const double queued =
				(double)(request * 100 + next_random() % 6);
			const double start =
				queued + (double)(next_random() % 2);

			scene_sleep(1 + s, start, start + 1);
			scene_row(request, stages[s], 1 + s, queued, start,
				  start + (double)(next_random() % 3));
		}
	}
	scene_end();
	expect_output(
		"diff <(" REQUESTS "$IN --json --top 0 | jq -r '.slowest[] | "
		"select(([.stages[].parts[]] | add // 0) == .total_ns) | \"\\(.id) \\(.total_ns)\"' | sort) "
		"<(awk -F, 'NR > 1 { if (!($1 in a) || $4 < a[$1]) a[$1] = $4; if ($6 > z[$1]) z[$1] = $6 } "
		"END { for (r in a) print r, z[r] - a[r] }' $SPANS | sort)",
		"");
}

TEST(requests_percentiles_are_exact)
{
	uint64_t values[1000];

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = (i * 7919 % 1000 + 1) << 40;
	assert_int_equal(percentile_of(values, 1000, 99) >> 40, 990);
	assert_int_equal(percentile_of(values, 1000, 50) >> 40, 500);
	assert_true(mean_of_worst(values, 1000) == 995.5 * 0x1p40);
	assert_int_equal(percentile_of((uint64_t[]){ 5, 5, 9, 5 }, 4, 50), 5);
	assert_int_equal(percentile_of((uint64_t[]){ 5, 5, 9, 5 }, 4, 99), 9);
}

/* A timeline is of use even if some waits are missing from it. */
TEST(requests_in_the_timeline)
{
	make_every_part((struct scene){ .lost_waits = 1 });
	expect_output(
		"lockstat-trace timeline $IN 2>/dev/null | jq -r '[.traceEvents[] | "
		"select(.args.request == \"1\" or .ph == \"e\") | \"\\(.ph) \\(.name) \\(.tid) \\(.ts - 1e9)\"] | join(\", \")'",
		"b request 7 1000, b request 1 7 1000, b queue for read 7 1000, e queue for read 7 1100, b read 7 1100, e read 7 2200, "
		"b queue for write 7 3000, e queue for write 7 3020, b write 7 3020, e write 7 5000, e request 1 7 5000, e request 7 5000, "
		"X read 7 1100, X write 8 3020, b hold journal 8 4710, e hold journal 8 4900");
}
