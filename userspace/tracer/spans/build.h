/* SPDX-License-Identifier: GPL-2.0 */
/* From what an importer has read to a span log. */
#ifndef LOCKSTAT_TRACER_SPANS_BUILD_H
#define LOCKSTAT_TRACER_SPANS_BUILD_H

#include "tracer/spans/origins.h"

/* Fills in drafts->log, with the requests that lie within the recording. */
int span_log_build(struct drafts *drafts, const struct traced_threads *traced,
		   const struct span_choice *choice);
/* Whether or not it was built. */
void span_log_free(struct span_log *log);

#endif
