// SPDX-License-Identifier: GPL-2.0
#include "compute/throttling.h"

#include <stdlib.h>

#include "common/util.h"
#include "compute/paths.h"

const struct cgroup *throttling_limit(const struct throttling *throttling,
				      const struct cgroup *cgroup)
{
	return cgroup ? throttling->binders[cgroup_index(
				throttling->view.snapshot, cgroup)] :
			NULL;
}

static void add_limits(struct throttling *throttling,
		       const struct cgroup *cgroup, bool *listed)
{
	const struct snapshot *snapshot = throttling->view.snapshot;

	for_each_limit(limit, throttling, cgroup)
	{
		/* Then so are those above it. */
		if (listed[cgroup_index(snapshot, limit)])
			break;
		listed[cgroup_index(snapshot, limit)] = true;
		*APPEND(throttling->limits, throttling->nr_limits) =
			(struct limit){ limit, quota_advise(snapshot, limit) };
	}
}

void throttling_build(struct throttling *throttling,
		      const struct snapshot *snapshot,
		      const struct subtrees *subtrees, size_t top)
{
	const struct view_options shape = {
		.root = subtrees->ancestor,
		.only = subtrees,
		.max_depth = UINT64_MAX,
		.order = { BY_TOTAL, LOCKSTAT_THROTTLE },
	};
	const struct view *view = &throttling->view;
	bool *listed = xcalloc(snapshot->nr_cgroups, sizeof(*listed));

	*throttling = (struct throttling){ .top = top,
					   .binders = quota_binders(snapshot) };
	view_build(&throttling->view, snapshot, &shape);
	while (throttling->nr_held < view->nr_entries &&
	       view->entries[throttling->nr_held].rank)
		throttling->nr_held++;
	throttling->nr_shown = min_u64(throttling->nr_held, top);
	for (size_t i = 0; i < throttling->nr_shown; i++)
		add_limits(throttling, view->entries[i].cgroup, listed);

	/* Where the module cannot see stalls, the kernel's counters still tell. */
	for (size_t i = 0; !snapshot->available[LOCKSTAT_THROTTLE] &&
			   i < snapshot->nr_cgroups;
	     i++)
		for (size_t j = 0; j < subtrees->nr; j++)
			if (path_below(snapshot->cgroups[i].path,
				       subtrees->roots[j]->path))
				add_limits(throttling, &snapshot->cgroups[i],
					   listed);
	free(listed);
}

void throttling_free(struct throttling *throttling)
{
	view_free(&throttling->view);
	free(throttling->limits);
	free(throttling->binders);
}
