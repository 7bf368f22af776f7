/* SPDX-License-Identifier: GPL-2.0 */
/* Empties the kernel's rings, and hands on what they held in order of time. */
#ifndef LOCKSTAT_TRACER_CAPTURE_COLLECTOR_H
#define LOCKSTAT_TRACER_CAPTURE_COLLECTOR_H

#include "tracer/capture/events.h"
#include "tracer/capture/feed.h"

struct batch {
	/* An item comes before an event of the same nanosecond. */
	struct events events;
	struct items items;
	/* Everything up to this time has now been handed on. */
	uint64_t until_ns;
	/* Since the feed's start. */
	uint64_t lost_waits;
	/* The errno that ended the stream, if any. */
	int error;
	/* The recording ends with it. Any more are for the waits then under way. */
	bool ends;
	bool last;
	struct batch *next;
};

struct collector_options {
	uint64_t deadline_ns;
	/* A batch comes at least this often. */
	uint64_t round_ns;
	/* Past this the collector waits, and the kernel counts what is lost. */
	size_t max_queued_bytes;
	/* After the end, go through the threads that are waiting. */
	bool with_waiters;
};

struct collector;

struct collector *collector_start(struct feed *feed,
				  const struct collector_options *options);
/* Asks for the batch that ends the recording. */
void collector_stop(struct collector *collector);
/* Waits for a batch. The last one frees @collector. */
struct batch *collector_next(struct collector *collector);
/* How much is ready, and has not been asked for yet. */
size_t collector_backlog(struct collector *collector);
void batch_free(struct batch *batch);

#endif
