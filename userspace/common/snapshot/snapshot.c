// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/snapshot.h"

#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/util.h"

#define SOURCE(id, key, file, field, kind) { #key, file, field, kind },
const struct value_source value_sources[NR_VALUES] = { CGROUPFS_VALUES(
	SOURCE) };

const char *const k8s_keys[NR_K8S_NAMES] = { "namespace", "pod", "container" };

const char *const folding_keys[NR_FOLDINGS] = { "folded", "folded_waits" };

static int by_path(const void *left, const void *right)
{
	const struct cgroup *const *a = left, *const *b = right;

	return strcmp((*a)->path, (*b)->path);
}

static int has_path(const void *path, const void *element)
{
	return strcmp(path, (*(const struct cgroup *const *)element)->path);
}

static int has_row(const void *row, const void *element)
{
	return compare_u64(*(const uint64_t *)row,
			   ((const struct cgroup *)element)->row);
}

int snapshot_link(struct snapshot *snapshot)
{
	const size_t nr = snapshot->nr_cgroups;

	if (!nr || snapshot->cgroups->parent_row ||
	    !streq(snapshot->cgroups->path, "/"))
		return fail("the first cgroup is not the root");
	snapshot->cgroups->own_usage_usec =
		snapshot->cgroups->values[CPU_USAGE];
	for (size_t i = 1; i < nr; i++) {
		struct cgroup *cgroup = &snapshot->cgroups[i];

		cgroup->parent =
			snapshot_find_row(snapshot, cgroup->parent_row);
		if (!cgroup->parent || cgroup->parent >= cgroup)
			return fail("the parent of row %" PRIu64
				    " does not come before it",
				    cgroup->row);
		cgroup->own_usage_usec = cgroup->values[CPU_USAGE];
		cgroup->parent->own_usage_usec = sub_saturating(
			cgroup->parent->own_usage_usec, cgroup->own_usage_usec);
		cgroup->depth = cgroup->parent->depth + 1;
		if (cgroup->depth > SNAPSHOT_MAX_DEPTH)
			return fail("cgroups are nested over %d deep",
				    SNAPSHOT_MAX_DEPTH);
	}

	snapshot->by_path = xcalloc(nr, sizeof(void *));
	for (size_t i = 0; i < nr; i++)
		snapshot->by_path[i] = &snapshot->cgroups[i];
	qsort(snapshot->by_path, nr, sizeof(void *), by_path);
	for (size_t i = 1; i < nr; i++)
		if (!by_path(&snapshot->by_path[i - 1], &snapshot->by_path[i]))
			return fail("two rows have the path %s",
				    snapshot->by_path[i]->path);
	return 0;
}

struct cgroup *snapshot_find_row(const struct snapshot *snapshot, uint64_t row)
{
	return bsearch(&row, snapshot->cgroups, snapshot->nr_cgroups,
		       sizeof(struct cgroup), has_row);
}

struct cgroup *snapshot_find_path(const struct snapshot *snapshot,
				  const char *path)
{
	struct cgroup **found = bsearch(path, snapshot->by_path,
					snapshot->nr_cgroups, sizeof(void *),
					has_path);

	return found ? *found : NULL;
}

struct cgroup *snapshot_find_id(const struct snapshot *snapshot, uint64_t id)
{
	for (size_t i = 0; i < snapshot->nr_cgroups; i++)
		if (snapshot->cgroups[i].id == id)
			return &snapshot->cgroups[i];
	return NULL;
}

struct drop *snapshot_find_drop(const struct snapshot *snapshot,
				const char *reason)
{
	for (size_t i = 0; i < snapshot->nr_drops; i++)
		if (streq(snapshot->drops[i].reason, reason))
			return &snapshot->drops[i];
	return NULL;
}

struct table_use *snapshot_find_table(const struct snapshot *snapshot,
				      const char *name)
{
	for (size_t i = 0; i < snapshot->nr_tables; i++)
		if (streq(snapshot->tables[i].name, name))
			return &snapshot->tables[i];
	return NULL;
}

void snapshot_copy_tables(struct snapshot *to, const struct snapshot *from)
{
	for (size_t i = 0; i < from->nr_tables; i++) {
		struct table_use *table = APPEND(to->tables, to->nr_tables);

		*table = from->tables[i];
		table->name = xstrdup(table->name);
	}
}

void table_add_folding(struct table_use *sum, const struct table_use *part,
		       enum folding which)
{
	sum->known[which] &= part && part->known[which];
	sum->folded[which] = part && sum->known[which] ?
				     add_saturating(sum->folded[which],
						    part->folded[which]) :
				     0;
}

uint64_t snapshot_duration_ns(const struct snapshot *snapshot)
{
	return sub_saturating(snapshot->monotonic_ns, snapshot->start_ns);
}

