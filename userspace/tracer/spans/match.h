/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the threads that spans name in a recording. */
#ifndef LOCKSTAT_TRACER_SPANS_MATCH_H
#define LOCKSTAT_TRACER_SPANS_MATCH_H

#include "tracer/spans/draft.h"

/*
 * Sets the thread and the finding of each span that is kept. A trace's span may be
 * left with FOUND_NONE; in any other log, that is an error.
 */
int match_threads(struct drafts *drafts);

#endif
