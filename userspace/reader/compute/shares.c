// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/shares.h"

#include <stdlib.h>

#include "common/util.h"

/* A cgroup has two: its subtree, and below that its own claim, as a leaf. */
struct party {
	struct party *parent, *first_child, *next_sibling;
	struct claim *claim;
	/* The sum of the costs below it, and the highest rank. */
	uint64_t demand, rank;
	/* What it has still to give out, and to how many. */
	uint64_t budget;
	size_t nr_unserved;
};

/*
 * The opposite of the order of serving. The modest are served first, so that
 * what they leave goes to the others. Shares are rounded down, so of equals it
 * is those served first that go short.
 */
static int last_served_first(const void *left, const void *right)
{
	const struct party *a = *(struct party *const *)left,
			   *b = *(struct party *const *)right;
	const bool a_first = a->claim && a->claim->first,
		   b_first = b->claim && b->claim->first;

	if (a_first != b_first)
		return a_first - b_first;
	if (a->demand != b->demand)
		return compare_u64(b->demand, a->demand);
	return a->rank != b->rank ? compare_u64(b->rank, a->rank) :
				    (a > b) - (a < b);
}

/* Parents come before their children in @parties. */
static void form_queues(struct party *parties, size_t nr)
{
	struct party **sorted = xcalloc(nr, sizeof(void *));
	size_t nr_sorted = 0;

	for (struct party *party = parties + nr; --party > parties;) {
		struct party *parent = party->parent;

		if (!party->demand)
			continue;
		parent->demand += party->demand;
		parent->rank = max_u64(parent->rank, party->rank);
		parent->nr_unserved++;
		sorted[nr_sorted++] = party;
	}
	qsort(sorted, nr_sorted, sizeof(void *), last_served_first);
	for (size_t i = 0; i < nr_sorted; i++) {
		sorted[i]->next_sibling = sorted[i]->parent->first_child;
		sorted[i]->parent->first_child = sorted[i];
	}
	free(sorted);
}

/* Depth first, in a loop: a tenant decides how deep the tree is. */
static size_t serve(struct party *party)
{
	size_t nr_refused = 0;

	while (party->first_child || party->parent) {
		struct party *child = party->first_child;
		uint64_t share;

		if (!child) {
			party->parent->budget += party->budget;
			party = party->parent;
			continue;
		}
		party->first_child = child->next_sibling;
		share = party->budget / party->nr_unserved--;
		if (!child->claim) {
			child->budget = share;
			party->budget -= share;
			party = child;
		} else if (child->demand <=
			   (child->claim->first ? party->budget : share)) {
			party->budget -= child->demand;
		} else {
			child->claim->cost = 0;
			nr_refused++;
		}
	}
	return nr_refused;
}

size_t share_out(const struct snapshot *snapshot, struct claim *claims,
		 uint64_t budget)
{
	const size_t nr = snapshot->nr_cgroups;
	size_t nr_refused = 0;

	for (int removed = 0; removed <= 1; removed++) {
		struct party *parties = xcalloc(2 * nr, sizeof(*parties));

		for (size_t i = 0; i < nr; i++) {
			const struct cgroup *cgroup = &snapshot->cgroups[i];
			struct party *subtree = &parties[2 * i];

			if (i)
				subtree->parent =
					&parties[2 *
						 cgroup_index(snapshot,
							      cgroup->parent)];
			if (cgroup->removed == removed)
				subtree[1] = (struct party){
					.parent = subtree,
					.claim = &claims[i],
					.demand = claims[i].cost,
					.rank = claims[i].rank,
				};
		}
		form_queues(parties, 2 * nr);
		parties->budget = budget;
		nr_refused += serve(parties);
		budget = parties->budget;
		free(parties);
	}
	return nr_refused;
}
