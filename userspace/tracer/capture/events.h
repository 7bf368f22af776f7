/* SPDX-License-Identifier: GPL-2.0 */
/* The module's events, left where they were read and put in order by pointer. */
#ifndef LOCKSTAT_TRACER_CAPTURE_EVENTS_H
#define LOCKSTAT_TRACER_CAPTURE_EVENTS_H

#include "tracer/recording/model.h"

/* Start with zeroes. An event may be shorter than its struct: see its size. */
struct events {
	const struct lockstat_event **list;
	size_t nr, room, bytes;
	struct event_block *blocks;
};

/* Adds what @stream has, up to about @max_bytes. Returns 0 or an errno. */
int events_read(struct events *events, int stream, size_t max_bytes);
void events_add(struct events *events, const struct lockstat_event *event);
/* Puts them in order of their end, and moves those after @until_ns to @later. */
void events_split(struct events *events, uint64_t until_ns,
		  struct events *later);
void events_free(struct events *events);

#endif
