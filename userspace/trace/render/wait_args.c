// SPDX-License-Identifier: GPL-2.0
/*
 * These are half of a timeline's bytes. So unlike json_wait_members(), this
 * leaves out what is unknown, and what a wait of that type cannot have.
 */
#include "trace/render/wait_args.h"

#include <stdlib.h>

#include "trace/analysis/sites.h"
#include "trace/analysis/sleeps.h"
#include "trace/render/wait.h"

static void json_if_known(struct json *json, const char *key, const char *text)
{
	if (text)
		json_string(json, key, text);
}

static void json_parts(struct json *json, const struct recording *recording,
		       const struct wait *wait)
{
	const bool throttle = !(recording->head.flags & RECORDING_NO_THROTTLE);
	const bool preempted = wait->type == LOCKSTAT_EVENT_PREEMPT;

	if (!preempted)
		json_u64(json, "asleep_ns", wait_asleep_ns(wait));
	if (wait_is_unfinished(wait)) {
		json_u64(json, "runnable_ns", wait->end_ns - wait->runnable_ns);
		return;
	}

	json_u64(json, preempted ? "preempt_ns" : "wakeup_ns",
		 wait_queued_ns(wait));
	if (throttle)
		json_u64(json, "throttled_ns", wait->throttled_ns);
	if (wait->type == LOCKSTAT_EVENT_LOCK) {
		if (throttle)
			json_u64(json, "convoy_throttled_ns",
				 wait->convoy_throttled_ns);
		json_u64(json, "convoy_preempted_ns",
			 wait->convoy_preempted_ns);
	}
	json_if_known(json, "culprit", wait_culprit(recording, wait));
	if (wait->culprit_ns)
		json_u64(json, "culprit_ns", wait->culprit_ns);
}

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
	const struct symbol *site = wait_site(sites, wait)->frame;
	char *lock = place_label(wait->place);

	if (!wait_is_kernel_lock(wait))
		json_parts(json, recording, wait);
	if (!wait_is_unfinished(wait))
		json_u64(json, "cpu", wait->cpu);
	json_if_known(json, "cgroup", wait_cgroup(recording, wait));
	json_if_known(json, "lock", lock);
	free(lock);
	if (wait->holder_tid)
		json_u64(json, "holder_tid", wait->holder_tid);
	if (site)
		json_frame(json, "site", site);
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
