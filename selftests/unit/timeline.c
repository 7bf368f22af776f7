// SPDX-License-Identifier: GPL-2.0
/* 'timeline': what its slices say, and which of them it keeps. */
#include "unit.h"

#include "frames.h"
#include "scene.h"

#define TIMELINE "lockstat-trace timeline -i $REC "
#define EVENTS(options, filter)                                                \
	TIMELINE options " 2>/dev/null | jq -rc '.traceEvents[] | " filter "'"
/* Each slice's thread, name, start and length. */
#define SLICES(options)                                                        \
	EVENTS(options,                                                        \
	       "select(.ph == \"X\") | \"\\(.tid) \\(.name) \\(.ts - 1e9)+\\(.dur)\"")

static const struct stack *const get =
	STACK(LIBC("pthread_mutex_lock"), APP("get"));
static const struct stack *const put =
	STACK(LIBC("pthread_mutex_unlock"), APP("put"));
static const struct stack *const timer = STACK(KERNEL("do_nanosleep"));
static const struct symbol place = { SYMBOL_DATA, "cache_lock", "/bin/app" };

static void begin(void)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS });
}

static struct wait woken(uint32_t tid, uint32_t waker, double from,
			 double runnable, double to)
{
	struct wait wait =
		scene_wait(tid, LOCKSTAT_EVENT_PARK, from, runnable, to);

	wait.waker = (struct thread){ SCENE_PID, waker, .comm = "boss" };
	return wait;
}

static void make_three_waits(void)
{
	struct wait wait;

	begin();
	wait = woken(7, 8, 100, 300, 400);
	wait.type = LOCKSTAT_EVENT_LOCK;
	wait.throttled_ns = 70000;
	wait.place = &place;
	wait.stack = get;
	wait.waker_stack = put;
	scene_add(wait);
	wait = scene_wait(7, LOCKSTAT_EVENT_PREEMPT, 500, 500, 550);
	wait.throttled_ns = 20000;
	scene_add(wait);
	wait = scene_wait(7, LOCKSTAT_EVENT_SLEEP, 600, 900, 900);
	wait.kernel_stack = timer;
	scene_add(wait);
	scene_end();
}

TEST(timeline_draws_throttling_and_names_sleeps)
{
	make_three_waits();
	expect_output(SLICES(""), "7 lock cache_lock 100+300\n"
				  "7 runnable 300+100\n"
				  "8 wake 300+0\n"
				  "7 throttled (sum) 300+70\n"
				  "7 preempt 500+50\n"
				  "7 throttled (sum) 500+20\n"
				  "7 sleep timer 600+300");
	/* Any later, and the arrow would end at the throttled slice. */
	expect_output(EVENTS("", "select(.ph == \"f\").ts - 1e9"), "300");
}

TEST(timeline_waits_have_their_stacks_and_wakers)
{
	make_three_waits();
	expect_output(
		EVENTS("",
		       "select(.args.cgroup).args | [.throttled_ns, .lock, .site, "
		       ".sleep_kind, .woken_by, .stack, .waker_stack]"),
		"[70000,\"cache_lock\",\"get+0x4\",null,\"boss 8\","
		"[\"pthread_mutex_lock\",\"get\"],[\"pthread_mutex_unlock\",\"put\"]]\n"
		"[20000,null,null,null,null,null,null]\n"
		"[0,null,null,\"timer\",null,null,null]");
}

TEST(timeline_unfinished_waits_claim_no_more_than_is_known)
{
	struct wait wait;

	begin();
	wait = scene_wait(7, LOCKSTAT_EVENT_LOCK, 100, 400, 400);
	wait.flags = LOCKSTAT_EVENT_UNFINISHED;
	wait.holder_tid = 8;
	scene_add(wait);
	wait = scene_wait(8, LOCKSTAT_EVENT_PREEMPT, 350, 350, 400);
	wait.flags = LOCKSTAT_EVENT_UNFINISHED;
	scene_add(wait);
	scene_end();
	expect_output(
		EVENTS("",
		       "select(.ph == \"X\") | [.name] + (.args | [.asleep_ns, "
		       ".runnable_ns, .preempt_ns, .throttled_ns, .holder_tid])"),
		"[\"lock (unfinished)\",300000,0,0,null,8]\n"
		"[\"runnable (unfinished)\",0,50000,null,null,null]");
}

