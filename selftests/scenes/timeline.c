// SPDX-License-Identifier: GPL-2.0
/* Waits and requests for 'timeline' to draw. */
#include "catalog.h"
#include "frames.h"
#include "scene.h"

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

SCENE(timeline_three_waits)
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

SCENE(timeline_unfinished)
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
}

SCENE(timeline_nested)
{
	begin();
	scene_sleep(7, 20, 80);
	scene_add(scene_wait(7, LOCKSTAT_EVENT_KERNEL_SLEEP, 10, 90, 90));
	scene_row(1, "read", 7, 0, 5, 100);
	scene_end();
}

SCENE(timeline_odd_lengths)
{
	begin();
	for (int i = 0; i < 100; i++)
		scene_sleep(7, 2 * i, 2 * i + 1 + i / 1000.0);
	scene_end();
}

/* Thread 7 serves requests 1 and 3, with 2 in between. 9 serves 4. */
SCENE(timeline_four_requests)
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

SCENE(timeline_huge)
{
	begin();
	for (int i = 0; i < 150000; i++)
		scene_sleep(7, 2 * i, 2 * i + 1);
	scene_end();
}
