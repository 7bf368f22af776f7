// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/hints.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "common/clock.h"
#include "tracer/analysis/sites.h"

/* Code is compiled anew, and a depth then means something else. */
#define MEMORY_NS (300 * NSEC_PER_SEC)
#define MOST_REMEMBERED 16384

void hints_send(struct hints *hints)
{
	const int before = hints->error;

	hints->batch.size = sizeof(hints->batch);
	hints->error =
		ioctl(hints->stream, LOCKSTAT_STREAM_HINTS, &hints->batch) ?
			errno :
			0;
	hints->batch.nr = 0;
	if (!hints->error || hints->error == before)
		return;
	warning("cannot tell the module which waits are for locks: %s",
		hints->error == EBUSY ?
			"another serve does so; this one only keeps its profile" :
		hints->error == ENOTTY ? "it is too old; load it again" :
					 strerror(hints->error));
}

static void age(struct hints *hints, uint64_t now)
{
	/* A frame may have got its name since its stack was read. */
	if (now - hints->cleared_ns >= LOCKSTAT_HINT_SECONDS * NSEC_PER_SEC) {
		map_free(&hints->readings, NULL);
		hints->cleared_ns = now;
	}
	if (now - hints->aged_ns < MEMORY_NS &&
	    hints->not_locks->nr < MOST_REMEMBERED)
		return;
	map_free(&hints->not_locks[1], NULL);
	hints->not_locks[1] = hints->not_locks[0];
	hints->not_locks[0] = (struct map){ 0 };
	hints->aged_ns = now;
}

/*
 * A thread may wait for a lock and for work at one depth of its stack. Better to
 * miss that lock than to book its idle hours as a wait for it.
 */
static enum lockstat_event_type type_for(struct hints *hints, uint64_t site,
					 const struct reading *reading,
					 const struct wait *wait)
{
	if (means_lock(reading->meaning) &&
	    !MAP_FIND(&hints->not_locks[0], site) &&
	    !MAP_FIND(&hints->not_locks[1], site))
		return LOCKSTAT_EVENT_LOCK;
	if (reading->by_rule && !means_lock(reading->meaning))
		MAP_GET(&hints->not_locks[0], site, char);
	return reading->meaning ? LOCKSTAT_EVENT_PARK : wait->type;
}

void hints_learn(struct hints *hints, uint64_t site, const struct wait *wait)
{
	if (!site || !wait->stack || !wait_is_futex(wait))
		return;
	age(hints, wait->end_ns);
	hints->batch.hints[hints->batch.nr++] = (struct lockstat_hint){
		site,
		type_for(hints, site, wait_site(&hints->readings, wait), wait)
	};
	if (hints->batch.nr == LOCKSTAT_MAX_HINTS)
		hints_send(hints);
}
