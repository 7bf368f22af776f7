// SPDX-License-Identifier: GPL-2.0
/*
 * A trace says who forked a span, but not when. A log with no parents says when,
 * but not who. Neither says when a result was waited for. The recording tells the
 * rest: a thread that forks is on a CPU, and one that joins is woken by the child's.
 */
#include "tracer/model/marks.h"

#include <stdlib.h>

static void add_mark(struct marks *marks, struct mark mark)
{
	mark.order = marks->nr;
	*APPEND(marks->list, marks->nr) = mark;
}

static void add_input(struct marks *marks, const struct span *from, uint64_t ns,
		      enum mark_kind kind, const struct span *to)
{
	struct tie *tie = tie_of(marks, to);

	add_mark(marks,
		 (struct mark){ outermost(from), ns, kind, to, tie->gap_ns });
	tie->nr_inputs++;
}

static void add_own(struct marks *marks, const struct span *span,
		    const struct topology *topology, const struct span_log *log)
{
	const struct span *owner = outermost(span);

	if (owner != span) {
		add_mark(marks, (struct mark){ owner, span->start_ns,
					       MARK_ENTER, span });
		add_mark(marks,
			 (struct mark){ owner, span->end_ns, MARK_LEAVE });
	}
	for (size_t i = 0; i < span->nr_sections; i++) {
		const struct section *section = &span->sections[i];
		const uint64_t times[] = {
			[MARK_ASK] = section->queued_ns,
			[MARK_GET] = section->start_ns,
			[MARK_RELEASE] =
				topology->released_ns[section - log->sections],
		};

		for (size_t kind = 0; kind < ARRAY_SIZE(times); kind++)
			add_mark(marks,
				 (struct mark){ owner, times[kind], kind,
						.value =
							section->lock->index });
	}
}

static bool is_under_way(const struct span *span, uint64_t ns)
{
	return span->start_ns < ns && ns < span->end_ns;
}

/* What says that a span queued another, from the weakest sign to the strongest. */
enum sign {
	SIGN_NONE,
	SIGN_HAS_ENDED,
	SIGN_IS_UNDER_WAY,
	SIGN_IS_UNCLAIMED,
	SIGN_IS_RUNNING,
	SIGN_JUST_ENDED,
	SIGN_IS_HANDING_OVER,
};

/* It has ended, and nothing has followed it or is yet to join it. */
static bool is_unclaimed(const struct marks *marks, const struct span *span,
			 uint64_t ns)
{
	const struct tie *tie = tie_of(marks, span);

	return span->end_ns <= ns && !tie->is_awaited &&
	       !(tie->forker && is_under_way(tie->forker, ns));
}

static enum sign sign_of(const struct marks *marks, const struct span *span,
			 uint64_t ns, uint64_t slack_ns)
{
	const bool running = !was_off_cpu(span_thread(span), ns, slack_ns);

	if (is_under_way(span, ns)) {
		if (!tie_of(marks, span)->has_forked &&
		    activity_ns(span, ns, span->end_ns) <= HANDOVER_NS)
			return SIGN_IS_HANDING_OVER;
		return running ? SIGN_IS_RUNNING : SIGN_IS_UNDER_WAY;
	}
	if (span->end_ns > ns)
		return SIGN_NONE;
	if (running && ns - span->end_ns <= HANDOVER_NS)
		return SIGN_JUST_ENDED;
	return is_unclaimed(marks, span, ns) ? SIGN_IS_UNCLAIMED :
					       SIGN_HAS_ENDED;
}

/* The one that ended last, or else the one that began first; NULL if there is none. */
static const struct span *find_cause(const struct marks *marks,
				     const struct span *span, uint64_t slack_ns)
{
	const struct span *cause = NULL;
	enum sign best = SIGN_NONE;

	for (const struct span *other = marks->request->spans; other < span;
	     other++) {
		const enum sign sign =
			sign_of(marks, other, span->queued_ns, slack_ns);

		if (sign > best || (cause && sign == best &&
				    other->end_ns <= span->queued_ns &&
				    other->end_ns >= cause->end_ns)) {
			cause = other;
			best = sign;
		}
	}
	return cause;
}

