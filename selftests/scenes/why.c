// SPDX-License-Identifier: GPL-2.0
/* Threads that wait for each other, some of them for ever. */
#include "catalog.h"
#include "plays.h"

SCENE(lock_met_by_chance)
{
	const struct stack *in_main = IN("compute"), *in_chores = IN("chores");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	scene_run(2, 0, 10000, in_chores);
	scene_run(1, 0, 9000, in_main);
	play_lock_wait(1, 9000, 10000, 2);
	scene_exit(1, 10000);
	scene_end();
}

SCENE(pipe_from_cat)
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
}

SCENE(request_calls_a_thread)
{
	const struct stack *in_call = IN("call"), *in_look = IN("look_up");

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_thread(1);
	scene_run(2, 0, 7000, in_look);
	play_sleep(1, 3000, 7000, 2, in_call);
	scene_row(1, "serve", 1, 0, 0, 2000);
	scene_row(2, "serve", 1, 1000, 2000, 7000);
	scene_end();
}

/*
 * UNTIL_US [KERNEL_FUNCTION]
 *
 * Each has only ever been woken by the other, and now both sleep.
 */
SCENE(pair_asleep)
{
	const double asleep_us = scene_number(0);
	const struct stack *kernel_stack =
		*scene_word(1) ? STACK(KERNEL(scene_word(1))) : NULL;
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

/* A parent writes to its child and does not read, so the child's output fills up too. */
SCENE(two_full_pipes)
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
}

SCENE(cycle_of_two_locks)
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
}

SCENE(naps_with_few_stacks)
{
	const struct stack *in_nap = IN("nap"), *in_doze = IN("doze");

	scene_begin((struct scene){ .flags = SAMPLED, .stack_rate = 1 });
	for (size_t i = 0; i < 10; i++) {
		const double at = 1e4 * (double)i;

		play_sleep(1, at, at + 100, 0, i == 5 ? in_nap : NULL);
		play_sleep(1, at + 1000, at + 9000, 0, i == 2 ? in_doze : NULL);
	}
	scene_end();
}
