/* SPDX-License-Identifier: GPL-2.0 */
/* Giving each critical section to the span that it lies in. */
#ifndef LOCKSTAT_TRACER_SPANS_SECTIONS_H
#define LOCKSTAT_TRACER_SPANS_SECTIONS_H

#include "tracer/spans/draft.h"

/* @order has the draft of each of the log's spans. */
int sections_attach(const struct drafts *drafts, struct draft *const *order);

#endif
