/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What any thread of a process suffered at each moment, for spans with no thread.
 * It tells what could have held a span up, and not what did.
 */
#ifndef LOCKSTAT_TRACER_SPANS_CROWD_H
#define LOCKSTAT_TRACER_SPANS_CROWD_H

#include "tracer/spans/pieces.h"

struct crowd *crowd_new(const struct thread_history *const *threads, size_t nr);
/* Each piece is the worst that any thread was in. @span may be NULL. */
void walk_crowd(const struct crowd *crowd, const struct span *span,
		uint64_t from, uint64_t to, piece_fn *visit, void *context);
/* @crowd may be NULL. */
void crowd_free(struct crowd *crowd);

#endif
