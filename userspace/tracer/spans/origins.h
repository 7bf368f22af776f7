/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the services that were recorded from those that ran elsewhere. */
#ifndef LOCKSTAT_TRACER_SPANS_ORIGINS_H
#define LOCKSTAT_TRACER_SPANS_ORIGINS_H

#include "tracer/spans/draft.h"

/* What the user has said of where the spans ran. Start with all zeroes. */
struct span_choice {
	/* As the host numbers them. With none, all are meant. */
	uint32_t *pids;
	size_t nr_pids;
	const char *service;
};

/* Lists each origin's threads, and says whether it is local. Fails if none is. */
int origins_locate(struct drafts *drafts, const struct traced_threads *traced,
		   const struct span_choice *choice);

#endif
