/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting a stretch of time into pieces, each spent in one way. */
#ifndef LOCKSTAT_TRACE_SPANS_PIECES_H
#define LOCKSTAT_TRACE_SPANS_PIECES_H

#include "trace/threads/history.h"
#include "trace/spans/log.h"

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
	NR_PARTS
};

/* It is never empty. */
struct piece {
	enum part part;
	uint64_t start_ns, end_ns;
	/* For a gap, the span that follows it. */
	const struct span *span;
	/* NULL in a queue and in a gap. */
	const struct thread_history *thread;
	/* NULL on the CPU, in a queue and in a gap. */
	const struct absence *absence;
	/* For PART_LOCK and PART_HANDOFF. */
	const char *lock;
};

typedef void piece_fn(const struct piece *piece, void *context);

/* What the thread did meanwhile. @span may be NULL. */
void walk_thread(const struct thread_history *thread, const struct span *span,
		 uint64_t from, uint64_t to, piece_fn *visit, void *context);
/* What @span's worker did meanwhile, which may be outside the span. */
void walk_worker(const struct span *span, uint64_t from, uint64_t to,
		 piece_fn *visit, void *context);
/* The critical path, whose pieces cover the request's time exactly once. */
void walk_request(const struct request *request, piece_fn *visit,
		  void *context);

static inline uint64_t piece_ns(const struct piece *piece)
{
	return piece->end_ns - piece->start_ns;
}

#endif
