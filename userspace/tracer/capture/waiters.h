/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that are waiting now, and their stacks. None of them is stopped. */
#ifndef LOCKSTAT_TRACER_CAPTURE_WAITERS_H
#define LOCKSTAT_TRACER_CAPTURE_WAITERS_H

#include "tracer/capture/events.h"
#include "tracer/capture/item.h"

/*
 * Adds the stream's first waiter from *@tid on, and moves *@tid past it. Takes no
 * stack if @stack_bytes is 0. Returns false if there was none.
 */
bool waiters_next(int stream, uint32_t *tid, size_t stack_bytes,
		  struct events *events, struct items *items);

#endif