/* A row waits for its cause, and for every other row that nothing else waits for. */
static void tie_row(struct marks *marks, const struct span *span,
		    uint64_t slack_ns)
{
	const struct span *cause = find_cause(marks, span, slack_ns);
	const uint64_t ns = span->queued_ns;

	if (!cause)
		return;
	if (cause->end_ns > ns) {
		tie_of(marks, span)->forker = cause;
		tie_of(marks, cause)->has_forked = true;
		tie_of(marks, cause)->is_awaited |=
			!works_on(cause, cause->start_ns, ns, cause->end_ns);
		add_input(marks, cause, ns, MARK_FORK, span);
	} else {
		tie_of(marks, span)->gap_ns = ns - cause->end_ns;
	}
	for (const struct span *other = marks->request->spans; other < span;
	     other++) {
		if (other == cause ? other->end_ns > ns :
				     !is_unclaimed(marks, other, ns))
			continue;
		add_input(marks, other, UINT64_MAX, MARK_FOLLOW, span);
		tie_of(marks, other)->is_awaited = true;
	}
}

/* The jobs that one outermost span forked, in order, and its sleeps for them. */
struct family {
	const struct span *owner, **children;
	const struct absence **joins;
	size_t nr_children, nr_joins;
};

static void await(struct marks *marks, const struct family *family,
		  const struct span *child, uint64_t ns)
{
	tie_of(marks, child)->is_awaited = true;
	add_mark(marks, (struct mark){ child, min_u64(child->end_ns, ns),
				       MARK_SIGNAL, child });
	add_mark(marks, (struct mark){ family->owner, ns, MARK_AWAIT, child });
}

/* The child whose end ended the sleep, or NULL. */
static const struct span *find_waker(const struct family *family,
				     const struct absence *sleep)
{
	const uint64_t ns = sleep->runnable_ns;

	for (size_t i = family->nr_children; sleep->waker && i--;) {
		const struct span *child = family->children[i];

		if (span_thread(child) == sleep->waker && child->start_ns <= ns)
			return activity_ns(child, min_u64(ns, child->end_ns),
					   max_u64(ns, child->end_ns)) <=
					       MAX_NOTICE_NS ?
				       child :
				       NULL;
	}
	return NULL;
}

static void find_joins(struct family *family)
{
	const struct span *owner = family->owner;
	const struct thread_history *thread = span_thread(owner);

	for (size_t i = absence_after(thread, owner->start_ns);
	     i < thread->nr && thread->absences[i].runnable_ns <= owner->end_ns;
	     i++) {
		if (thread->absences[i].start_ns < owner->start_ns ||
		    !find_waker(family, &thread->absences[i]))
			continue;
		family->joins =
			grow(family->joins, family->nr_joins, sizeof(void *));
		family->joins[family->nr_joins++] = &thread->absences[i];
	}
}

static uint64_t last_ran_ns(const struct span *parent, uint64_t ns)
{
	const struct thread_history *thread = span_thread(parent);
	const size_t i = absence_after(thread, ns);

	if (i < thread->nr)
		ns = min_u64(ns, thread->absences[i].start_ns);
	return min_u64(max_u64(ns, parent->start_ns), parent->end_ns);
}

/*
 * A parent that collects its results one by one runs again while later children
 * are still queued. They were forked with the rest, before it first slept.
 */
static void time_forks(struct marks *marks, const struct family *family)
{
	uint64_t batch_end_ns = 0;
	size_t join = 0;

	for (size_t i = 0; i < family->nr_children; i++) {
		const struct span *child = family->children[i];
		uint64_t ns = last_ran_ns(child->parent, child->start_ns);

		if (ns >= batch_end_ns)
			while (join < family->nr_joins &&
			       family->joins[join]->start_ns < ns)
				join++;
		else if (join < family->nr_joins)
			ns = min_u64(ns, max_u64(family->joins[join]->start_ns,
						 child->parent->start_ns));
		batch_end_ns = max_u64(batch_end_ns, child->end_ns);
		add_input(marks, child->parent, ns, MARK_FORK, child);
	}
}

