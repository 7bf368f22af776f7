// SPDX-License-Identifier: GPL-2.0
/* The critical paths, knots and deadlocks of 'why'. */
#include "unit.h"

#include "plays.h"

#define WHY "lockstat-trace why -i $REC "
#define TREE "| sed -n '/^ SHARE/,/^$/p' | sed '1d; $d' | cut -c17-"
#define KNOTS "--json | jq -c '[.knots[] | [.threads[].tid] | sort]'"

TEST(why_keeps_to_the_lock_that_is_always_held)
{
	play_section();
	expect_output(
		WHY TREE,
		"worker/1\n"
		"  waits in main for worker (2 threads)\n"
		"    waits for the lock ledger behind worker (4 threads)\n"
		"      on a CPU in post");
	expect_output(WHY "--folded | sed 's/.*worker;/ /' | sort",
		      " start_thread;work;post;[on a CPU] 159600\n"
		      " start_thread;work;post;[on a CPU] 400\n"
		      " start_thread;work;prepare;[on a CPU] 600");
	expect_output(WHY KNOTS, "[[2,3,4,5]]");
}

TEST(why_names_the_slow_thread_at_a_barrier)
{
	play_barrier((struct scene){ .flags = SAMPLED });
	expect_output(WHY "--site pthread_barrier_wait" TREE,
		      "worker/3\n"
		      "  waits in work for worker/2\n"
		      "    on a CPU in heavy");
	expect_output(
		WHY "--site work --json | jq -c '.path | [.waits, .total_ns]'",
		"[100,30000000]");
	expect_output(WHY "--wait 3@2.8ms --json | jq -r .path.subject",
		      "the wait of worker/3 that ended at 0.003000s");
	expect_output(WHY KNOTS, "[[2]]");
	expect_output(WHY "--json | jq .knots[0].waited_ns", "130000000");
}

/* Had the holder been late, thread 1 would simply have gone first. */
TEST(why_returns_from_a_lock_that_was_met_by_chance)
{
	const struct stack *in_main = IN("compute"), *in_chores = IN("chores");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_run(2, 0, 10000, in_chores);
	scene_run(1, 0, 9000, in_main);
	play_lock_wait(1, 9000, 10000, 2);
	scene_exit(1, 10000);
	scene_end();
	expect_output(WHY "--folded | sed 's/.*work;//'",
		      "compute;[on a CPU] 9000\nchores;[on a CPU] 1000");
}

TEST(why_crosses_processes_and_stops_at_the_disk)
{
	const struct thread cat = { 70, 70, .comm = "cat", .process = "cat" };
	const struct stack *in_read = STACK(KERNEL("pipe_read"));
	struct wait wait;

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	/* Its waker is a kernel thread, which was idle until the disk answered. */
	scene_sleep(99, 0, 3000);
	wait = scene_woken(70, LOCKSTAT_EVENT_IO, 0, 3000, 99);
	wait.thread = cat;
	scene_add(wait);
	wait = scene_woken(1, LOCKSTAT_EVENT_SLEEP, 1000, 4000, 70);
	wait.waker = cat;
	wait.stack = IN("load");
	wait.kernel_stack = in_read;
	scene_add(wait);
	scene_exit(1, 4000);
	scene_end();
	expect_output(WHY TREE, "worker/1\n"
				"  waits in load (pipe) for cat/70\n"
				"    asleep (I/O)\n"
				"    on a CPU");
}

TEST(why_follows_a_request)
{
	const struct stack *in_call = IN("call"), *in_look = IN("look_up");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_thread(1);
	scene_run(2, 0, 7000, in_look);
	play_sleep(1, 3000, 7000, 2, in_call);
	scene_row(1, "serve", 1, 0, 0, 2000);
	scene_row(2, "serve", 1, 1000, 2000, 7000);
	scene_end();
	expect_output("lockstat-trace why $IN --request 2" TREE,
		      "stage serve on worker/1\n"
		      "  waits in call for worker/2\n"
		      "    on a CPU in look_up\n"
		      "queued for stage serve behind worker/1\n"
		      "  on a CPU");
}

