// SPDX-License-Identifier: GPL-2.0
/* Sleeps whose stacks the built-in rules explain, and others. */
#include "catalog.h"
#include "frames.h"
#include "scene.h"

static void add_sleep(uint32_t tid, enum lockstat_event_type type, double ms,
		      const struct stack *stack)
{
	/* The last half millisecond is for a CPU. */
	struct wait wait = scene_wait(tid, type, 0, ms * 1000 - 500, ms * 1000);

	wait.stack = stack;
	wait.address = wait_is_futex(&wait) ? 0x100 * tid : 0;
	strcpy(wait.thread.process, "app");
	scene_add(wait);
}

static const struct stack *const home_made =
	STACK(LIBC("read"), APP("gate_wait"), APP("gate_enter"), APP("serve"));
static const struct stack *const queued =
	STACK(LIBC("pthread_cond_wait"), APP("pop"), APP("borrow"));
static const struct stack *const collecting =
	STACK(LIBC("pthread_mutex_lock"),
	      FRAME("VMThread::execute", "/libjvm.so"), APP("new"));
static const struct stack *const resting =
	STACK(LIBC("epoll_wait"), APP("aeMain"));

SCENE(runtimes_four_sleeps)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS });
	add_sleep(1, LOCKSTAT_EVENT_LOCK, 1, collecting);
	add_sleep(2, LOCKSTAT_EVENT_PARK, 2, queued);
	add_sleep(3, LOCKSTAT_EVENT_SLEEP, 3, home_made);
	add_sleep(4, LOCKSTAT_EVENT_SLEEP, 4, resting);
	scene_end();
}

/* MIN_NS */
SCENE(runtimes_only_idle)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS,
				    .min_ns = round_u64(scene_number(0)) });
	add_sleep(4, LOCKSTAT_EVENT_SLEEP, 4, resting);
	scene_end();
}
