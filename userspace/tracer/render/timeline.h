/* SPDX-License-Identifier: GPL-2.0 */
/* Trace Event JSON, as Perfetto reads it. */
#ifndef LOCKSTAT_TRACER_RENDER_TIMELINE_H
#define LOCKSTAT_TRACER_RENDER_TIMELINE_H

#include "tracer/requests/excerpt.h"

/* @log may be NULL. */
void print_timeline(FILE *out, struct recording *recording,
		    const struct span_log *log, const struct excerpt *excerpt);

#endif
