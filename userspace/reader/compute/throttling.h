/* SPDX-License-Identifier: GPL-2.0 */
/* The throttling report: who was held, and by whose limits. */
#ifndef LOCKSTAT_READER_COMPUTE_THROTTLING_H
#define LOCKSTAT_READER_COMPUTE_THROTTLING_H

#include "reader/compute/quota.h"
#include "reader/compute/view.h"

struct limit {
	const struct cgroup *cgroup;
	struct quota_advice advice;
};

struct throttling {
	/* Its first @nr_held entries were throttled; @nr_shown are reported on. */
	struct view view;
	size_t nr_held, nr_shown;
	/* The limits that bind the shown entries, in order of first mention. */
	struct limit *limits;
	size_t nr_limits;
	/* The first @top entries whose lock waits a quota made longer. */
	struct convoy {
		const struct entry *entry;
		double share;
	} *convoys;
	size_t nr_convoys;
	struct texts blind_spots;
	struct below *survey;
};

void throttling_build(struct throttling *throttling,
		      const struct snapshot *snapshot,
		      const struct subtrees *subtrees, size_t top);
void throttling_free(struct throttling *throttling);

/* How much of its runnable time it was throttled. */
double throttled_share(const struct samples *samples);
/* The nearest limit that binds @cgroup, its own included; NULL if none. */
const struct cgroup *throttling_limit(const struct throttling *throttling,
				      const struct cgroup *cgroup);

#define for_each_limit(limit, throttling, held)                                \
	for (const struct cgroup *(limit) =                                    \
		     throttling_limit(throttling, held);                       \
	     (limit); (limit) = throttling_limit(throttling, (limit)->parent))

#endif
