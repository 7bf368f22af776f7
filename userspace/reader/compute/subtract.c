// SPDX-License-Identifier: GPL-2.0
/* "Subtracting snapshots" in docs/formats.md gives the rules. */
#include "reader/compute/subtract.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/snapshot/folded.h"
#include "common/snapshot/names.h"
#include "common/util.h"

static void subtract_table(struct table_use *table,
			   const struct snapshot *earlier,
			   const struct snapshot *later)
{
	const struct table_use *was = snapshot_find_table(earlier, table->name);
	uint64_t *waits = &table->folded[FOLDED_WAITS];

	/* At the load it was zero, whether or not @earlier says so. */
	if (was && was->known[FOLDED_WAITS]) {
		*waits = sub_saturating(*waits, was->folded[FOLDED_WAITS]);
	} else if (earlier->monotonic_ns > later->loaded_ns) {
		*waits = 0;
		table->known[FOLDED_WAITS] = false;
	}
}

static void subtract_head(struct snapshot *window,
			  const struct snapshot *earlier,
			  const struct snapshot *later)
{
	*window = (struct snapshot){
		.module_version = xstrdup(later->module_version),
		.instance = xstrdup(later->instance),
		.host = xstrdup(later->host),
		.kernel = xstrdup(later->kernel),
		.retain_seconds = later->retain_seconds,
		.cpus = later->cpus,
		.boot_time = later->boot_time,
		.realtime_ns = later->realtime_ns,
		.monotonic_ns = later->monotonic_ns,
		.loaded_ns = later->loaded_ns,
		.is_window = true,
		.start_ns = earlier->monotonic_ns,
		.platform =
			platform_subtract(earlier->platform, later->platform),
	};
	/* At the load it was zero, whether or not @earlier says so. */
	window->hinted_known = later->hinted_known &&
			       (earlier->hinted_known ||
				earlier->monotonic_ns <= later->loaded_ns);
	if (window->hinted_known)
		window->hinted_ns =
			sub_saturating(later->hinted_ns, earlier->hinted_ns);
	for (size_t i = 0; i < NR_MEASURES; i++) {
		const struct snapshot *lacking = later->available[i] ? earlier :
								       later;

		window->available[i] = lacking->available[i];
		if (lacking->unavailable_reason[i])
			window->unavailable_reason[i] =
				xstrdup(lacking->unavailable_reason[i]);
	}
	snapshot_copy_tables(window, later);
	for (size_t i = 0; i < window->nr_tables; i++)
		subtract_table(&window->tables[i], earlier, later);
	for (size_t i = 0; i < later->nr_drops; i++) {
		const struct drop *now = &later->drops[i];
		const struct drop *was =
			snapshot_find_drop(earlier, now->reason);

		*APPEND(window->drops, window->nr_drops) = (struct drop){
			xstrdup(now->reason),
			sub_saturating(now->count, was ? was->count : 0),
		};
	}
}

/*
 * Might a cgroup whose row is new have existed before the window? Then its
 * counters in cgroupfs did not start from zero, and their growth is not known.
 */
static bool may_be_old(const struct snapshot *earlier,
		       const struct cgroup *cgroup)
{
	const struct cgroup *was;

	/* The window starts at the load. */
	if (!earlier->nr_cgroups)
		return cgroup->created_ns <= earlier->monotonic_ns;
	was = snapshot_find_path(earlier, cgroup->path);
	if (was)
		return was->id == cgroup->id;
	return folded_into(earlier, cgroup->path);
}

static void forget_counters(struct cgroup *cgroup)
{
	for (size_t i = 0; i < NR_VALUES; i++) {
		if (value_sources[i].kind == COUNTER) {
			cgroup->known[i] = false;
			cgroup->values[i] = 0;
		}
	}
}

static void subtract_values(struct cgroup *cgroup, const struct cgroup *was)
{
	/* A cgroup made during the window counts from zero. */
	if (!was || was->id != cgroup->id)
		return;

	for (enum value i = CPU_QUOTA; i <= CPU_BURST; i++)
		if (cgroup->known[CPU_PERIOD] &&
		    was->values[i] != cgroup->values[i])
			cgroup->limit_changed = true;
	for (size_t i = 0; i < NR_VALUES; i++) {
		if (value_sources[i].kind != COUNTER)
			continue;
		/* Disabling a controller resets its counters. */
		if (!was->known[i] || was->values[i] > cgroup->values[i])
			cgroup->known[i] = false;
		cgroup->values[i] = cgroup->known[i] ?
					    cgroup->values[i] - was->values[i] :
					    0;
	}
}

