/* SPDX-License-Identifier: GPL-2.0 */
/* One request along its time. */
#ifndef LOCKSTAT_TRACER_RENDER_WATERFALL_H
#define LOCKSTAT_TRACER_RENDER_WATERFALL_H

#include "tracer/spans/log.h"

void print_waterfall(FILE *out, const struct recording *recording,
		     const struct span_log *log, const struct request *request);
void json_waterfall(FILE *out, const struct recording *recording,
		    const struct span_log *log, const struct request *request);

#endif
