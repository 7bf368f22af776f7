/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting a stretch of time into pieces, each spent in one way. */
#ifndef LOCKSTAT_TRACER_SPANS_PIECES_H
#define LOCKSTAT_TRACER_SPANS_PIECES_H

#include "tracer/spans/log.h"

enum part {
	PART_GAP,
	PART_QUEUE,
	PART_CPU,
	PART_LOCK,
	/* The run-queue wait that follows a handoff of a lock. */
	PART_HANDOFF,
	PART_RUNQUEUE,
	PART_THROTTLED,
	PART_IO,
	PART_SLEEP,
	/* Waiting for its span's peer. */
	PART_REMOTE,
	NR_PARTS
};

/* It is never empty. */
struct piece {
	enum part part;
	uint64_t start_ns, end_ns;
	/* For a gap, the span that follows it. */
	const struct span *span;
	/* NULL in a queue, in a gap, and unless span_thread() knows it. */
	const struct thread_history *thread;
	/* NULL then too, and on the CPU. */
	const struct absence *absence;
	/* For PART_LOCK and PART_HANDOFF. */
	const char *lock;
};

typedef void piece_fn(const struct piece *piece, void *context);

/* What the thread did meanwhile. @span may be NULL. */
void walk_thread(const struct thread_history *thread, const struct span *span,
		 uint64_t from, uint64_t to, piece_fn *visit, void *context);

/* In a call to another service, that is what a sleep is for. */
static inline enum part sleep_part(const struct span *span)
{
	return span && span->peer ? PART_REMOTE : PART_SLEEP;
}

/* The lock or the service that it waits for, or NULL. */
static inline const char *piece_name(const struct piece *piece)
{
	return piece->part == PART_LOCK	  ? piece->lock :
	       piece->part == PART_REMOTE ? piece->span->peer :
					    NULL;
}

static inline uint64_t piece_ns(const struct piece *piece)
{
	return piece->end_ns - piece->start_ns;
}

#endif
