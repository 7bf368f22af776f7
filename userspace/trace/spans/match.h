/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a span log's threads in a recording. */
#ifndef LOCKSTAT_TRACE_SPANS_MATCH_H
#define LOCKSTAT_TRACE_SPANS_MATCH_H

#include "trace/threads/history.h"
#include "trace/spans/log.h"

/* As the host numbers them. With none, all are meant. */
struct processes {
	uint32_t *pids;
	size_t nr;
};

/*
 * Sets each worker's history, from among the threads of @processes.
 * *@doubt is NULL, or a warning for free().
 */
int match_workers(struct span_log *log, const struct history *history,
		  const struct processes *processes, char **doubt);

#endif
