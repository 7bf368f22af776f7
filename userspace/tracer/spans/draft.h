/* SPDX-License-Identifier: GPL-2.0 */
/* Spans as a file has them: what each importer gives, and the builder takes. */
#ifndef LOCKSTAT_TRACER_SPANS_DRAFT_H
#define LOCKSTAT_TRACER_SPANS_DRAFT_H

#include "tracer/spans/log.h"

#define MAX_NAME 1024
/* No host has been up for 31 years. */
#define LEAST_WALL_NS (NSEC_PER_SEC * NSEC_PER_SEC)

enum stamp {
	STAMP_QUEUED,
	STAMP_START,
	STAMP_END,
	NR_STAMPS
};

enum span_clock {
	/* CLOCK_MONOTONIC, of the host or a time namespace, or else the next. */
	SPAN_CLOCK_UNSTATED,
	SPAN_CLOCK_WALL,
};

/* In the order of OpenTelemetry's numbers, from 1. */
enum span_kind {
	SPAN_INTERNAL,
	SPAN_SERVER,
	SPAN_CLIENT,
	SPAN_PRODUCER,
	SPAN_CONSUMER,
	NR_SPAN_KINDS
};

/* Who a process says that it is. Has no padding. What it omits is NULL or 0. */
struct identity {
	const char *service, *instance, *host, *pod, *container;
	uint64_t pid;
};

struct origin {
	struct identity identity;
	/* The rest is the builder's. Which recorded threads may be its own. */
	const struct thread_history **threads;
	size_t nr_threads;
	uint64_t slack_ns;
	bool is_local;
};

/* What the builder makes of a draft. */
enum draft_role {
	ROLE_SPAN,
	ROLE_SECTION,
	ROLE_REMOTE,
	ROLE_NONE,
};

/* Its texts are the log's own. What the file omits is NULL or 0. */
struct draft {
	/* Its request, or until the builder has found the roots its trace. */
	struct request *request;
	uint64_t id, parent_id;
	struct origin *origin;
	const char *name, *peer, *thread_name;
	uint64_t ns[NR_STAMPS];
	struct place place;
	uint32_t tid;
	uint8_t clock, kind, role;

	/* The rest is the builder's. */
	uint8_t finding;
	/* Its times could not be put within the recording, and are as they were. */
	bool is_stray;
	uint16_t depth;
	uint32_t index;
	/* What has been taken off its times. */
	uint64_t offset_ns;
	struct draft *parent;
	const struct thread_history *thread;
};

struct drafts {
	/* It has only its name, requests and texts so far. */
	struct span_log *log;
	struct draft *all;
	size_t nr;
	/* Of struct origin, by identity. */
	struct map origins;
	/* What the file calls the three times. */
	const char *const *stamp_names;
};

/* The request of that id, which is added if it is new. */
struct request *drafts_request(struct drafts *drafts, const char *id,
			       size_t len);
/* The result lasts until the next call. */
struct draft *drafts_add(struct drafts *drafts, const char *request, size_t len,
			 struct place place);
/* The log's own copy, of at most MAX_NAME bytes; NULL if @len is 0. */
const char *drafts_text(struct drafts *drafts, const char *text, size_t len);
struct origin *drafts_origin(struct drafts *drafts, struct identity identity);
/* "checkout", or "a service with no name" */
const char *origin_name(const struct origin *origin);
/* The log stays. */
void drafts_free(struct drafts *drafts);

static inline bool draft_is_kept(const struct draft *draft)
{
	return draft->role != ROLE_NONE && !draft->request->is_left_out;
}

#endif
