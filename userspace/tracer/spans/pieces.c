// SPDX-License-Identifier: GPL-2.0
#include "tracer/spans/pieces.h"

#include "tracer/search.h"

struct walk {
	struct piece piece;
	uint64_t limit_ns;
	piece_fn *visit;
	void *context;
};

/* The next piece lasts until @ns, if anything is left of it. */
static void step(struct walk *walk, enum part part, uint64_t ns)
{
	struct piece *piece = &walk->piece;

	ns = min_u64(ns, walk->limit_ns);
	if (ns <= piece->end_ns)
		return;
	piece->part = part;
	piece->start_ns = piece->end_ns;
	piece->end_ns = ns;
	walk->visit(piece, walk->context);
}

/* Any sleep between asking for a marked lock and getting it is for that lock. */
static const char *awaited_lock(const struct span *span,
				const struct absence *absence)
{
	size_t next;

	if (absence->kind == ABSENCE_PREEMPT)
		return NULL;
	next = span ? FIRST_FROM(span->sections, span->nr_sections, queued_ns,
				 absence->runnable_ns) :
		      0;
	if (next && absence->start_ns < span->sections[next - 1].start_ns)
		return span->sections[next - 1].lock->name;
	return absence->kind == ABSENCE_LOCK ? absence->lock->name : NULL;
}

static void walk_absence(struct walk *walk, const struct thread_history *thread,
			 size_t index)
{
	const struct absence *absence = &thread->absences[index];
	const char *lock = awaited_lock(walk->piece.span, absence);

	walk->piece.absence = absence;
	walk->piece.lock = lock;
	if (lock)
		step(walk, PART_LOCK, absence->runnable_ns);
	else
		step(walk,
		     absence->kind == ABSENCE_IO ? PART_IO :
						   sleep_part(walk->piece.span),
		     absence->runnable_ns);
	step(walk, PART_THROTTLED,
	     absence->runnable_ns + absence_throttled_ns(thread, index));
	step(walk, lock && absence->handoff ? PART_HANDOFF : PART_RUNQUEUE,
	     absence->end_ns);
	walk->piece.absence = NULL;
	walk->piece.lock = NULL;
}

void walk_thread(const struct thread_history *thread, const struct span *span,
		 uint64_t from, uint64_t to, piece_fn *visit, void *context)
{
	struct walk walk = { { .end_ns = from, .span = span, .thread = thread },
			     to,
			     visit,
			     context };

	if (from >= to)
		return;
	for (size_t i = absence_after(thread, from);
	     i < thread->nr && thread->absences[i].start_ns < to; i++) {
		step(&walk, PART_CPU, thread->absences[i].start_ns);
		walk_absence(&walk, thread, i);
	}
	step(&walk, PART_CPU, to);
}
