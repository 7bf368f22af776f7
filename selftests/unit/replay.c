// SPDX-License-Identifier: GPL-2.0
/* 'whatif' with no span log, on commands that can be worked out by hand. */
#include "unit.h"

#include "plays.h"

#define WHATIF "lockstat-trace whatif -i $REC "
/* The unchanged replay and each candidate's last point, in ms or a second. */
#define ENDS                                                                   \
	"--json | jq -r '(.baseline_per_s // .baseline_ns / 1e6 | round), "    \
	"(.candidates[] | [.name, .verdict, "                                  \
	"(.curve[-1] | .estimate_per_s // .estimate_ns / 1e6 | round)] | join(\" \"))'"
#define REFUSAL                                                                \
	"--json >$T/out || [ $? = 1 ] && jq -r .refusal $T/out | cut -d. -f1"

/* prepare() has 60% of the CPU time. work() and start_thread() have all of it. */
TEST(replay_ranks_the_critical_section_above_the_busiest_function)
{
	play_section();
	expect_output(WHATIF ENDS, "161\n"
				   "fn:post helps 81\n"
				   "lock:ledger helps 81\n"
				   "fn:prepare flat 160");
	expect_output(WHATIF
		      "--fn work --effort fn:work=10 --effort fn:post=1 " ENDS
		      " | sed -n 2,3p",
		      "fn:post helps 81\nfn:work helps 80");
	expect_output(WHATIF "| grep ^fn:post | head -1 | tr -s ' '",
		      "fn:post -50% 80.6ms -49.8% helps, perhaps less");
}

/* heavy() never waited there, and at half its length it would. */
TEST(replay_has_the_other_thread_wait_at_a_barrier)
{
	play_barrier((struct scene){ .flags = SAMPLED });
	expect_output(
		WHATIF
		"--json | jq -c '.candidates[0] | [.name, (.curve[].estimate_ns / 1e6 | round)]'",
		"[\"fn:heavy\",95,90,75,70]");
	play_barrier((struct scene){ .flags = RECORDING_STACKS });
	expect_output(WHATIF "| tail -3 | grep -c -e --cpu -e 'No function'",
		      "2");
	expect_error(WHATIF "--fn heavy", "record with --cpu");
}

/* The second child had ended when the first woke its parent. Then comes 10 ms more. */
TEST(replay_joins_the_children_that_were_not_slept_for)
{
	const struct stack *in_slow = IN("slow"), *in_quick = IN("quick");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_birth(2, 0, 1);
	scene_birth(3, 0, 1);
	scene_run(2, 0, 40000, in_slow);
	scene_run(3, 0, 30000, in_quick);
	scene_exit(3, 30000);
	scene_exit(2, 40000);
	play_sleep(1, 0, 40000, 2, IN("reap"));
	scene_exit(1, 50000);
	scene_end();
	expect_output(WHATIF ENDS, "50\nfn:slow helps 40\nfn:quick flat 50");
}

/* It loops until a flag is set, and is joined at once. */
TEST(replay_does_not_wait_for_a_background_thread)
{
	const struct stack *in_main = IN("compute"), *in_chores = IN("chores");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_birth(2, 0, 1);
	scene_run(1, 0, 100000, in_main);
	scene_run(2, 0, 100200, in_chores);
	scene_exit(2, 100200);
	play_sleep(1, 100000, 100200, 2, IN("reap"));
	scene_exit(1, 100200);
	scene_end();
	expect_output(WHATIF ENDS,
		      "100\nfn:compute helps 50\nfn:chores flat 100");
	expect_output(WHATIF "| grep -c 'told to stop'", "1");
}

/* Halving work() would gain most, as halving main() always does. */
TEST(replay_names_the_callee_and_not_its_caller)
{
	const struct stack *in_work = STACK(APP("work")), *in_sort = IN("sort");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_run(1, 0, 20000, in_work);
	scene_run(1, 20000, 100000, in_sort);
	scene_exit(1, 100000);
	scene_end();
	expect_output(WHATIF ENDS, "100\nfn:sort helps 60");
}

/* A runtime's timer thread dies with its process, and is the one to tell the shell. */
TEST(replay_does_not_wait_for_a_thread_that_was_killed)
{
	const struct stack *in_main = IN("compute"), *in_tick = IN("tick");
	const struct stack *in_rest = IN("rest"), *in_shell = IN("reap");
	struct wait wait;

	scene_begin((struct scene){ .flags = SAMPLED });
	wait = scene_wait(1, MOMENT_LAUNCH, 0, 0, 0);
	wait.thread.pid = 1;
	scene_add(wait);
	scene_birth(2, 0, 1);
	scene_birth(3, 0, 2);
	play_sleep(3, 0, 1000, 2, in_rest);
	play_sleep(3, 1000, 99000, 0, in_tick);
	scene_run(2, 0, 100000, in_main);
	scene_exit(2, 100000);
	play_sleep(3, 99000, 100000, 2, in_rest);
	scene_exit(3, 100000);
	wait = scene_woken(1, LOCKSTAT_EVENT_SLEEP, 0, 100000, 3);
	wait.thread.pid = 1;
	wait.stack = in_shell;
	scene_add(wait);
	wait = scene_wait(1, MOMENT_EXIT, 100000, 100000, 100000);
	wait.thread.pid = 1;
	scene_add(wait);
	scene_end();
	expect_output(WHATIF ENDS,
		      "100\nfn:compute helps 50\nsleep:tick flat 100");
}

