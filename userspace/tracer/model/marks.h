/* SPDX-License-Identifier: GPL-2.0 */
/* The moments within a request's jobs at which something other than time is asked for. */
#ifndef LOCKSTAT_TRACER_MODEL_MARKS_H
#define LOCKSTAT_TRACER_MODEL_MARKS_H

#include "tracer/model/topology.h"

enum mark_kind {
	/* The value is a lock's index. */
	MARK_ASK,
	MARK_GET,
	MARK_RELEASE,
	/* A nested span begins, or ends. */
	MARK_ENTER,
	MARK_LEAVE,
	/* The span's job may be queued. */
	MARK_FORK,
	/* A sleep for other jobs begins, or ends. */
	MARK_JOIN,
	MARK_RESUME,
	/* The span's result is ready, or is needed. */
	MARK_SIGNAL,
	MARK_AWAIT,
	/* As MARK_FORK, but after the end and a gap as long as the value. */
	MARK_FOLLOW,
};

struct mark {
	/* The outermost span that it is in. */
	const struct span *owner;
	uint64_t ns;
	enum mark_kind kind;
	const struct span *span;
	uint64_t value;
	/* Keeps the order of marks at the same moment. */
	size_t order;
};

/* How a span is tied to the others. */
struct tie {
	/* The span that was under way when it queued this one, or NULL. */
	const struct span *forker;
	/* How many marks must be passed before it is queued. With none, it arrives. */
	uint32_t nr_inputs;
	/* The time before it that no span covers. */
	uint64_t gap_ns;
	bool has_forked, is_awaited;
};

struct marks {
	const struct request *request;
	/* By owner, and then in order of time. */
	struct mark *list;
	size_t nr;
	/* By the request's span. */
	struct tie *ties;
};

void marks_find(struct marks *marks, const struct request *request,
		const struct topology *topology, const struct span_log *log);
void marks_free(struct marks *marks);

static inline struct tie *tie_of(const struct marks *marks,
				 const struct span *span)
{
	return &marks->ties[span - marks->request->spans];
}

#endif
