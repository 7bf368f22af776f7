/* SPDX-License-Identifier: GPL-2.0 */
/* Which row of the lock report a wait belongs in. */
#ifndef LOCKSTAT_TRACE_ANALYSIS_FINDER_H
#define LOCKSTAT_TRACE_ANALYSIS_FINDER_H

#include "trace/analysis/locks.h"
#include "trace/analysis/words.h"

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

/* All compilations of a method are one call site. @site may be NULL. */
const struct symbol *lock_finder_unify(struct lock_finder *finder,
				       const struct symbol *site);
/* The same for a stack's call site. */
const struct symbol *lock_finder_site(struct lock_finder *finder,
				      const struct stack *stack);

#endif
