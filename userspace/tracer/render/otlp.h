/* SPDX-License-Identifier: GPL-2.0 */
/* Requests' waits as child spans in OTLP's JSON, for the user's own trace viewer. */
#ifndef LOCKSTAT_TRACER_RENDER_OTLP_H
#define LOCKSTAT_TRACER_RENDER_OTLP_H

#include "tracer/spans/log.h"

/* Writes a document on each line. Returns the number of waits. */
size_t write_otlp(FILE *out, const struct recording *recording,
		  const struct span_log *log,
		  const struct request *const *requests, size_t nr);

#endif
