// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/comparison.h"

#include <stdlib.h>

#include "common/snapshot/folded.h"
#include "common/units.h"
#include "common/util.h"
#include "reader/compute/view.h"

/* What one side has of a pair. */
struct reading {
	const struct cgroup *cgroup;
	struct samples samples;
	uint64_t folded;
	double exposure;
	bool ran;
};

static struct reading take_reading(const struct side *side, const char *path)
{
	const struct snapshot *snapshot = side->snapshot;
	const struct cgroup *cgroup =
		path ? snapshot_find_path(snapshot, path) : side->root;
	struct reading reading = { cgroup };
	uint64_t span_ns;

	if (!cgroup)
		return reading;
	if (path)
		samples_add(&reading.samples, &cgroup->own);
	else
		reading.samples = subtree_samples(snapshot, cgroup);
	reading.folded = path ? cgroup->folded : folded_below(snapshot, cgroup);
	span_ns = cgroup_span_ns(snapshot, cgroup);
	reading.exposure = side->operations ? (double)side->operations :
					      ratio(span_ns, NSEC_PER_SEC);
	/* A thread that has a CPU to itself may never be switched. */
	reading.ran = span_ns &&
		      (samples_switches(&reading.samples) ||
		       (snapshot->is_window && cgroup->values[CPU_USAGE]));
	return reading;
}

static void compare_metric(struct pair *pair, const struct reading *readings,
			   size_t nr_baselines, enum lockstat_metric metric)
{
	struct observation *windows =
		xcalloc(nr_baselines + 1, sizeof(*windows));
	const struct change *total = &pair->changes[metric][STAT_TOTAL];
	double size;

	for (size_t i = 0; i <= nr_baselines; i++)
		windows[i] =
			(struct observation){ readings[i].samples.hists[metric],
					      readings[i].exposure };
	measure_changes(pair->changes[metric], windows, nr_baselines);
	free(windows);

	size = (total->after - total->before) * total->direction;
	if (size > pair->rank && !is_park(metric))
		pair->rank = size;
}

static void fill_pair(struct pair *pair, const struct comparison *comparison,
		      const struct reading *readings)
{
	const size_t last = comparison->nr_baselines;

	for (size_t i = 0; i <= last; i++) {
		if (!readings[i].ran) {
			pair->lacking = &comparison->sides[i];
			pair->missing = !readings[i].cgroup;
			if (pair->missing)
				pair->folded_into =
					folded_into(pair->lacking->snapshot,
						    pair->after_path);
			return;
		}
	}
	for (size_t i = 0; i <= last; i++) {
		samples_add(i < last ? &pair->before : &pair->after,
			    &readings[i].samples);
		pair->folded = max_u64(pair->folded, readings[i].folded);
	}
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		if (comparison->available[i])
			compare_metric(pair, readings, last, i);
}

/* @path is NULL for the sides' subtrees. */
static void add_pair(struct comparison *comparison, const char *path)
{
	const struct side *sides = comparison->sides;
	const size_t last = comparison->nr_baselines;
	struct reading *readings = xcalloc(last + 1, sizeof(*readings));
	bool wanted = !path;

	for (size_t i = 0; i <= last; i++) {
		readings[i] = take_reading(&sides[i], path);
		wanted |= readings[i].ran &&
			  !samples_empty(&readings[i].samples);
	}
	if (wanted) {
		struct pair *pair =
			APPEND(comparison->pairs, comparison->nr_pairs);

		pair->before_path = path ? path : sides->root->path;
		pair->after_path = path ? path : sides[last].root->path;
		fill_pair(pair, comparison, readings);
	}
	for (size_t i = 0; i <= last; i++)
		samples_free(&readings[i].samples);
	free(readings);
}

/* Pair the cgroups of a side that no earlier side has. */
static void add_new_paths(struct comparison *comparison, size_t side)
{
	const struct side *sides = comparison->sides;
	const struct snapshot *snapshot = sides[side].snapshot;

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const char *path = snapshot->cgroups[i].path;
		size_t first = 0;

		while (!snapshot_find_path(sides[first].snapshot, path))
			first++;
		if (first == side)
			add_pair(comparison, path);
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	if (!a->lacking != !b->lacking)
		return a->lacking ? 1 : -1;
	if (a->rank != b->rank)
		return a->rank < b->rank ? 1 : -1;
	return strcmp(a->after_path, b->after_path);
}

void comparison_build(struct comparison *comparison, const struct side *sides,
		      size_t nr_baselines)
{
	*comparison = (struct comparison){ sides, nr_baselines };
	for (size_t m = 0; m < LOCKSTAT_NR_METRICS; m++) {
		comparison->available[m] = true;
		for (size_t i = 0; i <= nr_baselines; i++)
			comparison->available[m] &=
				sides[i].snapshot->available[m];
	}
	if (sides->root)
		add_pair(comparison, NULL);
	for (size_t i = 0; !sides->root && i <= nr_baselines; i++)
		add_new_paths(comparison, i);
	if (comparison->nr_pairs)
		qsort(comparison->pairs, comparison->nr_pairs,
		      sizeof(*comparison->pairs), largest_first);
}

void comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_pairs; i++) {
		samples_free(&comparison->pairs[i].before);
		samples_free(&comparison->pairs[i].after);
	}
	free(comparison->pairs);
}

bool pair_got_stuck(const struct pair *pair, enum waiting_state state)
{
	return waiting_is_stuck(&pair->after, state) &&
	       !waiting_is_stuck(&pair->before, state);
}