/* Each has only ever been woken by the other, and now both sleep. */
static void make_pair(double asleep_us, const struct stack *kernel_stack)
{
	const struct stack *in_send = IN("send_all");

	scene_begin((struct scene){ .flags = SAMPLED });
	for (uint32_t tid = 1; tid <= 2; tid++) {
		struct wait wait = scene_wait(tid, LOCKSTAT_EVENT_SLEEP, 5000,
					      asleep_us, asleep_us);

		play_sleep(tid, 1000.0 * tid, 1000.0 * tid + 500, 3 - tid,
			   in_send);
		wait.flags = LOCKSTAT_EVENT_UNFINISHED;
		wait.stack = in_send;
		wait.kernel_stack = kernel_stack;
		scene_add(wait);
	}
	scene_end();
}

TEST(why_suspects_a_deadlock_only_with_cause)
{
#define CIRCLES "--json | jq -c '[.possible_deadlocks[] | [.[].tid]]'"
	make_pair(3e6, STACK(KERNEL("pipe_write")));
	expect_output(WHY CIRCLES, "[[1,2]]");
	expect_output(WHY "| grep -c '^POSSIBLE DEADLOCK'", "1");
	make_pair(5e5, STACK(KERNEL("pipe_write")));
	expect_output(WHY CIRCLES, "[]");
	make_pair(3e6, STACK(KERNEL("ep_poll")));
	expect_output(WHY CIRCLES, "[]");
}

/* A parent writes to its child and does not read, so the child's output fills up too. */
TEST(why_sees_two_full_pipes)
{
	const struct stack *in_feed = IN("feed"), *in_echo = IN("echo");
	const struct stack *in_write = STACK(KERNEL("pipe_write"));

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(2, 0, 1);
	play_sleep(1, 100, 200, 2, in_feed);
	for (uint32_t tid = 1; tid <= 2; tid++) {
		struct wait wait =
			scene_wait(tid, LOCKSTAT_EVENT_SLEEP, 300, 2e6, 2e6);

		wait.flags = LOCKSTAT_EVENT_UNFINISHED;
		wait.stack = tid == 1 ? in_feed : in_echo;
		wait.kernel_stack = in_write;
		scene_add(wait);
	}
	scene_end();
	expect_output(WHY CIRCLES, "[[2,1]]");
}

TEST(why_reports_a_cycle_of_locks)
{
	scene_begin((struct scene){ .flags = SAMPLED });
	for (uint32_t tid = 1; tid <= 2; tid++) {
		struct wait wait =
			scene_wait(tid, LOCKSTAT_EVENT_LOCK, 0, 2e5, 2e5);

		wait.flags = LOCKSTAT_EVENT_UNFINISHED;
		wait.address = 0x1000 * (uint64_t)tid;
		wait.holder_tid = 3 - tid;
		scene_add(wait);
	}
	scene_end();
	expect_output(
		WHY "| grep DEADLOCK",
		"DEADLOCK: each of 2 threads waits for a lock that the next one holds.");
}

TEST(why_lends_a_call_site_to_sleeps_with_no_stack)
{
	const struct stack *in_nap = IN("nap"), *in_doze = IN("doze");

	scene_begin((struct scene){ .flags = SAMPLED, .stack_rate = 1 });
	for (size_t i = 0; i < 10; i++) {
		const double at = 1e4 * (double)i;

		play_sleep(1, at, at + 100, 0, i == 5 ? in_nap : NULL);
		play_sleep(1, at + 1000, at + 9000, 0, i == 2 ? in_doze : NULL);
	}
	scene_end();
	expect_output(WHY
		      "--site nap --json | jq -c '.path | [.waits, .total_ns]'",
		      "[10,1000000]");
}

TEST(why_errors)
{
	play_barrier((struct scene){ .flags = SAMPLED });
	expect_error(
		WHY "--site wrok",
		"no sleep at 'wrok'; the busiest call sites are work, main");
	expect_error(WHY "--wait 77", "thread 77 has no wait in");
	expect_error(WHY "--wait 3@100us", "has no wait at that time");
	expect_error(WHY "--wait 3@", "--wait cannot be '3@'");
	expect_error(WHY "--wait 3 --site work", "give only one");
	expect_error(WHY "--request 1", "no span log was given");
	expect_error("lockstat-trace why $IN", "add --request ID");
	expect_error(WHY "--folded --json", "contradict");
	play_barrier((struct scene){ .flags = SAMPLED, .sample_period = 2 });
	expect_error(WHY, "record without --sample");
	make_pair(5e5, NULL);
	expect_error(WHY "--folded", "no command ran to its end");
}
