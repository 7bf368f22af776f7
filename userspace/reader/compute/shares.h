/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sharing a budget among cgroups, so that no subtree can take another's part.
 *
 * A cgroup's budget is split evenly among its own claim and its children's
 * subtrees, and what one of them does not need goes to the others. So a subtree
 * loses something only if none beside it keeps much more.
 */
#ifndef LOCKSTAT_READER_COMPUTE_SHARES_H
#define LOCKSTAT_READER_COMPUTE_SHARES_H

#include "common/snapshot/snapshot.h"

struct claim {
	/* Zero for no claim. */
	uint64_t cost;
	/* Between subtrees that ask for as much, the higher wins; then the older. */
	uint64_t rank;
	/* Meet it before those of the cgroup's descendants. */
	bool first;
};

/*
 * @claims has one for each cgroup. Removed cgroups get what the live ones leave.
 * Sets the cost of each claim that is refused to zero, and returns their number.
 */
size_t share_out(const struct snapshot *snapshot, struct claim *claims,
		 uint64_t budget);

#endif
