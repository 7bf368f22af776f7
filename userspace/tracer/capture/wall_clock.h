/* SPDX-License-Identifier: GPL-2.0 */
/* Watching CLOCK_REALTIME for steps, so that its times can be converted later. */
#ifndef LOCKSTAT_TRACER_CAPTURE_WALL_CLOCK_H
#define LOCKSTAT_TRACER_CAPTURE_WALL_CLOCK_H

#include "tracer/recording/writer.h"

struct wall_clock {
	/* Its offset changes only at a step, and not with a reading's error. */
	struct clock_reading latest;
	/* How far that offset may be off. */
	uint64_t error_ns;
	/* Those on both sides of each step that is yet to be written. */
	struct clock_reading *pending;
	size_t nr_pending;
};

void wall_clock_start(struct wall_clock *clock);
/* A step is known to lie between two of these calls. */
void wall_clock_look(struct wall_clock *clock);
void wall_clock_write(struct wall_clock *clock, struct writer *writer);

#endif
