// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/join.h"

#include <stdlib.h>

#include "common/snapshot/names.h"
#include "common/util.h"

/* Merging the culprits keeps their number from growing with every window. */
static void add_samples(struct samples *sum, const struct samples *earlier,
			const char *path)
{
	struct samples counters = *earlier;

	/* The waits under way stay as at the window's end. */
	memset(counters.waiting, 0, sizeof(counters.waiting));
	samples_add(sum, &counters);
	samples_rank_culprits(sum, path);
}

static void add_values(struct cgroup *cgroup, const struct cgroup *was)
{
	cgroup->limit_changed |= was->limit_changed;
	for (size_t i = 0; !was->removed && i < NR_VALUES; i++) {
		if (value_sources[i].kind != COUNTER)
			continue;
		cgroup->known[i] &= was->known[i];
		cgroup->values[i] = cgroup->known[i] ?
					    add_saturating(cgroup->values[i],
							   was->values[i]) :
					    0;
	}
}

/* Bring back the row of a cgroup that has retired since @earlier. */
static size_t revive(struct snapshot *window, const struct snapshot *earlier,
		     const struct cgroup *was, size_t parent)
{
	const size_t i = window->nr_cgroups;
	/* Where others are folded, it may be one of them. */
	const bool lost_row = !was->removed &&
			      (window->cgroups[parent].folded ||
			       window->cgroups[parent].lost_row);
	struct cgroup *cgroup = APPEND(window->cgroups, window->nr_cgroups);

	*cgroup = (struct cgroup){
		.path = xstrdup(was->path),
		.row = cgroup[-1].row + 1,
		.parent_row = window->cgroups[parent].row,
		.id = was->id,
		.created_ns = was->created_ns,
		.removed = !lost_row,
		.lost_row = lost_row,
		.removed_ns = was->removed ? was->removed_ns :
					     earlier->monotonic_ns,
	};
	return i;
}

void window_add_earlier(struct snapshot *window, const struct snapshot *earlier)
{
	size_t *places = xcalloc(earlier->nr_cgroups, sizeof(*places));

	/* Look all of them up first: a new row leaves the index stale. */
	for (size_t i = 1; i < earlier->nr_cgroups; i++) {
		const struct cgroup *found =
			snapshot_find_path(window, earlier->cgroups[i].path);

		places[i] = found ? cgroup_index(window, found) : SIZE_MAX;
	}
	for (size_t i = 0; i < earlier->nr_cgroups; i++) {
		const struct cgroup *was = &earlier->cgroups[i];
		struct cgroup *cgroup;

		if (places[i] == SIZE_MAX)
			places[i] = revive(
				window, earlier, was,
				places[cgroup_index(earlier, was->parent)]);
		cgroup = &window->cgroups[places[i]];
		cgroup->created_ns =
			min_u64(cgroup->created_ns, was->created_ns);
		add_samples(&cgroup->own, &was->own, was->path);
		add_samples(&cgroup->retired, &was->retired, OVERFLOW_PATH);
		add_values(cgroup, was);
		names_fill(cgroup, was->k8s);
	}
	free(places);

	add_samples(&window->overflow, &earlier->overflow, OVERFLOW_PATH);
	for (size_t i = 0; i < window->nr_drops; i++) {
		struct drop *drop = &window->drops[i];
		const struct drop *was =
			snapshot_find_drop(earlier, drop->reason);

		if (was)
			drop->count = add_saturating(drop->count, was->count);
	}
	for (size_t i = 0; i < window->nr_tables; i++)
		table_add_folding(&window->tables[i],
				  snapshot_find_table(earlier,
						      window->tables[i].name),
				  FOLDED_WAITS);
	window->hinted_known &= earlier->hinted_known;
	window->hinted_ns =
		window->hinted_known ?
			add_saturating(window->hinted_ns, earlier->hinted_ns) :
			0;
	for (size_t i = 0; i < NR_MEASURES; i++) {
		const char *reason = earlier->unavailable_reason[i];

		if (reason && !window->unavailable_reason[i])
			window->unavailable_reason[i] = xstrdup(reason);
		window->available[i] &= earlier->available[i];
	}
	platform_add(&window->platform, earlier->platform);
	window->start_ns = earlier->start_ns;
	free(window->by_path);
	window->by_path = NULL;
	or_die(snapshot_link(window));
}
