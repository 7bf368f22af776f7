// SPDX-License-Identifier: GPL-2.0
/* A lock that only stacks reveal reaches diagnose, and through serve the module. */
#include <linux/capability.h>

#include "lib/pool.h"
#include "lib/trace.h"

#define RULES "--runtimes rules "

TRACE_SANDBOX(verdicts);

/* Of four threads, one is inside, and a tenth of one pauses. */
static void start_pool(const char *meaning)
{
	static const struct pool pool = { 4, sleep_ns, 10 * MSEC, MSEC,
					  POOL_SEMAPHORE };

	/* sem_wait() has no name in a stripped libc, and the sleeps have no futex. */
	output_of(
		format("printf 'other sleep_ns\\n%s take_turns as gate' >rules",
		       meaning));
	worker_start(worker_spawn("app", 0, FAIR, run_pool, (void *)&pool));
	sleep_ns(200 * MSEC);
}

static const char *diagnosis(const char *options, const char *filter)
{
	return output_of(format(
		"lockstat diagnose --interval 2s --json %s | jq -c '[.verdict, %s]'",
		options, filter));
}

static const char *in_app(const char *options)
{
	return format("--cgroup %s %s", cgroup_path("app"), options);
}

TEST_F(verdicts, by_stacks)
{
	start_pool("lock");
	EXPECT_TEXT(
		format("[\"lock-bound\",\"%s\",\"gate\",3,0]",
		       cgroup_path("app")),
		diagnosis(
			RULES,
			".root, (.stacks.sleeps[] | select(.cause == \"lock\") | .name, (.mean_threads | round)), .mean_threads.lock_wait"));
}

TEST_F(verdicts, stacks_that_explain_nothing)
{
	start_pool("other");
	EXPECT_TEXT("[\"nothing-found\",true,true]",
		    diagnosis(in_app(RULES),
			      ".stacks.taken, .locks.busy_parks"));
}

TEST_F(verdicts, a_service_that_restarts)
{
	cgroup_create("app");
	output_of(format("(sleep 1; rmdir %1$s; mkdir %1$s) >&- 2>&- &",
			 cgroup_file("app", "")));
	EXPECT_TEXT(
		"[\"nothing-found\",\"its cgroup was made anew meanwhile\"]",
		diagnosis(in_app(""), ".stacks.why_not"));
}

TEST_F(verdicts, without_the_right_to_take_stacks)
{
	start_pool("lock");
	MUST(!prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN));
	EXPECT_TEXT(
		"[\"nothing-found\",true,true]",
		diagnosis(
			in_app(RULES),
			".locks.busy_parks, (.stacks.why_not | test(\"CAP_SYS_ADMIN\"))"));
}

TEST_F(verdicts, by_the_hints_of_serve)
{
	pid_t serve;

	start_pool("lock");
	serve = trace_start("serve --dir profile " RULES, "keeping");
	sleep_ns(2 * SEC);
	EXPECT_TEXT(
		"[\"lock-bound\",3,false]",
		diagnosis(in_app("--no-stacks"),
			  "(.mean_threads.lock_wait | round), .stacks.taken"));
	trace_stop(serve);
	/* The profile does not depend on the hints that it gave. */
	EXPECT_TEXT("[]",
		    trace_query("locks --dir profile --since 1h",
				"[.locks[] | select(.wait.total_ns > 1e9)]"));
}

SANDBOX_MAIN
