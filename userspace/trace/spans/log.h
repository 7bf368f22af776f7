/* SPDX-License-Identifier: GPL-2.0 */
/* A span log, checked and indexed. docs/requests.md defines the format. */
#ifndef LOCKSTAT_TRACE_SPANS_LOG_H
#define LOCKSTAT_TRACE_SPANS_LOG_H

#include "trace/recording/reader.h"

#define LOCK_PREFIX "lock:"
#define MAX_STAGES 256

struct stage {
	const char *name;
	/* Stages are numbered in the order in which requests first met them. */
	uint32_t index;
};

struct named_lock {
	const char *name;
	uint32_t index;
};

/* A critical section: the lock was asked for, got, and given back. */
struct section {
	uint64_t queued_ns, start_ns, end_ns;
	const struct named_lock *lock;
	struct request *request;
	struct worker *worker;
	uint32_t line;
};

/* One stage of one request. */
struct span {
	uint64_t queued_ns, start_ns, end_ns;
	/*
	 * The span is on its request's critical path from @queued_ns until then.
	 * That is before its end only if another span overlaps it.
	 */
	uint64_t critical_ns;
	const struct stage *stage;
	struct request *request;
	struct worker *worker;
	/* In the order in which they were asked for. */
	const struct section *sections;
	uint32_t nr_sections, line;
};

struct request {
	const char *id;
	uint64_t arrival_ns, end_ns;
	/* In the order in which they were queued. */
	struct span *spans;
	uint32_t nr_spans;
	bool outside;
};

struct worker {
	/* As the log has it. */
	uint32_t tid, index;
	/* In order of time; they do not overlap. */
	struct span **spans;
	size_t nr_spans;
	/* NULL until history_build() has found the thread. */
	const struct thread_history *history;
};

struct span_log {
	/* For messages. */
	const char *name;
	/* Of struct request by arrival, struct stage, struct named_lock, struct worker */
	struct map requests, stages, locks, workers;
	/* Each request's are adjacent. */
	struct span *spans;
	struct section *sections;
	size_t nr_spans, nr_sections;
	/* From the first arrival to the last end. */
	uint64_t start_ns, end_ns;
	/* Requests that are left out, and what is wrong with the first of them. */
	size_t nr_outside;
	char *why_outside;
	/* A warning, if it is not certain which clock the times are on. */
	char *clock_doubt;
};

/* Keeps the requests that lie within @recording. Returns NULL and keeps an error. */
struct span_log *span_log_read(FILE *file, const char *name,
			       const struct recording *recording);
/* Fails if a few requests begin at another stage than all the rest. */
int span_log_check_beginnings(const struct span_log *log);
void span_log_free(struct span_log *log);

/* Keeps an error that starts with the log's name and a line, and returns -1. */
PRINTF_LIKE(3)
int span_log_fail(const struct span_log *log, uint64_t line, const char *format,
		  ...);

static inline uint64_t request_ns(const struct request *request)
{
	return request->end_ns - request->arrival_ns;
}

#endif
