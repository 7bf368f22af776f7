// SPDX-License-Identifier: GPL-2.0
/* Recordings in which only some waits were chosen for a stack. */
#include "catalog.h"
#include "frames.h"
#include "random.h"
#include "scene.h"

#define LOCK LOCKSTAT_EVENT_LOCK
#define PARK LOCKSTAT_EVENT_PARK

static const struct symbol *const hot = GLOBAL("hot", "/bin/app");
static const struct stack *const get =
	STACK(LIBC("pthread_mutex_lock"), APP("get"));
static const struct stack *const put =
	STACK(LIBC("pthread_mutex_lock"), APP("put"));
static const struct stack *const scan =
	STACK(LIBC("pthread_rwlock_wrlock"), APP("scan"));
static const struct stack *const gil =
	STACK(LIBC("pthread_cond_timedwait"), APP("take_gil"), APP("eval"));
static const struct stack *const idle =
	STACK(LIBC("pthread_cond_wait"), APP("idle"));

static double now;

static void begin(uint64_t flags)
{
	scene_begin((struct scene){ .flags = RECORDING_STACKS | flags,
				    .stack_rate = 200 });
	now = 10;
}

/* The next wait of one thread. It had one chance in @weight, or none with 0. */
static struct wait next(enum lockstat_event_type type, uint64_t address,
			double us, double weight, const struct stack *stack)
{
	struct wait wait = scene_wait(7, type, now, now + us, now + us);

	now += us + 10;
	strcpy(wait.thread.process, "app");
	wait.address = address;
	wait.place = address == hot->address ? hot : NULL;
	wait.chance = weight ? round_u64(LOCKSTAT_CERTAIN / weight) : 0;
	wait.waker_chance = 0;
	wait.stack = weight ? stack : NULL;
	return wait;
}

static void add(size_t nr, enum lockstat_event_type type, uint64_t address,
		double us, double weight, const struct stack *stack)
{
	while (nr--)
		scene_add(next(type, address, us, weight, stack));
}

SCENE(weights_two_sites)
{
	begin(0);
	add(1, LOCK, 0x40, 1000, 1, get);
	add(1, LOCK, 0x40, 100, 4, put);
	add(1, LOCK, 0x40, 100, 2, get);
	add(8, LOCK, 0x40, 100, 0, NULL);
	scene_end();
}

SCENE(weights_all_chosen)
{
	begin(0);
	add(1, LOCK, 0x40, 100, 4, get);
	add(1, PARK, 0x900, 300, 2, gil);
	scene_end();
}

SCENE(weights_of_wakers)
{
	static const double weights[] = { 1, 4, 0, 0, 0 };

	begin(0);
	for (size_t i = 0; i < ARRAY_SIZE(weights); i++) {
		struct wait wait = next(LOCK, 0x40, 100, 1, get);

		wait.flags = LOCKSTAT_EVENT_HANDOFF;
		if (weights[i]) {
			wait.waker_chance = LOCKSTAT_CERTAIN / weights[i];
			wait.waker_stack = i ? put : get;
		}
		scene_add(wait);
	}
	scene_end();
}

SCENE(weights_two_heap_locks)
{
	begin(0);
	add(1, LOCK, 0x100, 300, 1, get);
	add(1, LOCK, 0x100, 100, 8, put);
	add(7, LOCK, 0x100, 100, 0, NULL);
	add(2, LOCK, 0x200, 30, 0, NULL);
	scene_end();
}

SCENE(weights_many_heap_locks)
{
	begin(0);
	add(1, LOCK, 0x100, 500, 1, put);
	for (uint64_t i = 0; i < 100; i++)
		add(1, LOCK, 0x1000 + 64 * i, 20, i % 10 ? 0 : 10, get);
	scene_end();
}

SCENE(weights_revealed_word)
{
	begin(0);
	add(2, PARK, 0x100, 100, 0, NULL);
	add(1, PARK, 0x100, 1000, 1, scan);
	add(1, PARK, 0x100, 100, 4, scan);
	/* Its stack was lost. */
	add(1, PARK, 0x100, 100, 4, NULL);
	/* A condition variable, right beside the lock. */
	add(3, PARK, 0x104, 7, 0, NULL);
	scene_end();
}

SCENE(weights_reused_word)
{
	begin(0);
	add(1, PARK, 0x100, 100, 2, scan);
	add(1, PARK, 0x100, 500, 2, idle);
	add(5, PARK, 0x100, 300, 0, NULL);
	scene_end();
}

SCENE(weights_hidden_words)
{
	begin(0);
	for (uint64_t i = 0; i < 40; i++)
		add(1, PARK, 0x1000 + 64 * i, 20, i % 4 ? 0 : 4, scan);
	scene_end();
}

