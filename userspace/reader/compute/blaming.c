// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/blaming.h"

#include <stdlib.h>

#include "common/snapshot/names.h"
#include "reader/compute/caveats.h"

/* One for each cgroup: the advice that has it as the victim's side, or the other. */
struct party {
	struct contest_advice *favoured_by, *held_back_by;
};

static int most_taken_first(const void *left, const void *right)
{
	const struct contest_advice *a = *(struct contest_advice *const *)left,
				    *b = *(struct contest_advice *const *)right;

	return compare_u64(b->taken_ns, a->taken_ns) ?:
		       compare_u64(a->victim->row, b->victim->row);
}

static void withdraw(struct contest_advice *advice)
{
	remedies_free(&advice->remedies);
	advice->weight = 0;
}

static void settle(struct contest_advice *advice, struct party *ours,
		   struct party *theirs)
{
	const struct contest_advice *opposed = ours->held_back_by ?:
						       theirs->favoured_by;
	struct contest_advice *shared = ours->favoured_by;

	if (opposed) {
		withdraw(advice);
		texts_free(&advice->remarks);
		say(&advice->remarks,
		    "No change is advised: it would hurt %s, which loses as much CPU time or more. To favour this one instead, run 'lockstat blame %s'.",
		    shown_name(opposed->victim), option_for(advice->victim));
		return;
	}
	ours->favoured_by = theirs->held_back_by = advice;
	if (!shared || !shared->weight || !advice->weight)
		return;

	/* One cgroup has one weight, and the larger serves both. */
	if (shared->weight >= advice->weight) {
		ours->favoured_by = shared;
		shared = advice;
	}
	withdraw(shared);
	say(&shared->remarks,
	    "The weight that is advised for %s helps this one too.",
	    shown_name(ours->favoured_by->victim));
}

/* Neighbours wait for each other, and were both to go first, nothing would change. */
static void take_sides(struct blaming *blaming)
{
	const struct snapshot *snapshot = blaming->view.snapshot;
	struct party *parties = xcalloc(snapshot->nr_cgroups, sizeof(*parties));
	struct contest_advice **order =
		xcalloc(blaming->nr_shown, sizeof(void *));
	size_t nr = 0;

	for (size_t i = 0; i < blaming->nr_shown; i++)
		if (blaming->advice[i].remedies.nr)
			order[nr++] = &blaming->advice[i];
	qsort(order, nr, sizeof(void *), most_taken_first);
	for (size_t i = 0; i < nr; i++) {
		const struct contest *contest = &order[i]->contest;

		settle(order[i],
		       &parties[cgroup_index(snapshot, contest->victim_side)],
		       &parties[cgroup_index(snapshot, contest->culprit_side)]);
	}
	free(order);
	free(parties);
}

void blaming_build(struct blaming *blaming, const struct snapshot *snapshot,
		   const struct subtrees *subtrees, uint64_t depth, size_t top)
{
	const struct view_options layout = {
		.root = subtrees->ancestor,
		.only = subtrees,
		.max_depth = depth,
		.order = { BY_RUNNABLE },
	};
	const struct view *view = &blaming->view;

	*blaming = (struct blaming){ 0 };
	view_build(&blaming->view, snapshot, &layout);
	while (blaming->nr_victims < view->nr_entries &&
	       view->entries[blaming->nr_victims].rank)
		blaming->nr_victims++;
	blaming->nr_shown = min_u64(blaming->nr_victims, top);
	blaming->advice = xcalloc(blaming->nr_shown, sizeof(*blaming->advice));
	for (size_t i = 0; i < blaming->nr_shown; i++) {
		const struct entry *entry = &view->entries[i];

		blaming->throttled |=
			!!entry->samples.hists[LOCKSTAT_THROTTLE].sum_ns;
		if (entry->cgroup && entry->kind != ENTRY_RETIRED)
			blaming->advice[i] = contest_advise(
				snapshot, entry->cgroup, &entry->samples);
	}
	take_sides(blaming);
	remark_on_mount(&blaming->blind_spots, snapshot);
	remark_on_platform(&blaming->blind_spots, snapshot);
	remark_on_quotas(&blaming->blind_spots, snapshot);
}

void blaming_free(struct blaming *blaming)
{
	for (size_t i = 0; i < blaming->nr_shown; i++)
		contest_advice_free(&blaming->advice[i]);
	free(blaming->advice);
	texts_free(&blaming->blind_spots);
	view_free(&blaming->view);
}
