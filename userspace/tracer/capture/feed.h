/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's side of a recording: the module's stream, and perf's rings. */
#ifndef LOCKSTAT_TRACER_CAPTURE_FEED_H
#define LOCKSTAT_TRACER_CAPTURE_FEED_H

#include "tracer/capture/perf.h"

struct feed {
	/* Does not block. */
	int stream;
	/* Without stacks, it may have no rings. */
	struct perf perf;
	size_t stack_bytes;
	/* The feed is whole from then on. */
	uint64_t start_ns;
	uint64_t lost_at_start;
};

/* @stack_bytes is 0 for no stacks, and @perf_bytes for the default ring. */
int feed_open(struct feed *feed, const struct lockstat_stream_open *request,
	      size_t stack_bytes, size_t perf_bytes);
/* How many waits have found their ring full since the start. */
uint64_t feed_lost_waits(const struct feed *feed);
void feed_close(struct feed *feed);

#endif
