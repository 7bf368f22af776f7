/* SPDX-License-Identifier: GPL-2.0 */
/* A service's requests, on its recording's clock and threads, whatever file they came from. */
#ifndef LOCKSTAT_TRACER_SPANS_LOG_H
#define LOCKSTAT_TRACER_SPANS_LOG_H

#include "common/clock.h"
#include "tracer/threads/traced.h"

#define LOCK_PREFIX "lock:"
#define TRACE_ID_DIGITS 32
/* It marks the spans that we write, which are not to be read back. */
#define OWN_SPAN_ATTRIBUTE "lockstat.part"

/* Both count from 1. A file that has a span on each line gives no column. */
struct place {
	uint32_t line, column;
};

/* All the spans of one name. */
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
	struct span *span;
	struct place place;
};

/* How a span's thread was found, from the most certain to the least. */
enum finding {
	FOUND_BY_ID,
	FOUND_BY_NAME,
	/* It alone was on a CPU at both of the span's ends. */
	FOUND_BY_GUESS,
	/* All the threads of the process stand in for it. */
	FOUND_NONE,
	NR_FINDINGS
};

struct span {
	uint64_t queued_ns, start_ns, end_ns;
	/*
	 * It or its descendants are on the request's critical path from @queued_ns
	 * until then. That is before its end only if another span overlaps it.
	 */
	uint64_t critical_ns;
	/* 0 if the file has no ids. */
	uint64_t id;
	const struct stage *stage;
	struct request *request;
	/* It comes earlier in the request. NULL for a root, and if there are no ids. */
	struct span *parent;
	/* NULL for a span on another host, which has its parent's stage. */
	struct worker *worker;
	/* The service that it calls or that it ran in, or NULL. */
	const char *peer;
	/* In the order in which they were asked for. */
	struct section *sections;
	uint32_t nr_sections;
	enum finding finding;
	struct place place;
};

struct request {
	/* In a trace: the trace's id, and for a second root a '/' and its own. */
	const char *id;
	uint64_t arrival_ns, end_ns;
	/* In order of time. */
	struct span *spans;
	uint32_t nr_spans;
	bool is_left_out;
};

struct interval {
	uint64_t from_ns, to_ns;
};

struct worker {
	/* As the log has it, or else the host. */
	uint32_t tid, index;
	/* In order of their starts, and a parent before its child. */
	struct span **spans;
	size_t nr_spans;
	const struct thread_history *history;
	/* If this is set, @history is merely one of its threads. */
	struct crowd *crowd;
	/* When it had spans of several requests open, in order of time. */
	struct interval *shared;
	size_t nr_shared;
	/* The first two spans that overlap and are not parent and child, or NULL. */
	const struct span *overlap[2];
};

struct span_log {
	/* For messages. */
	const char *name;
	/* Its spans have ids and parents. */
	bool has_trees;
	/* How far a time may be from the moment at which the clock was read. */
	uint64_t slack_ns;
	/* Of struct request by arrival, struct stage, struct named_lock, struct worker */
	struct map requests, stages, locks, workers;
	/* Its keys are the names that the spans point to. */
	struct map texts;
	/* Each request's are adjacent. */
	struct span *spans;
	struct section *sections;
	size_t nr_spans, nr_sections;
	/* From the first arrival to the last end. */
	uint64_t start_ns, end_ns;
	/* Requests that are left out, since they are not within the recording. */
	size_t nr_outside;
	size_t nr_found[NR_FINDINGS];
	/* For the user. */
	char **warnings;
	size_t nr_warnings;
};

struct span_log *span_log_new(const char *name);
/* A trace's id may be in either case, and lack its leading zeroes. */
const struct request *span_log_find(const struct span_log *log, const char *id);

/* Keeps an error that starts with the log's name and a place, and returns -1. */
PRINTF_LIKE(3)
int span_log_fail(const struct span_log *log, struct place place,
		  const char *format, ...);
PRINTF_LIKE(2)
void span_log_warn(struct span_log *log, const char *format, ...);

/* "line 7", or "line 7, column 120" */
struct place_text {
	char text[40];
};

struct place_text format_place(struct place place);

static inline int compare_places(struct place a, struct place b)
{
	return compare_u64(a.line, b.line) ?: compare_u64(a.column, b.column);
}

/* Some of its times are whole milliseconds. */
static inline bool span_log_is_coarse(const struct span_log *log)
{
	return log->slack_ns >= NSEC_PER_MSEC;
}

static inline uint64_t request_ns(const struct request *request)
{
	return request->end_ns - request->arrival_ns;
}

static inline bool span_is_on_path(const struct span *span)
{
	/* An empty span may still be what ends a request that has no root. */
	return span->critical_ns > span->queued_ns ||
	       (!span->parent && span->end_ns == span->queued_ns);
}

/* NULL if it is on another host, or if its thread is not known. */
static inline const struct thread_history *span_thread(const struct span *span)
{
	return span->worker && !span->worker->crowd ? span->worker->history :
						      NULL;
}

#endif
