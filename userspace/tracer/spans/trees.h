/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting traces into requests: each a local root, with what it caused here. */
#ifndef LOCKSTAT_TRACER_SPANS_TREES_H
#define LOCKSTAT_TRACER_SPANS_TREES_H

#include "tracer/spans/draft.h"

#define MAX_SPAN_DEPTH 1000

/* Reorders the drafts, and sets their parents, depths, roles and requests. */
int trees_link(struct drafts *drafts);

#endif
