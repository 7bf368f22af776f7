// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/wait_args.h"

#include <stdlib.h>

#include "tracer/analysis/sleeps.h"
#include "tracer/render/wait.h"

static void json_waker(struct json *json, const struct wait *wait)
{
	const char *name = wait->waker.comm;
	/* As Perfetto names its track. */
	char *waker = xasprintf("%s %" PRIu32, *name ? name : "Thread",
				wait->waker.tid);

	json_string(json, "woken_by", waker);
	free(waker);
}

void json_wait_args(struct json *json, const struct recording *recording,
		    struct map *sites, const struct wait *wait)
{
	json_wait_members(json, recording, sites, wait);
	if (wait_is_unfinished(wait))
		json_u64(json, "runnable_ns", wait->end_ns - wait->runnable_ns);
	if (wait->holder_tid)
		json_u64(json, "holder_tid", wait->holder_tid);
	if (wait->waker.tid)
		json_waker(json, wait);

	/* Perfetto ignores the format's shared table of frames. */
	if (wait->stack)
		json_stack(json, "stack", wait->stack);
	if (wait->kernel_stack && !wait_sleep_kind(sites, wait))
		json_stack(json, "kernel_stack", wait->kernel_stack);
	if (wait->waker_stack)
		json_stack(json, "waker_stack", wait->waker_stack);
}