enum hinting snapshot_hinting(const struct snapshot *snapshot)
{
	if (!snapshot->hinted_ns)
		return HINTED_NEVER;
	return snapshot->hinted_ns < snapshot_duration_ns(snapshot) ?
		       HINTED_PARTLY :
		       HINTED_THROUGHOUT;
}

uint64_t cgroup_span_ns(const struct snapshot *snapshot,
			const struct cgroup *cgroup)
{
	if (snapshot->nr_sources)
		return cgroup->span_ns;
	return sub_saturating(cgroup->removed || cgroup->lost_row ?
				      cgroup->removed_ns :
				      snapshot->monotonic_ns,
			      max_u64(snapshot->start_ns, cgroup->created_ns));
}

uint64_t cgroup_cpus(const struct snapshot *snapshot,
		     const struct cgroup *cgroup)
{
	while (cgroup && !cgroup->values[CPUSET_CPUS])
		cgroup = cgroup->parent;
	return cgroup ? cgroup->values[CPUSET_CPUS] : snapshot->cpus;
}

uint64_t snapshot_start_time(const struct snapshot *snapshot)
{
	return sub_saturating(snapshot->realtime_ns,
			      snapshot_duration_ns(snapshot));
}

bool *snapshot_subtree(const struct snapshot *snapshot,
		       const struct cgroup *root)
{
	bool *within = xcalloc(snapshot->nr_cgroups, sizeof(*within));

	within[cgroup_index(snapshot, root)] = true;
	for (size_t i = cgroup_index(snapshot, root) + 1;
	     i < snapshot->nr_cgroups; i++)
		within[i] = within[cgroup_index(snapshot,
						snapshot->cgroups[i].parent)];
	return within;
}

double value_growth(const struct snapshot *snapshot,
		    const struct cgroup *cgroup, enum value value)
{
	/* In totals, the kernel counts from another moment than the module. */
	return snapshot->is_window && cgroup && cgroup->known[value] ?
		       (double)cgroup->values[value] :
		       NAN;
}

double value_rate(const struct snapshot *snapshot, const struct cgroup *cgroup,
		  enum value value)
{
	const uint64_t span_ns = cgroup ? cgroup_span_ns(snapshot, cgroup) : 0;

	return span_ns ? value_growth(snapshot, cgroup, value) *
				 ratio(NSEC_PER_SEC, span_ns) :
			 NAN;
}

double value_share(const struct snapshot *snapshot, const struct cgroup *cgroup,
		   enum value value)
{
	return value_rate(snapshot, cgroup, value) *
	       ratio(NSEC_PER_USEC, NSEC_PER_SEC);
}

uint64_t under_way_ns(const struct snapshot *snapshot,
		      const struct samples *samples, enum waiting_state state)
{
	return min_u64(samples->waiting[state].oldest_ns,
		       snapshot_duration_ns(snapshot));
}

uint64_t lost_ns(const struct snapshot *snapshot, const struct samples *samples)
{
	const uint64_t unfinished_ns[LOCKSTAT_NR_VIEWS] = {
		[LOCKSTAT_VIEW_RUNNABLE] =
			under_way_ns(snapshot, samples, WAITING_RUNNABLE),
		[LOCKSTAT_VIEW_FUTEX] =
			under_way_ns(snapshot, samples, WAITING_LOCK),
	};
	uint64_t most = 0;

	for (enum lockstat_view view = 0; view < LOCKSTAT_NR_VIEWS; view++)
		most = max_u64(most,
			       add_saturating(samples_view_ns(samples, view),
					      unfinished_ns[view]));
	return most;
}

uint64_t snapshot_switches(const struct snapshot *snapshot)
{
	uint64_t nr = samples_switches(&snapshot->overflow);

	for (size_t i = 0; i < snapshot->nr_cgroups; i++)
		nr += samples_switches(&snapshot->cgroups[i].own) +
		      samples_switches(&snapshot->cgroups[i].retired);
	return nr;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		free(snapshot->cgroups[i].path);
		for (size_t j = 0; j < NR_K8S_NAMES; j++)
			free(snapshot->cgroups[i].k8s[j]);
		samples_free(&snapshot->cgroups[i].own);
		samples_free(&snapshot->cgroups[i].retired);
	}
	for (size_t i = 0; i < NR_MEASURES; i++)
		free(snapshot->unavailable_reason[i]);
	for (size_t i = 0; i < snapshot->nr_tables; i++)
		free(snapshot->tables[i].name);
	for (size_t i = 0; i < snapshot->nr_drops; i++)
		free(snapshot->drops[i].reason);
	samples_free(&snapshot->overflow);
	free(snapshot->module_version);
	free(snapshot->instance);
	free(snapshot->host);
	free(snapshot->kernel);
	free(snapshot->tables);
	free(snapshot->drops);
	free(snapshot->sources);
	free(snapshot->cgroups);
	free(snapshot->by_path);
	*snapshot = (struct snapshot){ 0 };
}
