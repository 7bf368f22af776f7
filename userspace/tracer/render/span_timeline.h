/* SPDX-License-Identifier: GPL-2.0 */
/* A span log's requests, as Trace Events. */
#ifndef LOCKSTAT_TRACER_RENDER_SPAN_TIMELINE_H
#define LOCKSTAT_TRACER_RENDER_SPAN_TIMELINE_H

#include "common/json.h"
#include "tracer/requests/excerpt.h"

/* Adds to an open array of events. */
void timeline_spans(struct json *json, const struct span_log *log,
		    const struct excerpt *excerpt);

#endif
