// SPDX-License-Identifier: GPL-2.0
#include "plays.h"

#include "catalog.h"

#define ROUNDS 100

/* The writer knows a stack by its address. */
static const struct stack *const
	in_prepare = IN("prepare"),
	*const in_post = IN("post"), *const in_heavy = IN("heavy"),
	*const in_light = IN("light"),
	*const in_join = STACK(LIBC("pthread_join"), APP("main")),
	*const in_barrier = STACK(LIBC("pthread_barrier_wait"), APP("work"));
static const struct symbol *const ledger = GLOBAL("ledger", "app");

void play_sleep(uint32_t tid, double from, double to, uint32_t waker,
		const struct stack *stack)
{
	struct wait wait =
		scene_woken(tid, LOCKSTAT_EVENT_SLEEP, from, to, waker);

	wait.stack = stack;
	scene_add(wait);
}

void play_lock_wait(uint32_t tid, double from, double to, uint32_t waker)
{
	struct wait wait =
		scene_woken(tid, LOCKSTAT_EVENT_LOCK, from, to, waker);

	wait.place = ledger;
	wait.address = 0x1040;
	scene_add(wait);
}

/*
 * Thread 1 starts four threads and joins them. In each round they spend 600 us in
 * prepare(), and then 400 us in post() with the lock, which is always held.
 */
SCENE(section)
{
	const uint32_t nr = 4 * ROUNDS;
	const double end = 600 + 400.0 * nr;

	scene_begin((struct scene){ .flags = SAMPLED });
	scene_birth(1, 0, 0);
	for (uint32_t i = 0; i < nr; i++) {
		const uint32_t tid = 2 + i % 4;
		const double got = 600 + 400.0 * i;
		const double began = i < 4 ? 0 : got - 1200;

		if (i < 4)
			scene_birth(tid, 0, 1);
		scene_run(tid, began, began + 600, in_prepare);
		if (i)
			play_lock_wait(tid, began + 600, got, 2 + (i - 1) % 4);
		scene_run(tid, got, got + 400, in_post);
		if (i >= nr - 4)
			scene_exit(tid, got + 400);
	}
	play_sleep(1, 0, end, 5, in_join);
	scene_exit(1, end);
	scene_end();
}

/*
 * [no-cpu | one-in-two]
 *
 * Thread 1 starts two threads and joins them. In each round, thread 2 spends 1 ms in
 * heavy() and thread 3 700 us in light(); then they meet.
 */
SCENE(heavy_and_light_at_a_barrier)
{
	const double end = 1000.0 * ROUNDS;
	struct scene scene = { .flags = SAMPLED };

	if (streq(scene_word(0), "no-cpu"))
		scene.flags = RECORDING_STACKS;
	if (streq(scene_word(0), "one-in-two"))
		scene.sample_period = 2;
	scene_begin(scene);
	scene_birth(1, 0, 0);
	scene_birth(2, 0, 1);
	scene_birth(3, 0, 1);
	for (uint32_t i = 0; i < ROUNDS; i++) {
		const double began = 1000.0 * i;

		if (scene.flags & RECORDING_CPU) {
			scene_run(2, began, began + 1000, in_heavy);
			scene_run(3, began, began + 700, in_light);
		}
		play_sleep(3, began + 700, began + 1000, 2, in_barrier);
	}
	scene_exit(2, end);
	scene_exit(3, end);
	play_sleep(1, 0, end, 2, in_join);
	scene_exit(1, end);
	scene_end();
}
