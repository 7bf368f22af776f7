/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks and memory maps, from perf_event_open(). */
#ifndef LOCKSTAT_TRACER_CAPTURE_PERF_H
#define LOCKSTAT_TRACER_CAPTURE_PERF_H

#include "tracer/capture/item.h"

struct perf_ring {
	int cpu, fd;
	struct perf_event_mmap_page *page;
};

struct perf {
	struct perf_ring *rings;
	int *fds;
	size_t nr_rings, nr_fds, ring_bytes;
	/* Of the cue in a sample's raw data. */
	size_t cue_offset;
};

/*
 * Follows the memory maps. @perf starts zeroed, and is left so after an error.
 * @ring_bytes is for each CPU: a power of two, or 0 for the default.
 */
int perf_open(struct perf *perf, size_t ring_bytes);
/* From now on, copies a stack at each of a stream's cues. */
int perf_take_stacks(struct perf *perf,
		     const struct lockstat_stream_stacks *cues,
		     size_t stack_bytes);
void perf_drain(struct perf *perf, struct items *items);
void perf_close(struct perf *perf);

#endif