/* For each cgroup of @later, what its retired row held before the window. */
static struct samples *retired_baselines(const struct snapshot *earlier,
					 const struct snapshot *later)
{
	struct samples *baselines =
		xcalloc(later->nr_cgroups, sizeof(*baselines));
	size_t *heirs = xcalloc(earlier->nr_cgroups, sizeof(*heirs));

	for (size_t i = 0; i < earlier->nr_cgroups; i++) {
		const struct cgroup *was = &earlier->cgroups[i];
		const struct cgroup *now = snapshot_find_row(later, was->row);

		if (now) {
			heirs[i] = cgroup_index(later, now);
		} else {
			if (was->parent)
				heirs[i] = heirs[cgroup_index(earlier,
							      was->parent)];
			samples_add(&baselines[heirs[i]], &was->own);
		}
		samples_add(&baselines[heirs[i]], &was->retired);
	}
	free(heirs);
	return baselines;
}

static bool difference(struct samples *result, const struct samples *earlier,
		       const struct samples *later)
{
	struct samples baseline = { 0 };
	bool grew;

	if (earlier)
		samples_add(&baseline, earlier);
	*result = (struct samples){ 0 };
	samples_add(result, later);
	grew = samples_subtract(result, &baseline);
	samples_free(&baseline);
	return grew;
}

/*
 * The reader has its share of what its cgroup is blamed for. It works in bursts,
 * and may have kept a thread waiting for all of each, so it has at least that.
 */
static void excuse_row(struct samples *row, const struct cgroup *home)
{
	const double share =
		ratio(home->reader_ns / NSEC_PER_USEC, home->own_usage_usec);

	for (size_t i = 0; i < row->nr_culprits; i++) {
		struct culprit *culprit = &row->culprits[i];
		struct blame part = culprit->blame;

		if (!streq(culprit->path, home->path))
			continue;
		part.ns = min_u64(part.ns,
				  max_u64(home->reader_ns,
					  round_u64(share * (double)part.ns)));
		part.squares = round_u64((double)part.squares *
					 ratio(part.ns, culprit->blame.ns));
		blame_add(&row->unnamed[BLAME_READER], part);
		blame_subtract(&culprit->blame, part);
	}
	samples_drop_blameless(row);
}

static void excuse_reader(struct snapshot *window, struct cgroup *home)
{
	for (size_t i = 0; home->reader_ns && i < window->nr_cgroups; i++) {
		excuse_row(&window->cgroups[i].own, home);
		excuse_row(&window->cgroups[i].retired, home);
	}
	home->reader_ns = 0;
}

int snapshot_subtract(struct snapshot *window, const struct snapshot *earlier,
		      const struct snapshot *later)
{
	struct samples *baselines;
	bool grew;

	if (earlier->is_window || later->is_window)
		return fail(
			"a window cannot be subtracted; use totals, as 'lockstat snapshot' saves without --interval");
	if (earlier->nr_sources || later->nr_sources)
		return fail(
			"merged snapshots cannot be subtracted; merge windows instead");
	if (!streq(earlier->instance, later->instance))
		return fail(
			"the module was reloaded between the two snapshots, or they are of different hosts; measure again");
	if (earlier->monotonic_ns > later->monotonic_ns)
		return fail(
			"the snapshots are in the wrong order; give the earlier one first");

	subtract_head(window, earlier, later);
	grew = difference(&window->overflow, &earlier->overflow,
			  &later->overflow);
	baselines = retired_baselines(earlier, later);
	for (size_t i = 0; i < later->nr_cgroups; i++) {
		const struct cgroup *now = &later->cgroups[i];
		const struct cgroup *was = snapshot_find_row(earlier, now->row);
		struct cgroup *cgroup =
			APPEND(window->cgroups, window->nr_cgroups);

		*cgroup = *now;
		cgroup->path = xstrdup(now->path);
		memset(cgroup->k8s, 0, sizeof(cgroup->k8s));
		names_fill(cgroup, now->k8s);
		if (was)
			names_fill(cgroup, was->k8s);
		grew &= difference(&cgroup->own, was ? &was->own : NULL,
				   &now->own);
		grew &= difference(&cgroup->retired, &baselines[i],
				   &now->retired);
		subtract_values(cgroup, was);
		if (was)
			cgroup->reader_ns =
				sub_saturating(now->reader_ns, was->reader_ns);
		if (!was && may_be_old(earlier, now))
			forget_counters(cgroup);
		samples_free(&baselines[i]);
	}
	free(baselines);

	if (grew && !snapshot_link(window)) {
		for (size_t i = 0; i < window->nr_cgroups; i++)
			excuse_reader(window, &window->cgroups[i]);
		return 0;
	}
	snapshot_free(window);
	return fail(
		"a counter is lower in the later snapshot, so one of them is damaged; measure again");
}
