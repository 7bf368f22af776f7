/* SPDX-License-Identifier: GPL-2.0 */
/* Listing each worker's spans, and finding where they overlap. */
#ifndef LOCKSTAT_TRACER_SPANS_WORKERS_H
#define LOCKSTAT_TRACER_SPANS_WORKERS_H

#include "tracer/spans/log.h"

void workers_index(struct span_log *log);

#endif
