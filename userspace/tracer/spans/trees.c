// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/trees.h"

#include <stdlib.h>
#include <strings.h>

#include "tracer/progress.h"
#include "tracer/search.h"

/* The drafts of one trace, by id. */
struct trace {
	struct draft *all;
	size_t nr;
};

struct linker {
	struct drafts *drafts;
	/* Room for any one trace. */
	struct draft **order;
	bool has_proper_root;
};

static int compare_drafts(const void *a, const void *b)
{
	const struct draft *x = a, *y = b;

	if (x->request != y->request)
		return strcmp(x->request->id, y->request->id);
	return compare_u64(x->id, y->id)	     ?:
		       compare_u64(y->kind, x->kind) ?:
		       compare_places(x->place, y->place);
}

/* In Zipkin's way, a call and its handling may have one id. */
static bool shares_id(const struct draft *first, const struct draft *second)
{
	return first->id == second->id && first->kind == SPAN_CLIENT &&
	       second->kind == SPAN_SERVER;
}

/*
 * An exporter that gets no answer sends its batch again. If the copies name
 * different origins, the recorded one stays: it may be all that makes a request.
 */
static int drop_repeats(const struct linker *linker, struct trace trace)
{
	struct draft *kept = trace.all;

	for (size_t i = 1; i < trace.nr; i++) {
		struct draft *draft = &trace.all[i];

		if (draft->id != kept->id || shares_id(kept, draft)) {
			kept = draft;
			continue;
		}
		if (draft->name != kept->name ||
		    memcmp(draft->ns, kept->ns, sizeof(draft->ns)) != 0)
			return span_log_fail(
				linker->drafts->log, draft->place,
				"span %016" PRIx64
				" of trace %s has another name or time at %s; give each span its own id",
				draft->id, draft->request->id,
				format_place(kept->place).text);
		if (draft->origin->is_local && !kept->origin->is_local)
			*kept = *draft;
		draft->role = ROLE_NONE;
	}
	return 0;
}

static struct draft *find_first(struct trace trace, uint64_t id)
{
	const size_t i = FIRST_FROM(trace.all, trace.nr, id, id);

	return i < trace.nr && trace.all[i].id == id ? &trace.all[i] : NULL;
}

static struct draft *find_parent(struct trace trace, const struct draft *draft)
{
	struct draft *parent = find_first(trace, draft->id), *half;

	if (shares_id(parent, draft))
		return parent;
	parent = find_first(trace, draft->parent_id);
	for (half = parent;
	     half && half < trace.all + trace.nr && half->id == parent->id;
	     half++)
		if (shares_id(parent, half) && half->origin == draft->origin)
			return half;
	return parent;
}

static int measure_depth(const struct linker *linker, struct draft *draft)
{
	for (const struct draft *above = draft->parent; above;
	     above = above->parent)
		if (above == draft || ++draft->depth > MAX_SPAN_DEPTH)
			return span_log_fail(
				linker->drafts->log, draft->place,
				"span %016" PRIx64
				" of trace %s is %s; check the ids of its parents",
				draft->id, draft->request->id,
				above == draft ? "its own ancestor" :
						 "over 1,000 spans deep");
	return 0;
}

static int compare_depths(const void *a, const void *b)
{
	const struct draft *x = *(struct draft *const *)a;
	const struct draft *y = *(struct draft *const *)b;

	return compare_u64(x->depth, y->depth)				   ?:
		       compare_u64(x->ns[STAMP_START], y->ns[STAMP_START]) ?:
		       compare_u64(x->id, y->id);
}

/* Its parent, which ends later, may not have been exported yet. */
static bool is_orphan(const struct draft *draft)
{
	return !draft->parent && draft->parent_id &&
	       draft->kind != SPAN_SERVER && draft->kind != SPAN_CONSUMER;
}

static void make_root(struct linker *linker, struct draft *draft)
{
	struct request *trace = draft->request;

	if (trace->nr_spans++) {
		char *id = xasprintf("%s/%016" PRIx64, trace->id, draft->id);

		draft->request = drafts_request(linker->drafts, id, strlen(id));
		free(id);
	}
	draft->request->is_left_out = is_orphan(draft);
	linker->has_proper_root |= !is_orphan(draft);
	draft->parent = NULL;
}

