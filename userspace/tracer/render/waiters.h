/* SPDX-License-Identifier: GPL-2.0 */
/* The threads still waiting for a lock, and their deadlocks, for "locks". */
#ifndef LOCKSTAT_TRACER_RENDER_WAITERS_H
#define LOCKSTAT_TRACER_RENDER_WAITERS_H

#include "common/json.h"
#include "tracer/analysis/waiters.h"

/* Each deadlock is followed by an empty line, and is whole whatever @top is. */
void print_deadlocks(FILE *out, const struct waiters *waiters, size_t top);
/* Starts with an empty line, if there is anything to print. */
void print_waiters(FILE *out, const struct waiters *waiters, size_t top);
void json_waiters_members(struct json *json, const struct waiters *waiters,
			  size_t top);

#endif
