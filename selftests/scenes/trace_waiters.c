// SPDX-License-Identifier: GPL-2.0
/* Waits that were under way when the recording ended. */
#include "catalog.h"
#include "frames.h"
#include "scene.h"

#define MS UINT64_C(1000000)
/* The recording ends 1 ms later, and so lasts a second. */
#define END_US 999000

static const struct symbol *const hot = GLOBAL("hot", "/bin/app");
static const struct stack *const get =
	STACK(LIBC("pthread_mutex_lock"), APP("get"));
static const struct stack *const put =
	STACK(LIBC("pthread_mutex_lock"), APP("put"));

static void begin(uint64_t sample_period)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS,
				    .sample_period = sample_period });
}

/* For the holder's own heap lock, or with no holder for the global one. */
static struct wait stuck(uint32_t tid, uint64_t age_ms, uint32_t holder)
{
	struct wait wait =
		scene_wait(tid, LOCKSTAT_EVENT_LOCK, END_US, END_US, END_US);

	wait.flags = LOCKSTAT_EVENT_UNFINISHED;
	wait.start_ns -= age_ms * MS;
	wait.address = 0x100 * holder;
	wait.place = holder ? NULL : hot;
	wait.stack = tid % 2 ? get : put;
	wait.holder_tid = holder;
	strcpy(wait.thread.process, "app");
	return wait;
}

static void add_finished(void)
{
	struct wait wait = scene_wait(1, LOCKSTAT_EVENT_LOCK, 10, 910, 1010);

	wait.flags = LOCKSTAT_EVENT_HANDOFF;
	wait.convoy_throttled_ns = MS / 2;
	wait.place = hot;
	wait.stack = get;
	scene_add(wait);
}

SCENE(waiter_after_a_finished_wait)
{
	begin(0);
	add_finished();
	scene_add(stuck(3, 5000, 0));
	scene_end();
}

/* timeout|handoff: how its first wait ends. */
SCENE(waiter_waits_again)
{
	struct wait first =
		scene_wait(3, LOCKSTAT_EVENT_LOCK, 199000, 898990, 898990);

	if (streq(scene_word(0), "handoff"))
		first.flags = LOCKSTAT_EVENT_HANDOFF;
	first.place = hot;
	begin(0);
	scene_add(first);
	scene_add(stuck(3, 100, 0));
	scene_end();
}

SCENE(waiter_among_sampled_waits)
{
	begin(10);
	add_finished();
	scene_add(stuck(3, 200, 0));
	scene_end();
}

SCENE(waiters_of_four_ages)
{
	struct wait wait = stuck(4, 3000, 0);

	begin(0);
	scene_add(stuck(2, 1, 0));
	scene_add(stuck(3, 20, 0));
	wait.flags |= LOCKSTAT_EVENT_NO_START;
	scene_add(wait);
	scene_add(stuck(5, 700, 0));
	scene_end();
}

SCENE(waiter_just_begun)
{
	begin(0);
	scene_add(stuck(2, 1, 0));
	scene_end();
}

SCENE(waiters_in_cycles)
{
	begin(0);
	/* The first only queues behind the cycle. */
	scene_add(stuck(9, 9000, 1));
	scene_add(stuck(1, 100, 2));
	scene_add(stuck(2, 400, 1));
	scene_add(stuck(5, 200, 5));
	scene_end();
}

SCENE(waiters_in_no_lasting_cycle)
{
	struct wait wait;

	begin(0);
	/* One is too young. */
	scene_add(stuck(1, 99, 2));
	scene_add(stuck(2, 400, 1));
	/* The holder waits for a condition. */
	scene_add(stuck(3, 400, 4));
	wait = stuck(4, 400, 3);
	wait.type = LOCKSTAT_EVENT_PARK;
	wait.stack = STACK(LIBC("pthread_cond_wait"), APP("idle"));
	scene_add(wait);
	/* One has been woken. */
	scene_add(stuck(5, 400, 6));
	wait = stuck(6, 400, 5);
	wait.runnable_ns -= MS;
	scene_add(wait);
	/* The chain ends. */
	scene_add(stuck(7, 400, 8));
	scene_add(stuck(8, 400, 0));
	scene_end();
}

SCENE(waiters_asleep_and_woken)
{
	struct wait wait = stuck(4, 300, 0);

	begin(0);
	scene_add(stuck(3, 5000, 0));
	wait.runnable_ns -= 100 * MS;
	scene_add(wait);
	scene_end();
}

SCENE(waiter_on_another_cpu)
{
	struct wait wait = stuck(7, 100, 0);

	scene_begin((struct scene){ .cpus = 1 });
	scene_thread(7);
	scene_row(1, "read", 7, 100, 100, 300);
	wait.cpu = 5;
	scene_add(wait);
	scene_end();
}
