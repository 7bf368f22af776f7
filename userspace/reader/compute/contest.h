/* SPDX-License-Identifier: GPL-2.0 */
/* What would make a cgroup wait less for its worst neighbour. */
#ifndef LOCKSTAT_READER_COMPUTE_CONTEST_H
#define LOCKSTAT_READER_COMPUTE_CONTEST_H

#include "reader/compute/remedy.h"

/*
 * The scheduler compares siblings, so the weights that count are those of the
 * two ancestors just below the cgroups' common one. Both sides are NULL if one
 * cgroup is the other's ancestor, or either is not known.
 */
struct contest {
	const struct cgroup *victim_side, *culprit_side;
};

struct contest find_contest(const struct snapshot *snapshot,
			    const struct cgroup *victim,
			    const char *culprit_path);

/* All is zero if no neighbour is worth a change. */
struct contest_advice {
	const struct cgroup *victim, *culprit;
	struct contest contest;
	/* The CPU time that the culprit used while the victim wanted it, at most. */
	uint64_t taken_ns;
	/* What bears on the remedies, or why there are none. */
	struct texts remarks;
	struct remedies remedies;
	/* The weight that the first remedy gives the victim's side, or 0. */
	uint64_t weight;
};

/* @samples are those of @victim or of its subtree, with their culprits ranked. */
struct contest_advice contest_advise(const struct snapshot *snapshot,
				     const struct cgroup *victim,
				     const struct samples *samples);
void contest_advice_free(struct contest_advice *advice);

/* What shares of blame are of: blame may be a few samples ahead of the waits. */
uint64_t blame_whole_ns(const struct samples *samples);

#endif
