// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/nesting.h"

#include <stdlib.h>

#include "common/clock.h"

/* More than it takes to get from a wakeup to reading the clock. */
#define RESUME_NS (100 * NSEC_PER_USEC)

/* A child that wakes its parent before it notes its own end may be overtaken. */
static void mend_late_end(struct span *span)
{
	const struct span *parent = span->parent;
	const struct thread_history *own = span_thread(span);
	const struct thread_history *waiter = span_thread(parent);

	if (!own || !waiter)
		return;
	for (size_t i = absence_after(waiter, parent->end_ns);
	     i && waiter->absences[i - 1].runnable_ns > span->start_ns; i--) {
		if (waiter->absences[i - 1].waker == own) {
			span->end_ns = waiter->absences[i - 1].runnable_ns;
			return;
		}
	}
}

/* Middleware often ends its span and then calls the handler, as its child. */
static void lift(struct span *span, uint64_t slack_ns)
{
	if (span->end_ns > span->parent->end_ns)
		mend_late_end(span);
	while (span->parent->parent &&
	       span->end_ns > span->parent->end_ns + slack_ns)
		span->parent = span->parent->parent;
}

/* The parent last ran when it handed the work over, or later. */
static void find_queue(struct span *span, uint64_t sibling_end_ns)
{
	const struct thread_history *own = span_thread(span);
	const struct thread_history *parent = span_thread(span->parent);
	uint64_t handed;
	size_t i;

	if (!own || !parent || own == parent)
		return;
	i = absence_after(parent, span->start_ns);
	if (i == parent->nr)
		return;
	handed = max_u64(parent->absences[i].start_ns, span->parent->start_ns);
	/* It may be what was to follow that sibling. */
	span->queued_ns =
		min_u64(span->start_ns, max_u64(handed, sibling_end_ns));
}

static int compare_ends(const void *a, const void *b)
{
	const struct span *x = *(struct span *const *)a;
	const struct span *y = *(struct span *const *)b;

	return compare_u64(x->end_ns, y->end_ns);
}

static void find_queues(struct request *request)
{
	const size_t nr = request->nr_spans - 1;
	struct span **by_end = xcalloc(nr, sizeof(void *));
	/* By parent: when a child of it last ended. */
	uint64_t *ended_ns = xcalloc(request->nr_spans, sizeof(uint64_t));

	for (size_t i = 0; i < nr; i++)
		by_end[i] = &request->spans[i + 1];
	qsort(by_end, nr, sizeof(void *), compare_ends);
	for (size_t i = 1, done = 0; i <= nr; i++) {
		struct span *span = &request->spans[i];

		for (; done < nr && by_end[done]->end_ns <= span->start_ns;
		     done++)
			ended_ns[by_end[done]->parent - request->spans] =
				by_end[done]->end_ns;
		find_queue(span, ended_ns[span->parent - request->spans]);
	}
	free(by_end);
	free(ended_ns);
}

/* A tracer's span begins once the lock is held. The sleeps just before were for it. */
static void find_askings(struct span *span)
{
	const struct thread_history *thread = span_thread(span);

	for (size_t s = 0; thread && s < span->nr_sections; s++) {
		struct section *section = &span->sections[s];
		uint64_t floor = span->start_ns, reached = section->start_ns;

		if (s)
			floor = section[-1].end_ns <= reached ?
					section[-1].end_ns :
					section[-1].start_ns;
		for (size_t i = absence_after(thread, reached); i--;) {
			const struct absence *absence = &thread->absences[i];

			if (absence->start_ns < floor ||
			    reached - absence->end_ns > RESUME_NS ||
			    (absence->kind != ABSENCE_LOCK &&
			     absence->kind != ABSENCE_PREEMPT))
				break;
			reached = absence->start_ns;
			if (absence->kind == ABSENCE_LOCK)
				section->queued_ns = reached;
		}
	}
}

void settle_nesting(struct request *request, uint64_t slack_ns)
{
	for (size_t i = 0; i < request->nr_spans; i++) {
		if (i)
			lift(&request->spans[i], slack_ns);
		find_askings(&request->spans[i]);
	}
	if (request->nr_spans > 1)
		find_queues(request);
}