/* Of another host's times, only the length can be trusted. */
static void make_remote(struct draft *draft, const struct draft *parent)
{
	const uint64_t from = parent->ns[STAMP_START],
		       to = parent->ns[STAMP_END];
	const uint64_t length =
		sub_saturating(draft->ns[STAMP_END], draft->ns[STAMP_START]);
	uint64_t start = draft->ns[STAMP_START] - parent->offset_ns +
			 (draft->is_stray ? 0 : draft->offset_ns);

	if (start < from || start > to || length > to - start)
		start = parent->kind == SPAN_CLIENT ?
				from + sub_saturating(to - from, length) / 2 :
				min_u64(max_u64(start, from), to);
	draft->role = ROLE_REMOTE;
	draft->is_stray = false;
	draft->peer = origin_name(draft->origin);
	draft->ns[STAMP_QUEUED] = draft->ns[STAMP_START] = start;
	draft->ns[STAMP_END] = start + min_u64(length, to - start);
}

static bool is_section(const struct draft *draft, const struct draft *parent)
{
	const size_t len = strlen(LOCK_PREFIX);

	return !strncasecmp(draft->name, LOCK_PREFIX, len) &&
	       draft->name[len] && draft->origin == parent->origin &&
	       draft->tid == parent->tid &&
	       draft->thread_name == parent->thread_name &&
	       draft->ns[STAMP_END] <= parent->ns[STAMP_END];
}

static void make_child(struct draft *draft, struct draft *parent)
{
	if (draft->origin->is_local && !draft->is_stray && !parent->is_stray)
		for (size_t s = 0; s < NR_STAMPS; s++)
			draft->ns[s] =
				max_u64(draft->ns[s], parent->ns[STAMP_START]);
	if (is_section(draft, parent)) {
		draft->role = ROLE_SECTION;
		draft->name += strlen(LOCK_PREFIX);
	}
	/* What a callee calls itself is better than the address that was dialled. */
	if (parent->kind == SPAN_CLIENT && draft->origin != parent->origin)
		parent->peer = origin_name(draft->origin);
}

/* Its parent has been placed. */
static void place_draft(struct linker *linker, struct draft *draft)
{
	struct draft *parent = draft->parent;
	bool is_awaited;

	while (parent && parent->role == ROLE_SECTION)
		parent = draft->parent = parent->parent;
	is_awaited = parent && parent->role == ROLE_SPAN &&
		     draft->kind != SPAN_CONSUMER;
	if (!is_awaited && draft->origin->is_local) {
		make_root(linker, draft);
	} else if (!is_awaited) {
		draft->role = ROLE_NONE;
	} else {
		draft->request = parent->request;
		make_child(draft, parent);
		if (!draft->origin->is_local)
			make_remote(draft, parent);
	}
}

static int link_trace(struct linker *linker, struct trace trace)
{
	size_t nr = 0;

	if (drop_repeats(linker, trace))
		return -1;
	for (size_t i = 0; i < trace.nr; i++) {
		if (trace.all[i].role == ROLE_NONE)
			continue;
		linker->order[nr++] = &trace.all[i];
		trace.all[i].parent = find_parent(trace, &trace.all[i]);
	}
	for (size_t i = 0; i < nr; i++)
		if (measure_depth(linker, linker->order[i]))
			return -1;
	qsort(linker->order, nr, sizeof(void *), compare_depths);
	for (size_t i = 0; i < nr; i++)
		place_draft(linker, linker->order[i]);
	return 0;
}

/* A request that lacks its root would look fast. But some tracers never have one. */
static void judge_orphans(const struct linker *linker)
{
	const struct drafts *drafts = linker->drafts;
	const struct draft *first = NULL;
	size_t nr = 0;

	for (size_t i = 0; i < drafts->nr; i++) {
		const struct draft *draft = &drafts->all[i];

		if (draft->role != ROLE_SPAN || draft->parent ||
		    !draft->request->is_left_out)
			continue;
		draft->request->is_left_out = linker->has_proper_root;
		first = first ?: draft;
		nr++;
	}
	if (!first || !linker->has_proper_root)
		return;
	span_log_fail(
		drafts->log, first->place,
		"the parent of span %016" PRIx64
		" is not in the file; let the exporter finish, and keep whole traces",
		first->id);
	span_log_warn(drafts->log, "leaving out %zu part%s of requests: %s", nr,
		      nr == 1 ? "" : "s", last_error());
}

int trees_link(struct drafts *drafts)
{
	struct linker linker = { drafts,
				 .order = xcalloc(drafts->nr, sizeof(void *)) };
	struct draft *const end = drafts->all + drafts->nr;
	int err = 0;

	progress_begin("linking the spans");
	qsort(drafts->all, drafts->nr, sizeof(struct draft), compare_drafts);
	for (struct draft *first = drafts->all, *next = first;
	     !err && first < end; first = next) {
		progress_tick(first - drafts->all, drafts->nr);
		while (next < end && next->request == first->request)
			next++;
		err = link_trace(&linker,
				 (struct trace){ first, next - first });
	}
	if (!err)
		judge_orphans(&linker);
	free(linker.order);
	return err;
}
