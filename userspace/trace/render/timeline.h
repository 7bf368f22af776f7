/* SPDX-License-Identifier: GPL-2.0 */
/* Trace Event JSON, as Perfetto reads it. */
#ifndef LOCKSTAT_TRACE_RENDER_TIMELINE_H
#define LOCKSTAT_TRACE_RENDER_TIMELINE_H

#include "trace/requests/excerpt.h"

/* @log may be NULL. */
void print_timeline(FILE *out, struct recording *recording,
		    const struct span_log *log, const struct excerpt *excerpt);

#endif
