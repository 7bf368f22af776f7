// SPDX-License-Identifier: GPL-2.0
/* A few stacks, weighted, give the figures that all of them would. */
#include "lib/trace.h"

#define SECONDS 3
#define STACK_RATE 500
#define NR_LOCKS 3

static const char *const names[NR_LOCKS] = { "table", "counter", "log" };

TRACE_SANDBOX(weights);

#define NEED_HEAVY_LOAD()                                                      \
	do {                                                                   \
		if (IS_DEBUG_KERNEL())                                         \
			SKIP(return, "too slow for 5,000 waits a second");     \
	} while (0)

/* @report has a line of "NAME NANOSECONDS" for each lock, the worst first. */
static void check_ranks(struct __test_metadata *_metadata, const char *what,
			const char *report, const uint64_t *truth)
{
	for (int i = 0; i < NR_LOCKS; i++) {
		char *end;

		ASSERT_EQ(0, strncmp(report, names[i], strlen(names[i])))
		{
			TH_LOG("%s has %s", what, report);
		}
		CHECK_NEAR(format("%s, %s", what, names[i]),
			   strtoull(strchr(report, ' '), &end, 10), truth[i],
			   10);
		report = end + 1;
	}
}

#define RANKS(ns) ".locks[:3][] | \"\\(.name) \\(" ns ")\""

/* As real-time tasks, its threads lose no time to the recorders on their CPU. */
TEST_F(weights, three_locks_beside_idle_threads)
{
	uint64_t lost[NR_LOCKS], waits[NR_LOCKS];
	const char *account;
	pid_t serve;

	NEED_HEAVY_LOAD();
	serve = trace_start(format("serve --dir profile --stack-rate %d",
				   STACK_RATE),
			    "keeping");
	account = output_of(format("lockstat-trace record -- chrt -f 1 %s %d",
				   sibling_program("three_locks"), SECONDS));
	trace_stop(serve);
	for (int i = 0; i < NR_LOCKS; i++) {
		lost[i] = strtoull(account, (char **)&account, 10);
		waits[i] = strtoull(account, (char **)&account, 10);
	}
	CHECK_AT_LEAST("short waits", waits[1], 10 * STACK_RATE * SECONDS);
	CHECK_RANGE("their mean", lost[1] / waits[1], 15 * USEC, 25 * USEC);

	check_ranks(_metadata, "every wait",
		    trace_query("locks", RANKS(".wait.total_ns")), lost);
	check_ranks(
		_metadata, "flame",
		output_of(
			"lockstat-trace flame 2>/dev/null | sed -n 's/.*;wait_for_\\([a-z]*\\);pthread_mutex_lock;.*]/\\1/p' | "
			"awk '{ us[$1] += $2 } END { for (f in us) print f, us[f] \"000\" }' | sort -rnk2"),
		lost);
	check_ranks(_metadata, "the profile",
		    trace_query("locks --dir profile --since 1h",
				RANKS(".wait.total_ns")),
		    lost);
	EXPECT_TEXT(
		"1",
		output_of(
			"lockstat-trace locks --dir profile --since 1h 2>/dev/null | grep -c '^counter_lock  *\\*[0-9]'"));
}

#define STACKS_TAKEN                                                           \
	"[.waits[] | select(.lock == \"hot_lock\").stack_state] | unique | join(\" \")"

TEST_F(weights, stacks_follow_the_load)
{
	const char *load = format("%s mutex 500", sibling_program("contend"));

	record("", load);
	EXPECT_TEXT("present", trace_query("slowest --top 0", STACKS_TAKEN));

	/* A threshold rises only once a debt of some hundred stacks is run up. */
	load = format("sh -c 'for i in 1 2 3; do %s; done'", load);
	record("--stack-rate 5000", load);
	EXPECT_TEXT("present", trace_query("slowest --top 0", STACKS_TAKEN));
	record("--stack-rate 5", load);
	EXPECT_TEXT("not_chosen present",
		    trace_query("slowest --top 0", STACKS_TAKEN));
}

TEST_F(weights, all_stacks_under_any_load)
{
	NEED_HEAVY_LOAD();
	/*
	 * Its last thread is the 207th. It is real-time because a lock that loses
	 * time to the recorder rests for nine times as long.
	 */
	output_of(format(
		"chrt -f 1 %s 600 & until [ $(ls /proc/$!/task | wc -l) = 207 ]; do sleep 0.05; done; "
		"lockstat-trace record --all-stacks --duration 300ms --pid $!; kill $!",
		sibling_program("three_locks")));
	EXPECT_TEXT(
		"[true,false]",
		trace_query(
			"locks",
			".locks[] | select(.name == \"counter_lock\") | "
			"[.wait.count > 200, any(.waiting_sites[], .releasing_sites[]; .estimated)]"));
}

SANDBOX_MAIN
