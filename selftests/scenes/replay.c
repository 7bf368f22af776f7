// SPDX-License-Identifier: GPL-2.0
/* Commands and services whose replays can be worked out by hand. */
#include "catalog.h"
#include "plays.h"

/* The second child had ended when the first woke its parent. Then comes 10 ms more. */
SCENE(slow_and_quick_child)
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
}

/* It loops until a flag is set, and is joined at once. */
SCENE(background_chores)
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
}

SCENE(work_calls_sort)
{
	const struct stack *in_work = STACK(APP("work")), *in_sort = IN("sort");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_run(1, 0, 20000, in_work);
	scene_run(1, 20000, 100000, in_sort);
	scene_exit(1, 100000);
	scene_end();
}

/* A runtime's timer thread dies with its process, and is the one to tell the shell. */
SCENE(killed_timer_thread)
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
}

SCENE(polled_job)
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
}

/*
 * [no-server]
 *
 * Two clients outside the quota keep one server busy, which never sleeps for a
 * request. It needs 1 ms for each, and has 50 ms in each 100 ms.
 */
SCENE(server_under_quota)
{
	const bool has_server = !streq(scene_word(0), "no-server");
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

/* Something in its own cgroup, and not recorded, had the CPU. */
SCENE(preempted_by_the_unrecorded)
{
	struct wait wait;

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	wait = scene_wait(1, LOCKSTAT_EVENT_PREEMPT, 1000, 1000, 2000);
	wait.culprit_row = APP_ROW;
	wait.culprit_ns = 1000000;
	scene_add(wait);
	scene_exit(1, 3000);
	scene_end();
}

SCENE(mostly_spinning)
{
	const struct stack *in_spin =
		STACK(LIBC("pthread_spin_lock"), APP("post"));

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_run(1, 0, 6000, in_spin);
	scene_run(1, 6000, 10000, IN("compute"));
	scene_exit(1, 10000);
	scene_end();
}

/* A quarter of the stage's time is in escape(). */
SCENE(render_in_two_functions)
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
}
