/* SPDX-License-Identifier: GPL-2.0 */
/* A request's critical path: finding it, and going along it. */
#ifndef LOCKSTAT_TRACER_SPANS_CRITICAL_H
#define LOCKSTAT_TRACER_SPANS_CRITICAL_H

#include "tracer/spans/pieces.h"

/* Sets the spans' critical_ns. */
void find_critical_path(struct request *request, uint64_t slack_ns);
/* Its pieces cover the request's time exactly once. */
void walk_request(const struct request *request, piece_fn *visit,
		  void *context);
/* What @span's worker did meanwhile, which may be outside the span. */
void walk_worker(const struct span *span, uint64_t from, uint64_t to,
		 piece_fn *visit, void *context);
/* For how much of the piece its thread had another request open too. */
uint64_t piece_shared_ns(const struct piece *piece);
/* How much of the piece a quota held its thread, or the one that it was queued for. */
uint64_t piece_throttled_ns(const struct piece *piece);

#endif
