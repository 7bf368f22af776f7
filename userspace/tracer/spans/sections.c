// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/sections.h"

#include <stdlib.h>

/* The innermost of its request's spans that has its thread and its time. */
static struct span *find_home(const struct span_log *log,
			      struct draft *const *order,
			      const struct draft *section)
{
	const struct request *request = section->request;

	if (section->parent)
		return &log->spans[section->parent->index];
	for (size_t i = request->nr_spans; i--;) {
		struct span *span = &request->spans[i];

		if (order[span - log->spans]->tid == section->tid &&
		    span->start_ns <= section->ns[STAMP_QUEUED] &&
		    span->end_ns >= section->ns[STAMP_END])
			return span;
	}
	return NULL;
}

static int add_section(struct span_log *log, const struct draft *draft,
		       struct span *home)
{
	struct named_lock *lock;

	if (!home)
		return span_log_fail(
			log, draft->place,
			LOCK_PREFIX
			"%s is in no stage of request %s on thread %" PRIu32
			"; a critical section must lie between a stage's start_ns and end_ns",
			draft->name, draft->request->id, draft->tid);
	lock = map_get(&log->locks, draft->name, strlen(draft->name),
		       sizeof(*lock));
	if (!lock->name)
		*lock = (struct named_lock){ map_key(lock), log->locks.nr - 1 };
	*APPEND(log->sections, log->nr_sections) = (struct section){
		draft->ns[STAMP_QUEUED],
		draft->ns[STAMP_START],
		draft->ns[STAMP_END],
		lock,
		home,
		draft->place,
	};
	return 0;
}

static int compare_sections(const void *a, const void *b)
{
	const struct section *x = a, *y = b;

	return compare_u64((uintptr_t)x->span, (uintptr_t)y->span) ?:
		       compare_u64(x->queued_ns, y->queued_ns)	   ?:
		       compare_u64(x->start_ns, y->start_ns)	   ?:
		       compare_u64(y->end_ns, x->end_ns)	   ?:
		       compare_places(x->place, y->place);
}

int sections_attach(const struct drafts *drafts, struct draft *const *order)
{
	struct span_log *log = drafts->log;

	for (size_t i = 0; i < drafts->nr; i++) {
		const struct draft *draft = &drafts->all[i];

		if (draft->role == ROLE_SECTION && draft_is_kept(draft) &&
		    add_section(log, draft, find_home(log, order, draft)))
			return -1;
	}
	if (log->nr_sections)
		qsort(log->sections, log->nr_sections, sizeof(struct section),
		      compare_sections);
	for (size_t i = 0; i < log->nr_sections; i++) {
		struct section *section = &log->sections[i];
		struct span *span = section->span;

		if (!span->nr_sections++)
			span->sections = section;
		else if (section[-1].lock == section->lock && !log->has_trees &&
			 section[-1].end_ns > section->queued_ns)
			return span_log_fail(
				log, section->place,
				"duplicate section: thread %" PRIu32
				" holds " LOCK_PREFIX
				"%s already, on %s; log only the outermost hold",
				span->worker->tid, section->lock->name,
				format_place(section[-1].place).text);
	}
	return 0;
}
