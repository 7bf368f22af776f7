// SPDX-License-Identifier: GPL-2.0
/* Waits with stacks, for 'flame' to add up. */
#include "catalog.h"
#include "frames.h"
#include "scene.h"

static const struct stack *const get = STACK(LIBC("futex_wait"),
					     LIBC("pthread_mutex_lock"),
					     APP("get"), APP("main"));
static const struct stack *const nap = STACK(LIBC("nanosleep"), APP("nap"));
static const struct stack *const timer = STACK(KERNEL("do_nanosleep"));
static const struct stack *const odd = STACK(APP("caf\xc3\xa9\xff"));
static const struct symbol place = { SYMBOL_DATA, "cache_lock", "/bin/app" };

static struct wait wait_in(const struct stack *stack,
			   enum lockstat_event_type type, double from,
			   double runnable, double to)
{
	struct wait wait = scene_wait(7, type, from, runnable, to);

	strcpy(wait.thread.process, "app");
	wait.stack = stack;
	return wait;
}

static void begin(uint64_t flags)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS | flags,
				    .stack_rate = 100 });
}

/* One lock wait in three parts stands for four; one sleep stands for itself. */
SCENE(flame_sampled)
{
	struct wait wait;

	begin(0);
	wait = wait_in(get, LOCKSTAT_EVENT_LOCK, 0, 1000, 1230);
	wait.throttled_ns = 30000;
	wait.place = &place;
	wait.chance = LOCKSTAT_CERTAIN / 4;
	scene_add(wait);
	wait = wait_in(NULL, LOCKSTAT_EVENT_LOCK, 2000, 2900, 3000);
	wait.chance = 0;
	scene_add(wait);
	wait = wait_in(nap, LOCKSTAT_EVENT_SLEEP, 4000, 7000, 7007);
	wait.kernel_stack = timer;
	wait.cgroup_row = OTHER_ROW;
	scene_add(wait);
	/* Its stack was lost. */
	wait = wait_in(NULL, LOCKSTAT_EVENT_PREEMPT, 8000, 8000, 8025);
	wait.chance = LOCKSTAT_CERTAIN / 2;
	scene_add(wait);
	scene_end();
}

/* [chosen-only] */
SCENE(flame_one_sleep)
{
	begin(streq(scene_word(0), "chosen-only") ? RECORDING_CHOSEN_ONLY : 0);
	scene_add(wait_in(nap, LOCKSTAT_EVENT_SLEEP, 0, 10, 10));
	scene_end();
}

SCENE(flame_unfinished)
{
	struct wait wait;

	begin(0);
	wait = wait_in(nap, LOCKSTAT_EVENT_SLEEP, 0, 100, 130);
	wait.flags = LOCKSTAT_EVENT_UNFINISHED;
	scene_add(wait);
	wait = wait_in(nap, LOCKSTAT_EVENT_PREEMPT, 125, 125, 130);
	wait.flags = LOCKSTAT_EVENT_UNFINISHED;
	scene_add(wait);
	scene_end();
}

SCENE(flame_odd_name)
{
	begin(0);
	scene_add(wait_in(odd, LOCKSTAT_EVENT_IO, 0, 5, 5));
	scene_end();
}

SCENE(flame_empty)
{
	begin(0);
	scene_end();
}
