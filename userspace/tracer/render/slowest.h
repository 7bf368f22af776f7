/* SPDX-License-Identifier: GPL-2.0 */
/* The report of "slowest", as text and as JSON. */
#ifndef LOCKSTAT_TRACER_RENDER_SLOWEST_H
#define LOCKSTAT_TRACER_RENDER_SLOWEST_H

#include "tracer/analysis/slowest.h"

void print_slowest(FILE *out, const struct recording *recording,
		   const struct slow_wait *waits, size_t nr);
void json_slowest(FILE *out, const struct recording *recording,
		  const struct slow_wait *waits, size_t nr);

#endif
