/* SPDX-License-Identifier: GPL-2.0 */
/* Single events of Trace Event JSON. Times are on CLOCK_MONOTONIC. */
#ifndef LOCKSTAT_TRACER_RENDER_TRACE_EVENT_H
#define LOCKSTAT_TRACER_RENDER_TRACE_EVENT_H

#include "common/json.h"
#include "tracer/requests/excerpt.h"

/* These open an event's object; the caller adds to it and closes it. */
void begin_event(struct json *json, const char *phase, const char *name,
		 const struct thread *thread, uint64_t at_ns);
/* As much of it as lies in @period. */
void begin_slice(struct json *json, const struct period *period,
		 const char *name, const struct thread *thread, uint64_t from,
		 uint64_t to);
/* A member of "args", if the slice is drawn shorter than it was. */
void json_clipped(struct json *json, const struct period *period, uint64_t from,
		  uint64_t to);

#endif
