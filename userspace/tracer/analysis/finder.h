/* SPDX-License-Identifier: GPL-2.0 */
/* Which row of the lock report a wait belongs in. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_FINDER_H
#define LOCKSTAT_TRACER_ANALYSIS_FINDER_H

#include "tracer/analysis/lock_report.h"
#include "tracer/analysis/words.h"

/* Made by lock_finder_new(). */
struct lock_finder {
	struct lock_report *report;
	struct words words;
	/* Of struct heap_lock, by struct lock_address. */
	struct map heap_locks;
	/* Of struct program, by name. */
	struct map programs;
	/* Of struct lock *, by the row's key within one process. */
	struct map process_rows;
	/* Of const struct symbol *, by name. */
	struct map jit_methods;
};

/* For naming the locks of single waits. They become empty rows of @report. */
struct lock_finder *lock_finder_new(struct lock_report *report,
				    struct recording *recording);
/* NULL if the wait is not for a lock. */
struct lock *lock_finder_find(struct lock_finder *finder,
			      const struct wait *wait);
void lock_finder_free(struct lock_finder *finder);

/* All compilations of a method are one call site. @site may be NULL. */
const struct symbol *lock_finder_unify(struct lock_finder *finder,
				       const struct symbol *site);
/* The same for a stack's call site. */
const struct symbol *lock_finder_site(struct lock_finder *finder,
				      const struct stack *stack);

#endif
