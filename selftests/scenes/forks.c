// SPDX-License-Identifier: GPL-2.0
/* Services that fork and join, and one whose clients would retry. */
#include "catalog.h"
#include "scene.h"

/* Halving the slow branch gains only until the quick one is the slower. */
static void add_branches(void)
{
	scene_sleep(2, 200, 4100);
	scene_sleep(3, 200, 3100);
}

SCENE(fork_in_a_trace)
{
	scene_begin((struct scene){ .is_traced = true });
	add_branches();
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 4100, 2));
	scene_span(1, 1, 0, "root", 1, 100, 4200);
	scene_span(1, 2, 1, "slow", 2, 200, 4100);
	scene_span(1, 3, 1, "quick", 3, 200, 3100);
	scene_span(1, 4, 1, "merge", 1, 4100, 4200);
	scene_end();
}

SCENE(fork_in_rows)
{
	scene_begin((struct scene){ 0 });
	add_branches();
	scene_thread(1);
	scene_thread(4);
	scene_row(1, "fork", 1, 100, 100, 200);
	scene_row(1, "slow", 2, 200, 200, 4100);
	scene_row(1, "quick", 3, 200, 200, 3100);
	scene_row(1, "join", 4, 4100, 4100, 4200);
	scene_end();
}

SCENE(fork_and_join_in_one_row)
{
	scene_begin((struct scene){ 0 });
	add_branches();
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 4100, 2));
	scene_row(1, "both", 1, 100, 100, 4200);
	scene_row(1, "slow", 2, 200, 200, 4100);
	scene_row(1, "quick", 3, 200, 200, 3100);
	scene_end();
}

/* Three shards on two workers. The parent wakes for each, before the third has begun. */
SCENE(three_shards_on_two_workers)
{
	scene_begin((struct scene){ .is_traced = true });
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 200, 1200, 2));
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 1200, 1500, 3));
	scene_add(scene_woken(1, LOCKSTAT_EVENT_PARK, 1500, 2200, 2));
	scene_sleep(2, 200, 1200);
	scene_sleep(2, 1201, 2200);
	scene_sleep(3, 200, 1500);
	scene_span(1, 1, 0, "root", 1, 100, 2300);
	scene_span(1, 2, 1, "shard", 2, 200, 1200);
	scene_span(1, 3, 1, "shard", 3, 200, 1500);
	scene_span(1, 4, 1, "shard", 2, 1201, 2200);
	scene_end();
}

SCENE(two_traces_share_a_lock)
{
	scene_begin((struct scene){ .is_traced = true });
	scene_sleep(1, 200, 1200);
	scene_add(scene_woken(2, LOCKSTAT_EVENT_LOCK, 200, 1200, 1));
	scene_sleep(2, 1200, 2200);
	for (unsigned int i = 1; i <= 2; i++) {
		scene_span(i, 1, 0, "root", i, 200, 200 + 1000 * i);
		scene_span(i, 2, 1, "lock:db", i, 1000 * i - 800,
			   200 + 1000 * i);
	}
	scene_end();
}

/* Four requests come at once, and each takes the one worker 10 ms. */
SCENE(burst_of_four_queries)
{
	scene_begin((struct scene){ 0 });
	for (size_t i = 0; i < 4; i++) {
		const double start = 1e4 * (double)i;

		scene_sleep(1, start, start + 1e4);
		scene_row(i, "query", 1, 0, start, start + 1e4);
	}
	scene_end();
}
