// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/wall_clock.h"

#include <stdlib.h>

#include "common/clock.h"
#include "tracer/host_clock.h"

#define TRIES 4

/* No call reads both clocks, and we may be preempted between them. */
static struct clock_reading read_clocks(uint64_t *error_ns)
{
	struct clock_reading best = { 0 };

	*error_ns = UINT64_MAX;
	for (int i = 0; i < TRIES; i++) {
		const uint64_t before = host_monotonic_ns();
		const uint64_t realtime = realtime_ns();
		const uint64_t error = (host_monotonic_ns() - before) / 2 + 1;

		if (error < *error_ns) {
			best = (struct clock_reading){ before + error,
						       realtime };
			*error_ns = error;
		}
	}
	return best;
}

void wall_clock_start(struct wall_clock *clock)
{
	*clock = (struct wall_clock){ 0 };
	clock->latest = read_clocks(&clock->error_ns);
}

void wall_clock_look(struct wall_clock *clock)
{
	const int64_t offset = wall_offset_ns(clock->latest);
	uint64_t error;
	const struct clock_reading now = read_clocks(&error);

	if ((uint64_t)llabs(wall_offset_ns(now) - offset) <=
	    clock->error_ns + error + NSEC_PER_USEC) {
		clock->latest =
			(struct clock_reading){ now.ns, now.ns + offset };
		return;
	}
	*APPEND(clock->pending, clock->nr_pending) = clock->latest;
	*APPEND(clock->pending, clock->nr_pending) = now;
	clock->latest = now;
	clock->error_ns = error;
}

void wall_clock_write(struct wall_clock *clock, struct writer *writer)
{
	for (size_t i = 0; i < clock->nr_pending; i++)
		writer_clocks(writer, clock->pending[i]);
	writer_clocks(writer, clock->latest);
	free(clock->pending);
	clock->pending = NULL;
	clock->nr_pending = 0;
}
