// SPDX-License-Identifier: GPL-2.0
/* A recording to go with made-up lines of nginx's access log. */
#include "catalog.h"
#include "scene.h"

/* The worker is throttled from 2 ms to 52 ms. */
SCENE(throttled_nginx_worker)
{
	struct wait wait;

	scene_begin((struct scene){ 0 });
	wait = scene_wait(7, LOCKSTAT_EVENT_SLEEP, 1500, 2000, 52300);
	wait.throttled_ns = 50000000;
	scene_add(wait);
	scene_sleep(7, 53500, 60000);
	scene_end();
}
