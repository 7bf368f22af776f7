// SPDX-License-Identifier: GPL-2.0
/* The rules of diagnose that no guest workload reaches, and what it reads. */
#include "common/read/fields.h"
#include "windows.h"
#include "reader/compute/subtract.h"

#define ASK(filter)                                                            \
	"lockstat diagnose --input w --cgroup /app --json | jq -c '" filter "'"
#define FINDINGS ASK("[.verdict, .findings[1:][].verdict]")
#define SAYS(words)                                                            \
	"lockstat diagnose --input w --cgroup /app | grep -c '" words "'"
#define HALF_A_CPU VALUES("usage_usec=5000000")

TEST(fields_of_cgroupfs)
{
	static const char io[] = "8:0 rbytes=1 rios=3\n8:16 rbytes=20 rios=4\n";
	static const char psi[] = "some avg10=9.00 total=5\nfull total=2\n";
	static const struct {
		const char *text, *field;
		int value;
	} cases[] = {
		{ "max 100\n", "0", -1 },
		{ "max 100\n", "1", 100 },
		{ "oom_group_kill 9\noom 1\noom_kill 2\n", "oom_kill", 2 },
		{ "oom_kill 2\n", "oom", -1 },
		{ psi, "some total=", 5 },
		{ psi, "full total=", 2 },
		{ "some total=5\n", "full total=", -1 },
		{ io, "rbytes=", 21 },
		{ "", "rios=", 0 },
		{ "8:0 rios=18446744073709551615\n8:1 rios=1\n", "rios=", -1 },
		{ "0-3,8,10-11\n", "#", 7 },
		{ "0-3,8,10-11\n", "$", 11 },
		{ "\n", "#", -1 },
		{ "3-0\n", "#", -1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value;

		assert_int_equal(find_field(cases[i].text, cases[i].field,
					    &value),
				 cases[i].value >= 0);
		assert_int_equal(value,
				 cases[i].value < 0 ? 0 : cases[i].value);
	}
}

TEST(waits_under_way_are_kept_and_never_subtracted)
{
	struct snapshot earlier, later, window = { 0 };
	const struct waiting *waiting;

	assert_int_equal(parse_text(&earlier,
				    HEAD("a", 1) ROW("/", 1, 0)
					    WAITING(lock, 5, 9) END(1)),
			 0);
	assert_int_equal(parse_text(&later, HEAD("a", 2) ROW("/", 1, 0)
						    WAITING(lock, 2, 3)
							    WAITING(novel, 1, 1)
								    END(1)),
			 0);
	assert_int_equal(snapshot_subtract(&window, &earlier, &later), 0);
	waiting = &window.cgroups->own.waiting[WAITING_LOCK];
	assert_int_equal(waiting->threads, 2);
	assert_int_equal(waiting->oldest_ns, 3000000000);
	snapshot_free(&earlier);
	snapshot_free(&later);
	snapshot_free(&window);
}

TEST(report_puts_a_stuck_cgroup_first)
{
#define STUCK                                                                  \
	SAVE("w", APP RAN ROW("/b", 3, 1) WAITING(lock, 2, 60)                 \
			  ROW("/b/c", 4, 3) WAITING(lock, 1, 7))
	expect_output(
		STUCK "lockstat --input w | sed -n 4,5p | tr -s ' '",
		"/b\n waiting: 2 threads waiting for a lock, the oldest for 60.0s");
	expect_output(
		STUCK
		"lockstat --input w --depth 1 --json | jq -c '.cgroups[0].waiting.lock'",
		"{\"threads\":3,\"oldest_ns\":60000000000}");
}

TEST(a_starved_cgroup_is_not_idle)
{
#define STARVED(values) SAVE("w", APP VALUES(values) WAITING(runnable, 3, 30))
	expect_output(STARVED("usage_usec=0") FINDINGS,
		      "[\"neighbour-bound\"]");
	expect_output(STARVED("usage_usec=0") SAYS("starved for 30.0s"), "1");
	expect_output(STARVED("usage_usec=9000000") FINDINGS,
		      "[\"cpu-bound\"]");
	expect_output(STARVED("usage_usec=0 throttled_usec=9000000") FINDINGS,
		      "[\"quota-bound\"]");
}

TEST(a_cause_must_take_a_tenth_of_the_active_time)
{
	expect_output(SAVE("w", APP HALF_A_CPU RAN WAITS_1MS(lock_wait, 500))
			      FINDINGS,
		      "[\"nothing-found\"]");
	expect_output(SAVE("w", APP HALF_A_CPU RAN WAITS_1MS(lock_wait, 600))
			      FINDINGS,
		      "[\"lock-bound\"]");
}

TEST(a_slow_handoff_is_the_schedulers_fault)
{
	expect_output(SAVE("w", APP HALF_A_CPU WAITS_1MS(wakeup, 5000)
					WAITS_1MS(lock_wait, 5100)
						WAITS_1MS(lock_handoff, 5000)
							BLAME("/hog", 5000))
			      FINDINGS,
		      "[\"neighbour-bound\"]");
}

TEST(children_are_not_neighbours)
{
	expect_output(SAVE("w", APP HALF_A_CPU WAITS_1MS(preempt, 5000)
					BLAME("/app/child", 5000)) FINDINGS,
		      "[\"cpu-bound\"]");
}

TEST(a_lightly_loaded_pool_is_not_cpu_bound)
{
	expect_output(SAVE("w", APP VALUES("usage_usec=1200000")
					WAITS_1MS(preempt, 320)
						BLAME("self", 320)) FINDINGS,
		      "[\"nothing-found\"]");
}

TEST(full_cpus_bind_without_a_queue)
{
	expect_output(SAVE("w", APP VALUES("usage_usec=9900000 cpuset_cpus=1"))
			      FINDINGS,
		      "[\"cpu-bound\"]");
	expect_output(SAVE("w", APP VALUES("usage_usec=9900000"))
			      SAYS("never sleeps"),
		      "1");
}

TEST(kernel_locks_bind_too)
{
	expect_output(SAVE("w",
			   APP HALF_A_CPU RAN WAITS_1MS(kernel_sleep, 5000))
			      ASK("[.verdict, .locks.in_kernel]"),
		      "[\"lock-bound\",true]");
}

TEST(thrashing_is_not_blamed_on_the_disk)
{
	expect_output(
		SAVE("w",
		     APP VALUES(
			     "usage_usec=0 memory_some_usec=6000000 io_some_usec=6100000"))
			FINDINGS,
		"[\"memory-pressure\"]");
	expect_output(SAVE("w", APP VALUES("usage_usec=0 nr_oom_kills=1"))
			      FINDINGS,
		      "[\"memory-pressure\"]");
}

TEST(a_quota_is_found_without_the_throttle_metric)
{
	expect_output(
		SAVE("w",
		     APP VALUES("usage_usec=2000000 throttled_usec=8000000")
			     WAITS_1MS(preempt, 8000) BLAME(
				     "/hog",
				     8000)) "sed -i /name=throttle/d w;" FINDINGS,
		"[\"quota-bound\"]");
}

TEST(too_little_data_gives_no_verdict)
{
#define FEW                                                                    \
	SAVE("w", APP VALUES("usage_usec=9") WAITS_IN(305, preempt, 3, 900)    \
			  BLAME("/hog", 900))
	expect_output(FEW FINDINGS, "[null]");
	expect_output(FEW SAYS("too little data"), "1");
	/* It was made 100 ms before the end. */
	expect_output(
		SAVE("w",
		     APP RAN) "sed -i '/app/s/created_ns=0/created_ns=19900000000/' w;" FINDINGS,
		"[null]");
}

TEST(totals_leave_the_kernels_counters_out)
{
	expect_output(
		"lockstat diagnose --input samples/v1-totals.txt --json | jq -c '[.root, .verdict, .cpu.utilization, .not_examined[3:]]'",
		"[\"/shop.slice/api.service\",\"quota-bound\",null,[\"CPU use\",\"locks that only stacks show\",\"memory\",\"I/O\"]]");
}

TEST(the_next_command_can_be_pasted)
{
	expect_output(
		SAVE("w",
		     ROW("/a%20'$(b)\\%25%0A%FF", 2, 1) WAITS_1MS(
			     throttle,
			     9000)) "next=$(lockstat diagnose --input w --json | jq -r .next_command);"
				    "eval \"$next --json\" | jq -r .root",
		"/a '$(b)\\%25%0A%FF");
}

/* Saved in a guest: four threads compute under one mutex and a tenth of a CPU. */
TEST(a_saved_convoy_comes_before_its_quota)
{
	expect_output(
		"lockstat diagnose --input samples/v1-convoy.txt --json | jq -c '[.findings[].verdict, .waiting.lock.threads]'",
		"[\"lock-convoy\",\"quota-bound\",3]");
}

TEST(diagnose_and_diff_are_text_within_100_columns)
{
	expect_output(
		"for f in samples/*.txt; do lockstat diagnose --input $f; lockstat diff $f $f $f --hist --metric all; done | grep -v '^  Next: ' | LC_ALL=C awk 'length > 100 || /[^ -~]/ || / $/'",
		"");
}