TEST(replay_cuts_time_outs_short)
{
	const struct stack *in_poll = IN("poll_job"), *in_job = IN("job");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_birth(2, 0, 1);
	scene_run(2, 0, 100000, in_job);
	scene_exit(2, 100000);
	for (int i = 0; i < 3; i++)
		play_sleep(1, 30000.0 * i, 30000.0 * (i + 1), 0, in_poll);
	play_sleep(1, 90000, 100000, 2, in_poll);
	scene_exit(1, 100000);
	scene_end();
	expect_output(WHATIF ENDS, "100\nfn:job helps 50");
}

/*
 * Two clients outside the quota keep one server busy, which never sleeps for a
 * request. It needs 1 ms for each, and has 50 ms in each 100 ms.
 */
static void make_service(bool has_server)
{
	const struct stack *in_reply = IN("await_reply"),
			   *in_handle = IN("handle");
	double asked[2] = { 0 }, at = 0;

	scene_begin((struct scene){ .flags = SAMPLED, .quota_us = 50000 });
	for (uint32_t i = 0; i < 2000; i++) {
		struct wait wait;

		if (i && i % 50 == 0) {
			wait = scene_wait(1, LOCKSTAT_EVENT_PREEMPT, at, at,
					  at + 50000);
			wait.throttled_ns = 50000000;
			at += 50000;
			if (has_server)
				scene_add(wait);
		}
		if (has_server)
			scene_run(1, at, at + 1000, in_handle);
		at += 1000;
		wait = scene_woken(2 + i % 2, LOCKSTAT_EVENT_SLEEP,
				   asked[i % 2], at, 1);
		wait.stack = in_reply;
		wait.cgroup_row = OTHER_ROW;
		scene_add(wait);
		asked[i % 2] = at;
	}
	scene_end();
}

TEST(replay_judges_by_the_waits_at_a_call_site)
{
	make_service(true);
	expect_output(WHATIF "--progress await_reply " ENDS,
		      "506\nfn:handle helps 1025\nquota helps 1000");
	expect_output(WHATIF "--progress await_reply --objective p50 " ENDS,
		      "2\nfn:handle helps 1\nquota flat 2");
	expect_output(WHATIF "--progress await_reply --objective p99 " ENDS,
		      "52\nquota helps 2\nfn:handle flat 51");
	expect_error(WHATIF, "no command ran from start to end");
}

TEST(replay_refuses_what_it_cannot_reproduce)
{
	struct wait wait;

	make_service(false);
	expect_output(
		WHATIF "--progress await_reply " REFUSAL,
		"Too much of the run is due to sleeps that a thread outside the recording ended");

	/* Something in its own cgroup, and not recorded, had the CPU. */
	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	wait = scene_wait(1, LOCKSTAT_EVENT_PREEMPT, 1000, 1000, 2000);
	wait.culprit_row = APP_ROW;
	wait.culprit_ns = 1000000;
	scene_add(wait);
	scene_exit(1, 3000);
	scene_end();
	expect_output(WHATIF REFUSAL,
		      "The unchanged replay does not reproduce the run");
}

TEST(replay_says_when_the_work_is_spinning)
{
	const struct stack *in_spin =
		STACK(LIBC("pthread_spin_lock"), APP("post"));

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_run(1, 0, 6000, in_spin);
	scene_run(1, 6000, 10000, IN("compute"));
	scene_exit(1, 10000);
	scene_end();
	expect_output(WHATIF "| grep -o '.* is spinning'",
		      "60.0% of the CPU time is spinning");
	expect_output("lockstat-trace why -i $REC | grep -o '.* is spinning'",
		      "60.0% of the path is spinning");
}

/* A quarter of the stage's time is in escape(). */
TEST(replay_tries_functions_with_a_span_log_too)
{
	const struct stack *in_escape = IN("escape"), *in_layout = IN("layout");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_thread(1);
	for (size_t i = 0; i < 10; i++) {
		const double at = 1e5 * (double)i;

		scene_run(1, at, at + 8000, in_escape);
		scene_run(1, at + 8000, at + 32000, in_layout);
		scene_row(i, "render", 1, at, at, at + 32000);
		scene_sleep(1, at + 32000, at + 1e5);
	}
	scene_end();
	expect_output(
		"lockstat-trace whatif $IN " ENDS,
		"32\ncpu:render helps 16\nfn:layout helps 20\nfn:escape helps 28\n"
		"workers:render flat 32");
}

TEST(replay_errors)
{
	play_barrier((struct scene){ .flags = SAMPLED });
	expect_error(WHATIF "--objective p99",
		     "--objective p99 needs something to time");
	expect_error(WHATIF "--objective rate", "name one with --progress");
	expect_error(WHATIF "--progress work --objective run-time",
		     "whole command's");
	expect_error(WHATIF "--progress work --objective queue-p99",
		     "needs a span log");
	expect_error("lockstat-trace whatif $IN --progress work",
		     "give only one");
	expect_error(WHATIF "--progress nowhere", "has no sleep at 'nowhere'");
	expect_error(WHATIF "--fn nothing", "is in the function 'nothing'");
	expect_error(WHATIF "--effort fn:nothing=1",
		     "choose from fn:heavy, fn:light");
}

/* Recorded with --cpu in a guest, from "shapes section 1 25 none". It must always open. */
TEST(replay_of_the_saved_sample)
{
	expect_output(
		"lockstat-trace whatif -i samples/cpu-2.rec --json | jq -c '[.recording.waits, "
		".recording.cpu_samples, (.fit.checks[0].measured_ns / 1e5 | round), [.candidates[].name]]'",
		"[32,true,498,[\"fn:prepare\",\"fn:post\",\"lock:ledger\"]]");
}
