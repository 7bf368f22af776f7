/* SPDX-License-Identifier: GPL-2.0 */
/* Telling from its times alone which thread a span ran on. */
#ifndef LOCKSTAT_TRACER_SPANS_GUESS_H
#define LOCKSTAT_TRACER_SPANS_GUESS_H

#include "tracer/spans/draft.h"

/* Turns FOUND_NONE into FOUND_BY_GUESS where it can. */
void guess_threads(struct drafts *drafts);

#endif
