// SPDX-License-Identifier: GPL-2.0
/* Small span logs in CSV, for the tests of reading them. */
#include "catalog.h"
#include "scene.h"

static double setting(const char *name)
{
	return streq(scene_word(0), name) ? scene_number(1) : 0;
}

/*
 * [clock_offset_ns|lost_waits|min_ns|sample_period NUMBER]
 *
 * The rows are lines 2 to 6. Thread 7 is asleep from 2 ms to 3 ms.
 */
SCENE(read_write_log)
{
	scene_begin((struct scene){
		.clock_offset_ns = (int64_t)setting("clock_offset_ns"),
		.lost_waits = round_u64(setting("lost_waits")),
		.min_ns = round_u64(setting("min_ns")),
		.sample_period = round_u64(setting("sample_period")),
	});
	scene_sleep(7, 2000, 3000);
	scene_thread(8);
	scene_row(1, "read", 7, 1000, 1500, 4000);
	scene_row(1, "write", 8, 4000, 4100, 5000);
	scene_row(1, "lock:disk", 8, 4200, 4300, 4400);
	scene_row(2, "read", 7, 3000, 4000, 6000);
	scene_row(2, "write", 8, 6000, 6000, 7000);
	scene_end();
}

static void add_container_wait(uint32_t pid, double from, double to)
{
	struct wait wait =
		scene_wait(pid + 1, LOCKSTAT_EVENT_SLEEP, from, to, to);

	wait.thread.pid = pid;
	wait.thread.ns_pid = 1;
	wait.thread.ns_tid = 2;
	scene_add(wait);
}

/*
 * RIVAL_WAKES_US
 *
 * Thread 2 is on the host, and in each of two containers.
 */
SCENE(namesakes_in_containers)
{
	scene_begin((struct scene){ 0 });
	scene_sleep(2, 0, 10);
	add_container_wait(100, 0, scene_number(0));
	add_container_wait(100, 4000, 5000);
	add_container_wait(200, 0, 900);
	add_container_wait(200, 1500, 1700);
	scene_row(1, "only", 2, 800, 1000, 2000);
	scene_end();
}
