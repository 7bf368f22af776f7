/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'requests'. It lists the @top slowest one by one. */
#ifndef LOCKSTAT_TRACER_RENDER_REQUESTS_H
#define LOCKSTAT_TRACER_RENDER_REQUESTS_H

#include "tracer/requests/report.h"

void print_requests(FILE *out, const struct recording *recording,
		    const struct span_log *log,
		    const struct request_report *report, size_t top);
void json_requests(FILE *out, const struct recording *recording,
		   const struct span_log *log,
		   const struct request_report *report, size_t top);

#endif
