// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/ending.h"

#include <stdlib.h>

bool ending_claims(struct ending *ending, const struct lockstat_event *event)
{
	const size_t known = ending->done.nr;

	if (event->type == LOCKSTAT_EVENT_KERNEL_SPIN ||
	    event->type == LOCKSTAT_EVENT_KERNEL_SLEEP ||
	    type_is_moment(event->type))
		return false;
	MAP_GET(&ending->done, event->tid, char);
	return ending->done.nr != known && event->start_ns < ending->end_ns;
}

void ending_add(struct ending *ending, const struct wait *wait)
{
	struct wait *kept = APPEND(ending->waits, ending->nr_waits);

	*kept = *wait;
	kept->flags |= LOCKSTAT_EVENT_UNFINISHED;
	kept->flags &= ~(LOCKSTAT_EVENT_HANDOFF | LOCKSTAT_EVENT_CULPRIT_IDLE);
	kept->end_ns = ending->end_ns;
	kept->throttled_ns = kept->culprit_ns = kept->culprit_row = 0;
	kept->convoy_throttled_ns = kept->convoy_preempted_ns = 0;
	kept->cue_ns = 0;
	if (kept->runnable_ns < kept->end_ns)
		return;
	kept->runnable_ns = kept->end_ns;
	kept->waker = (struct thread){ 0 };
	kept->waker_stack = NULL;
	kept->waker_chance = 0;
}

void ending_link_holders(struct ending *ending)
{
	struct map tids = { 0 };

	for (size_t i = 0; i < ending->nr_waits; i++) {
		const struct thread *thread = &ending->waits[i].thread;
		const uint32_t key[] = { thread->pid, thread->ns_tid };

		*MAP_GET(&tids, key, uint32_t) = thread->tid;
	}
	for (size_t i = 0; i < ending->nr_waits; i++) {
		struct wait *wait = &ending->waits[i];
		const uint32_t key[] = { wait->thread.pid, wait->holder_tid };
		const uint32_t *tid = MAP_FIND(&tids, key);

		wait->holder_tid = wait->holder_tid && tid ? *tid : 0;
	}
	map_free(&tids, NULL);
}