SCENE(weights_gil_and_idle)
{
	begin(0);
	add(2, PARK, 0x100, 100, 4, gil);
	add(6, PARK, 0x100, 100, 0, NULL);
	/* The GIL's own mutex. */
	add(1, LOCK, 0x180, 10, 2, gil);
	add(2, LOCK, 0x180, 10, 0, NULL);
	add(1, PARK, 0x200, 1000, 2, idle);
	add(1, PARK, 0x200, 1000, 0, NULL);
	scene_end();
}

SCENE(weights_parks_with_no_stack)
{
	begin(0);
	add(3, PARK, 0x100, 100, 0, NULL);
	scene_end();
}

SCENE(weights_none_chosen)
{
	begin(RECORDING_CHOSEN_ONLY);
	scene_end();
}

SCENE(weights_chosen_only)
{
	struct wait wait;

	begin(RECORDING_CHOSEN_ONLY);
	add(4, LOCK, 0x40, 5000, 1, get);
	wait = next(LOCK, 0x40, 20, 1024, put);
	wait.convoy_preempted_ns = 10000;
	scene_add(wait);
	add(2, LOCK, 0x100, 100, 1.25, get);
	wait = next(LOCKSTAT_EVENT_KERNEL_SPIN, 0x900, 10, 2, NULL);
	wait.kernel_stack = STACK(KERNEL("_raw_spin_lock"), KERNEL("dput"));
	scene_add(wait);
	scene_row(1, "read", 7, 1, 2, 3);
	scene_end();
}

SCENE(weights_delayed_wakeup)
{
	struct wait wait;

	begin(RECORDING_CHOSEN_ONLY);
	wait = next(LOCK, 0x40, 20, 100, get);
	wait.end_ns += 12000;
	wait.cue_ns = 9000;
	scene_add(wait);
	scene_end();
}

SCENE(weights_huge)
{
	begin(RECORDING_CHOSEN_ONLY);
	add(1, LOCK, 0x40, 1e12, LOCKSTAT_CERTAIN, get);
	scene_end();
}

SCENE(weights_one_site_for_a_second)
{
	begin(0);
	add(1, LOCK, 0x40, 100, 4, get);
	add(3, LOCK, 0x40, 100, 0, NULL);
	scene_sleep(7, 999000, 999000);
	scene_end();
}

/*
 * CHOSEN_ONLY
 *
 * Three locks lose 70, 25 and 5%, the first in short waits, beside an idle pool.
 */
SCENE(weights_random_load)
{
	const struct stack *const stacks[] = { get, gil, put, idle };
	static const double lengths[] = { 20, 250, 500, 5000 };
	static const size_t one_in[] = { 1, 35, 350, 10 };
	const bool chosen_only = scene_number(0);
	const size_t rounds = 35000;

	/* The two variants share no draw, so that each is a trial of its own. */
	if (chosen_only)
		for (size_t i = 0; i < rounds * ARRAY_SIZE(stacks); i++)
			next_random();

	begin(chosen_only ? RECORDING_CHOSEN_ONLY : 0);
	for (size_t i = 0; i < rounds; i++) {
		for (size_t k = 0; k < ARRAY_SIZE(stacks); k++) {
			const double weight =
				lengths[k] < 500 ? 500 / lengths[k] : 1;
			const bool chosen = !(next_random() % (uint64_t)weight);

			if (!(i % one_in[k]) && (chosen || !chosen_only))
				add(1, k % 2 ? PARK : LOCK, 0x100 * (k + 1),
				    lengths[k], chosen ? weight : 0, stacks[k]);
		}
	}
	scene_end();
}

SCENE(weights_two_sleeps)
{
	struct wait wait;

	begin(0);
	wait = next(LOCKSTAT_EVENT_SLEEP, 0, 200, 1, idle);
	wait.kernel_stack = STACK(KERNEL("schedule"), KERNEL("pipe_read"));
	scene_add(wait);
	add(1, LOCKSTAT_EVENT_SLEEP, 0, 100, 0, NULL);
	scene_end();
}

/* idle|gil: the stack that is seen on the second word. */
SCENE(weights_request)
{
	const struct stack *other = streq(scene_word(0), "gil") ? gil : idle;

	begin(0);
	add(1, PARK, 0x100, 1000, 1, scan);
	add(1, PARK, 0x100, 100, 0, NULL);
	add(1, PARK, 0x200, 300, 1, other);
	add(1, PARK, 0x200, 40, 0, NULL);
	scene_row(1, "read", 7, 0, 5, now);
	/* This one is outside the request. */
	now += 100;
	add(1, PARK, 0x200, 70, 0, NULL);
	scene_end();
}
