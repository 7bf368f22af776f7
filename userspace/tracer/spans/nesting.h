/* SPDX-License-Identifier: GPL-2.0 */
/* Adding to a trace what its tracer could not see, and the recording did. */
#ifndef LOCKSTAT_TRACER_SPANS_NESTING_H
#define LOCKSTAT_TRACER_SPANS_NESTING_H

#include "tracer/spans/log.h"

/*
 * Gives each child the parent that could have waited for it, and its time in a
 * queue. Gives each critical section the moment at which its lock was asked for.
 */
void settle_nesting(struct request *request, uint64_t slack_ns);

#endif
