// SPDX-License-Identifier: GPL-2.0
/* Requests whose parts are known. */
#include "catalog.h"
#include "random.h"
#include "scene.h"

/*
 * [no-throttle | lost-wait]
 *
 * Each part has a length of its own, so that no two can be mixed up.
 */
SCENE(request_with_every_part)
{
	static const struct symbol place = { SYMBOL_DATA, "cache_lock", "app" };
	struct scene scene = { 0 };
	struct wait wait;

	if (streq(scene_word(0), "no-throttle"))
		scene.flags = RECORDING_NO_THROTTLE;
	if (streq(scene_word(0), "lost-wait"))
		scene.lost_waits = 1;
	scene_begin(scene);
	wait = scene_wait(7, LOCKSTAT_EVENT_PARK, 0, 1010, 1100);
	wait.throttled_ns = 70000;
	scene_add(wait);
	wait = scene_wait(7, LOCKSTAT_EVENT_LOCK, 1200, 1500, 1540);
	wait.flags = LOCKSTAT_EVENT_HANDOFF;
	wait.place = &place;
	scene_add(wait);
	wait = scene_wait(7, LOCKSTAT_EVENT_PREEMPT, 1600, 1600, 2150);
	wait.throttled_ns = 500000;
	scene_add(wait);
	scene_row(1, "read", 7, 1000, 1100, 2200);

	/* Kernel locks overlap the other waits, and must not count twice. */
	scene_add(scene_wait(8, LOCKSTAT_EVENT_IO, 3100, 3700, 3707));
	scene_sleep(8, 3800, 4500);
	scene_add(scene_wait(8, LOCKSTAT_EVENT_KERNEL_SLEEP, 3790, 4510, 4510));
	/* Only the log says that this park is a wait for a lock. */
	scene_add(scene_wait(8, LOCKSTAT_EVENT_PARK, 4610, 4700, 4700));
	scene_row(1, "write", 8, 3000, 3020, 5000);
	scene_row(1, "lock:journal", 8, 4600, 4710, 4900);
	scene_end();
}

SCENE(three_of_200_requests_queue)
{
	scene_begin((struct scene){ 0 });
	for (uint32_t tid = 1; tid <= 3; tid++)
		scene_thread(tid);
	/* a takes 100 or 300, and b takes 300. Three requests queue for 500. */
	for (size_t i = 0; i < 200; i++) {
		const double arrival = 1000.0 * (double)i;
		const double handed = arrival + (i % 2 ? 100 : 300);
		const double start = handed + (i % 80 == 0 ? 500 : 0);

		scene_row(i, "a", 1 + i % 2, arrival, arrival, handed);
		scene_row(i, "b", 3, handed, start, start + 300);
	}
	scene_end();
}

SCENE(request_with_slow_and_fast_branch)
{
	scene_begin((struct scene){ 0 });
	for (uint32_t tid = 1; tid <= 3; tid++)
		scene_thread(tid);
	scene_row(1, "fork", 1, 0, 0, 100);
	scene_row(1, "slow", 2, 100, 110, 900);
	scene_row(1, "fast", 3, 105, 110, 400);
	scene_row(1, "join", 1, 950, 950, 1000);
	scene_end();
}

/* Spans that overlap, touch, are empty or leave gaps, at random. */
SCENE(requests_at_random)
{
	static const char *const stages[] = { "a", "b", "c", "d" };

	scene_begin((struct scene){ 0 });
	for (size_t request = 0; request < 500; request++) {
		for (uint32_t s = 0; s < ARRAY_SIZE(stages); s++) {
			const double queued =
				(double)(request * 100 + next_random() % 6);
			const double start =
				queued + (double)(next_random() % 2);

			scene_sleep(1 + s, start, start + 1);
			scene_row(request, stages[s], 1 + s, queued, start,
				  start + (double)(next_random() % 3));
		}
	}
	scene_end();
}

/* Two containers' threads both call themselves 7. Only process 200's sleeps in the request. */
SCENE(request_on_an_ambiguous_thread)
{
	scene_begin((struct scene){ 0 });
	for (uint32_t pid = 100; pid <= 200; pid += 100) {
		const double from = pid == 200 ? 1100 : 0;
		struct wait wait = scene_wait(7, LOCKSTAT_EVENT_SLEEP, from,
					      from + 200, from + 200);

		wait.thread =
			(struct thread){ pid, pid + 7, 1, 7, .comm = "worker" };
		scene_add(wait);
	}
	scene_row(1, "read", 7, 1000, 1000, 2000);
	scene_end();
}
