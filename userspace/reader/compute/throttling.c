// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/throttling.h"

#include <stdlib.h>

#include "common/snapshot/paths.h"
#include "reader/compute/caveats.h"

/* Convoys matter from this share of the lock waits, and of the stalls' time. */
#define CONVOY_SHARE 0.1
#define CONVOY_OF_STALLS 0.01

double throttled_share(const struct samples *samples)
{
	return ratio(samples->hists[LOCKSTAT_THROTTLE].sum_ns,
		     samples_runnable_ns(samples));
}

const struct cgroup *throttling_limit(const struct throttling *throttling,
				      const struct cgroup *cgroup)
{
	const struct snapshot *snapshot = throttling->view.snapshot;

	return cgroup ? throttling->survey[cgroup_index(snapshot, cgroup)]
				.binder :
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
		*APPEND(throttling->limits,
			throttling->nr_limits) = (struct limit){
			limit, quota_advise(snapshot, throttling->survey, limit)
		};
	}
}

/* The waiters need not be throttled, nor in the holder's cgroup. */
static void find_convoys(struct throttling *throttling, size_t top)
{
	const struct view *view = &throttling->view;

	for (size_t i = 0; i < view->nr_entries && throttling->nr_convoys < top;
	     i++) {
		const struct samples *samples = &view->entries[i].samples;
		const double share =
			samples_convoy_share(samples, CONVOY_THROTTLED);

		if (share >= CONVOY_SHARE &&
		    (double)samples->convoy_ns[CONVOY_THROTTLED] >=
			    CONVOY_OF_STALLS *
				    (double)samples->hists[LOCKSTAT_THROTTLE]
					    .sum_ns)
			*APPEND(throttling->convoys, throttling->nr_convoys) =
				(struct convoy){ &view->entries[i], share };
	}
}

/* Where the module did not see the stalls, the kernel's counters still tell. */
static void add_unseen_limits(struct throttling *throttling,
			      const struct subtrees *subtrees, bool *listed)
{
	const struct snapshot *snapshot = throttling->view.snapshot;

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];
		const struct cgroup *limit = throttling->survey[i].binder;

		if (!limit || (snapshot->available[LOCKSTAT_THROTTLE] &&
			       !find_unseen(snapshot, throttling->survey, limit)
					.kernel_ns))
			continue;
		for (size_t j = 0; j < subtrees->nr; j++)
			if (path_below(cgroup->path, subtrees->roots[j]->path))
				add_limits(throttling, cgroup, listed);
	}
}

void throttling_build(struct throttling *throttling,
		      const struct snapshot *snapshot,
		      const struct subtrees *subtrees, size_t top)
{
	const struct view_options layout = {
		.root = subtrees->ancestor,
		.only = subtrees,
		.max_depth = UINT64_MAX,
		.order = { BY_TOTAL, LOCKSTAT_THROTTLE },
	};
	const struct view *view = &throttling->view;
	bool *listed = xcalloc(snapshot->nr_cgroups, sizeof(*listed));

	*throttling = (struct throttling){ .survey = limits_survey(snapshot) };
	view_build(&throttling->view, snapshot, &layout);
	while (throttling->nr_held < view->nr_entries &&
	       view->entries[throttling->nr_held].rank)
		throttling->nr_held++;
	throttling->nr_shown = min_u64(throttling->nr_held, top);
	for (size_t i = 0; i < throttling->nr_shown; i++)
		add_limits(throttling, view->entries[i].cgroup, listed);
	add_unseen_limits(throttling, subtrees, listed);
	free(listed);

	find_convoys(throttling, top);
	remark_on_mount(&throttling->blind_spots, snapshot);
	remark_on_platform(&throttling->blind_spots, snapshot);
}

void throttling_free(struct throttling *throttling)
{
	for (size_t i = 0; i < throttling->nr_limits; i++)
		quota_advice_free(&throttling->limits[i].advice);
	view_free(&throttling->view);
	texts_free(&throttling->blind_spots);
	free(throttling->limits);
	free(throttling->convoys);
	free(throttling->survey);
}
