/* SPDX-License-Identifier: GPL-2.0 */
/* Giving each critical section to the span that it lies in. */
#ifndef LOCKSTAT_TRACE_SPANS_SECTIONS_H
#define LOCKSTAT_TRACE_SPANS_SECTIONS_H

#include "trace/spans/draft.h"

/* @order has the draft of each of the log's spans. */
int sections_attach(const struct drafts *drafts, struct draft *const *order);

#endif