TEST(timeline_range_clips_slices_and_not_figures)
{
	make_three_waits();
	expect_output(SLICES("--from 350us --to 0.000510s"),
		      "7 lock cache_lock 350+50\n"
		      "7 runnable 350+50\n"
		      "7 throttled (sum) 350+20\n"
		      "7 preempt 500+10\n"
		      "7 throttled (sum) 500+10");
	expect_output(
		EVENTS("--from 0 --to 200us",
		       "select(.ph != \"M\") | [.dur, .args.unclipped_ns, .args.asleep_ns]"),
		"[100,300000,200000]");
	expect_output(SLICES("--from 550us --to 1h"), "7 sleep timer 600+300");
	expect_output(
		TIMELINE "--from 400us --to 500us 2>&1 >/dev/null",
		"lockstat-trace: no wait was recorded in that range; widen it");
}

TEST(timeline_outer_slices_come_first)
{
	begin();
	scene_sleep(7, 20, 80);
	scene_add(scene_wait(7, LOCKSTAT_EVENT_KERNEL_SLEEP, 10, 90, 90));
	scene_row(1, "read", 7, 0, 5, 100);
	scene_end();
	expect_output(SLICES("--spans $SPANS --from 50us"),
		      "7 read 50+50\n7 kernel_sleep 50+40\n7 sleep 50+30");
}

TEST(timeline_lengths_survive_truncation)
{
	begin();
	for (int i = 0; i < 100; i++)
		scene_sleep(7, 2 * i, 2 * i + 1 + i / 1000.0);
	scene_end();
	expect_output(
		EVENTS("",
		       "select(.dur) | (.dur * 1000 | floor) - .args.asleep_ns") " | uniq -c | xargs",
		"100 0");
}

/* Thread 7 serves requests 1 and 3, with 2 in between. 9 serves 4. */
static void make_requests(void)
{
	begin();
	scene_add(woken(8, 12, 0, 105, 106));
	scene_add(woken(7, 8, 0, 110, 120));
	scene_sleep(9, 0, 130);
	scene_sleep(11, 0, 180);
	scene_add(woken(7, 10, 210, 290, 300));
	scene_sleep(8, 150, 600);
	scene_add(woken(7, 11, 520, 530, 540));
	scene_row(1, "read", 7, 100, 120, 200);
	scene_row(4, "read", 9, 130, 130, 190);
	scene_row(2, "read", 7, 280, 300, 500);
	scene_row(3, "read", 7, 450, 500, 550);
	scene_end();
}

TEST(timeline_request_has_its_time_workers_and_wakers)
{
	make_requests();
	expect_output(SLICES("--spans $SPANS --request 1"),
		      "7 read (request 1) 120+80\n"
		      "8 park 100+6\n"
		      "8 runnable 105+1\n"
		      "7 park 100+20\n"
		      "7 runnable 110+10\n"
		      "8 wake 110+0\n"
		      "8 sleep 150+50");
	expect_output(EVENTS("--spans $SPANS --request 3",
			     "select(.ph == \"b\").name"),
		      "request 3\nqueue for read\nread");
}

TEST(timeline_requests_leave_out_the_time_between)
{
	make_requests();
	expect_output(
		SLICES("--spans $SPANS --request 3 --request 1 --request 3") " | grep -E 'read|wake|sleep'",
		"7 read (request 1) 120+80\n"
		"7 read 450+50\n"
		"7 read (request 3) 500+50\n"
		"8 wake 110+0\n"
		"8 sleep 150+50\n"
		"11 wake 530+0");
	/* These two overlap, and nothing is drawn twice. */
	expect_output(
		SLICES("--spans $SPANS --request 3 --request 2") " | grep read",
		"7 read (request 2) 300+200\n7 read (request 3) 500+50");
}

TEST(timeline_warns_of_its_size)
{
	begin();
	for (int i = 0; i < 150000; i++)
		scene_sleep(7, 2 * i, 2 * i + 1);
	scene_end();
	/* The warning comes first, so the rest need not be waited for. */
	expect_output(
		"(" TIMELINE
		"2>&1 || true) | head -n 1 | grep -c '150000 waits.*--from and --to'",
		"1");
	expect_output(TIMELINE "--to 1ms 2>&1 >/dev/null", "");
}

TEST(timeline_errors)
{
	make_requests();
	expect_error(TIMELINE "--from soon", "--from cannot be 'soon'");
	expect_error(TIMELINE "--to -1s", "--to cannot be '-1s'");
	expect_error(TIMELINE "--to 0", "no time from 0 to 0");
	expect_error(TIMELINE "--from 2ms --to 1ms", "no time from 2ms to 1ms");
	expect_error(TIMELINE "--from 1.6ms", "lasts 0.0016s");
	expect_error(TIMELINE "--request 1", "--spans");
	expect_error(TIMELINE "--spans $SPANS --request 1 --from 0",
		     "its own range");
	expect_error(TIMELINE "--spans $SPANS --request 1 --request 5",
		     "no request 5");
}