static void add_joins(struct marks *marks, const struct family *family)
{
	for (size_t j = 0; j < family->nr_joins; j++) {
		const struct absence *sleep = family->joins[j];
		const struct span *waker = find_waker(family, sleep);
		const uint64_t ns = sleep->runnable_ns;

		add_mark(marks, (struct mark){ family->owner, sleep->start_ns,
					       MARK_JOIN });
		add_mark(marks,
			 (struct mark){ family->owner, ns, MARK_RESUME });
		for (size_t i = 0; i < family->nr_children; i++) {
			const struct span *child = family->children[i];

			if (!tie_of(marks, child)->is_awaited &&
			    (child == waker || child->end_ns < ns))
				await(marks, family, child, ns);
		}
	}
	/* A result that was ready in time left no sleep, but may be late in a replay. */
	for (size_t i = 0; i < family->nr_children; i++) {
		const struct span *child = family->children[i];

		if (child->parent && !tie_of(marks, child)->is_awaited &&
		    child->end_ns <= child->parent->end_ns)
			await(marks, family, child, child->parent->end_ns);
	}
}

static void tie_family(struct marks *marks, struct family *family)
{
	find_joins(family);
	if (family->children[0]->parent)
		time_forks(marks, family);
	add_joins(marks, family);
	free(family->joins);
}

static int compare_forkers(const void *a, const void *b, void *marks)
{
	const struct span *x = *(const struct span *const *)a;
	const struct span *y = *(const struct span *const *)b;

	return compare_u64((uintptr_t)tie_of(marks, x)->forker,
			   (uintptr_t)tie_of(marks, y)->forker) ?:
		       compare_u64((uintptr_t)x, (uintptr_t)y);
}

static void tie_families(struct marks *marks)
{
	const struct request *request = marks->request;
	const struct span **forked = xcalloc(request->nr_spans, sizeof(void *));
	size_t nr = 0;

	for (size_t i = 0; i < request->nr_spans; i++)
		if (marks->ties[i].forker)
			forked[nr++] = &request->spans[i];
	qsort_r(forked, nr, sizeof(void *), compare_forkers, marks);
	for (size_t first = 0, next = 0; first < nr; first = next) {
		const struct span *owner = tie_of(marks, forked[first])->forker;

		while (next < nr &&
		       tie_of(marks, forked[next])->forker == owner)
			next++;
		tie_family(marks,
			   &(struct family){ owner, forked + first,
					     .nr_children = next - first });
	}
	free(forked);
}

static int compare_marks(const void *a, const void *b)
{
	const struct mark *x = a, *y = b;

	return compare_u64((uintptr_t)x->owner, (uintptr_t)y->owner) ?:
		       compare_u64(x->ns, y->ns)		     ?:
		       compare_u64(x->order, y->order);
}

void marks_find(struct marks *marks, const struct request *request,
		const struct topology *topology, const struct span_log *log)
{
	*marks = (struct marks){ request, .ties = xcalloc(request->nr_spans,
							  sizeof(struct tie)) };
	for (size_t i = 0; i < request->nr_spans; i++) {
		const struct span *span = &request->spans[i];

		if (span->worker)
			add_own(marks, span, topology, log);
		if (is_nested(span))
			continue;
		if (span->parent)
			marks->ties[i].forker = outermost(span->parent);
		else if (continues(topology, span))
			marks->ties[i - 1].is_awaited = true;
		else
			tie_row(marks, span, log->slack_ns);
	}
	tie_families(marks);
	if (marks->nr)
		qsort(marks->list, marks->nr, sizeof(struct mark),
		      compare_marks);
}

void marks_free(struct marks *marks)
{
	free(marks->list);
	free(marks->ties);
}
