/* SPDX-License-Identifier: GPL-2.0 */
/* From what an importer has read to a span log. */
#ifndef LOCKSTAT_TRACE_SPANS_BUILD_H
#define LOCKSTAT_TRACE_SPANS_BUILD_H

#include "trace/spans/origins.h"

/* Fills in drafts->log, with the requests that lie within the recording. */
int span_log_build(struct drafts *drafts, const struct history *history,
		   const struct span_choice *choice);

#endif
