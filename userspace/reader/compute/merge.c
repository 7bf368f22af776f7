// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/merge.h"

#include <search.h>
#include <stdlib.h>

#include "common/util.h"

#define MERGED_HOST "merged"

struct group {
	/* First, so that a pointer to a path is a key. */
	char *path;
	struct group *parent;
	struct cgroup sum;
	bool has_values;
	/* The current snapshot has something in or below it; has a member of it. */
	bool touched, has_member;
};

/* Where a cgroup of the current snapshot goes. */
struct target {
	struct group *group;
	bool is_member;
};

/* FNV-1a */
static uint64_t hash_text(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash;
}

static size_t count_sources(const struct snapshot *snapshot)
{
	return max_u64(snapshot->nr_sources, 1);
}

static struct source nth_source(const struct snapshot *snapshot, size_t n)
{
	if (snapshot->nr_sources)
		return snapshot->sources[n];
	return (struct source){ hash_text(snapshot->instance),
				snapshot->start_ns, snapshot->monotonic_ns };
}

static enum overlap overlap_of(const struct source *a, const struct source *b)
{
	if (a->load != b->load)
		return DISJOINT;
	if (a->start_ns == b->start_ns && a->end_ns == b->end_ns)
		return DUPLICATE;
	return a->start_ns < b->end_ns && b->start_ns < a->end_ns ?
		       OVERLAPPING :
		       DISJOINT;
}

enum overlap merge_overlap(const struct merge *merge,
			   const struct snapshot *snapshot, size_t *source)
{
	const size_t nr = count_sources(snapshot);
	size_t nr_duplicates = 0;

	for (size_t i = 0; i < nr; i++) {
		const struct source new = nth_source(snapshot, i);

		for (size_t j = 0; j < merge->sum.nr_sources; j++) {
			const enum overlap overlap =
				overlap_of(&new, &merge->sum.sources[j]);

			if (overlap == DISJOINT)
				continue;
			*source = j;
			if (overlap == OVERLAPPING)
				return OVERLAPPING;
			nr_duplicates++;
			break;
		}
	}
	return !nr_duplicates	   ? DISJOINT :
	       nr_duplicates == nr ? DUPLICATE :
				     OVERLAPPING;
}

static void agree(char **kept, const char *text)
{
	const bool same = !*kept || streq(*kept, text);

	free(*kept);
	*kept = xstrdup(same ? text : "mixed");
}

static int add_drop(struct snapshot *sum, const struct drop *drop)
{
	struct drop *kept = snapshot_find_drop(sum, drop->reason);

	if (!kept) {
		if (sum->nr_drops == SNAPSHOT_MAX_NAMES)
			return fail(
				"there are over %d reasons for drops; leave it out",
				SNAPSHOT_MAX_NAMES);
		kept = APPEND(sum->drops, sum->nr_drops);
		kept->reason = xstrdup(drop->reason);
	}
	kept->count = add_saturating(kept->count, drop->count);
	return 0;
}

/* Only the tables that every snapshot has are kept. */
static void add_tables(struct snapshot *sum, const struct snapshot *snapshot)
{
	size_t kept = 0;

	for (size_t i = 0; i < sum->nr_tables; i++) {
		struct table_use table = sum->tables[i];
		const struct table_use *part =
			snapshot_find_table(snapshot, table.name);

		if (!part) {
			free(table.name);
			continue;
		}
		table.used = add_saturating(table.used, part->used);
		table.size = add_saturating(table.size, part->size);
		for (enum folding f = 0; f < NR_FOLDINGS; f++)
			table_add_folding(&table, part, f);
		sum->tables[kept++] = table;
	}
	sum->nr_tables = kept;
}

/* The time that all of a snapshot's sources cover. */
static uint64_t total_ns(const struct snapshot *snapshot)
{
	return cgroup_span_ns(snapshot, snapshot->cgroups);
}

static int add_head(struct merge *merge, const struct snapshot *snapshot)
{
	struct snapshot *sum = &merge->sum;
	const size_t nr = count_sources(snapshot);

	if (!sum->nr_sources) {
		sum->is_window = snapshot->is_window;
		sum->hinted_known = true;
		sum->platform.counts_threads = sum->platform.steal_known = true;
		memset(sum->available, true, sizeof(sum->available));
		snapshot_copy_tables(sum, snapshot);
	} else {
		add_tables(sum, snapshot);
	}
	if (sum->is_window != snapshot->is_window)
		return fail(
			"windows and totals cannot be mixed; save all of them with --interval, or none");
	if (sum->nr_sources + nr > SNAPSHOT_MAX_SOURCES)
		return fail("that makes over %d snapshots; give fewer",
			    SNAPSHOT_MAX_SOURCES);

	for (size_t i = 0; i < nr; i++) {
		*APPEND(sum->sources, sum->nr_sources) =
			nth_source(snapshot, i);
		merge->total_ns = add_saturating(
			merge->total_ns, snapshot_duration_ns(snapshot));
		merge->total_cpus =
			add_saturating(merge->total_cpus, snapshot->cpus);
		merge->total_hinted_ns = add_saturating(merge->total_hinted_ns,
							snapshot->hinted_ns);
		platform_add(&sum->platform, snapshot->platform);
	}
	sum->hinted_known &= snapshot->hinted_known;
	agree(&sum->module_version, snapshot->module_version);
	agree(&sum->kernel, snapshot->kernel);
	sum->realtime_ns = max_u64(sum->realtime_ns, snapshot->realtime_ns);

	/* A sum that lacks some hosts would pass for the fleet's. */
	for (size_t i = 0; i < NR_MEASURES; i++) {
		sum->available[i] &= snapshot->available[i];
		if (snapshot->unavailable_reason[i])
			agree(&sum->unavailable_reason[i],
			      snapshot->unavailable_reason[i]);
	}
	for (size_t i = 0; i < snapshot->nr_drops; i++)
		if (add_drop(sum, &snapshot->drops[i]))
			return -1;
	return 0;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Makes the group, and its ancestors, if need be. Takes over @path. */
static struct group *find_group(struct merge *merge, char *path)
{
	struct group *const *found = tfind(&path, &merge->tree, by_path);
	struct group *group, *parent = NULL;

	if (found) {
		free(path);
		return *found;
	}
	if (!streq(path, "/")) {
		char *above = xstrdup(path), *slash = strrchr(above, '/');

		slash[slash == above] = '\0';
		parent = find_group(merge, above);
	}
	group = xcalloc(1, sizeof(*group));
	group->path = path;
	group->parent = parent;
	group->sum.row = merge->nr_groups + 1;
	merge->groups = grow(merge->groups, merge->nr_groups, sizeof(void *));
	merge->groups[merge->nr_groups++] = group;
	if (!tsearch(group, &merge->tree, by_path))
		out_of_memory();
	return group;
}

static int find_targets(struct merge *merge, const struct snapshot *snapshot,
			struct target *targets)
{
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];
		char *path = group_path(merge->grouping, cgroup);
		struct group *group;

		if (path && strlen(path) >= LOCKSTAT_PATH_MAX) {
			free(path);
			return fail(
				"a group's path is too long; group another way");
		}
		targets[i].is_member = path;
		merge->grouped |= path && cgroup->parent;
		if (path)
			group = find_group(merge, path);
		else if (cgroup->depth == 1)
			group = find_group(merge, xstrdup(OTHER_GROUP_PATH));
		else
			group = targets[cgroup_index(snapshot, cgroup->parent)]
					.group;
		targets[i].group = group;
		if (merge->nr_groups > SNAPSHOT_MAX_CGROUPS)
			return fail(
				"that makes over %d groups; use --by or --group",
				SNAPSHOT_MAX_CGROUPS);
	}
	return 0;
}

/* Culprits are renamed after their groups. One with no row has no group. */
static void add_samples(struct samples *sum, const struct samples *samples,
			const struct snapshot *snapshot,
			const struct target *targets)
{
	struct samples rest = *samples;

	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit *culprit = &samples->culprits[i];
		const struct cgroup *cgroup =
			snapshot_find_path(snapshot, culprit->path);

		if (cgroup)
			samples_blame(sum,
				      targets[cgroup_index(snapshot, cgroup)]
					      .group->path,
				      0, culprit->blame);
		else
			blame_add(&rest.unnamed[BLAME_OTHERS], culprit->blame);
	}
	rest.nr_culprits = 0;
	samples_add(sum, &rest);
}

/* A value is known if every member has it, and a setting if they agree too. */
static void add_values(struct group *group, const struct cgroup *member)
{
	struct cgroup *sum = &group->sum;

	for (size_t i = 0; i < NR_VALUES; i++) {
		const uint64_t value = member->values[i];
		bool known = member->known[i] &&
			     (sum->known[i] || !group->has_values);

		if (value_sources[i].kind == COUNTER) {
			sum->values[i] = add_saturating(sum->values[i], value);
		} else if (value_sources[i].kind == GAUGE ||
			   !group->has_values) {
			sum->values[i] = max_u64(sum->values[i], value);
		} else if (sum->values[i] != value) {
			known = false;
			sum->limit_changed |= i <= CPU_BURST;
		}
		sum->known[i] = known;
		if (!known)
			sum->values[i] = 0;
	}
	sum->limit_changed |= member->limit_changed;
	group->has_values = true;
}

static void add_cgroup(const struct snapshot *snapshot, size_t index,
		       const struct target *targets)
{
	const struct cgroup *cgroup = &snapshot->cgroups[index];
	const uint64_t span_ns = cgroup_span_ns(snapshot, cgroup);
	const bool is_member = targets[index].is_member;
	struct group *group = targets[index].group;
	struct cgroup *sum = &group->sum;

	add_samples(&sum->own, &cgroup->own, snapshot, targets);
	add_samples(is_member ? &sum->retired : &sum->own, &cgroup->retired,
		    snapshot, targets);
	sum->folded = add_saturating(sum->folded, cgroup->folded);
	sum->threads = add_saturating(sum->threads, cgroup->threads);
	sum->pool = sum->pool ?: cgroup->pool;
	/* One that was removed before the window has nothing to say of it. */
	if (is_member && span_ns) {
		add_values(group, cgroup);
		sum->span_ns = add_saturating(sum->span_ns, span_ns);
	}
	group->has_member |= is_member;
	for (; group && !group->touched; group = group->parent)
		group->touched = true;
}

static void settle_group(struct group *group, const struct snapshot *snapshot)
{
	static const struct cgroup no_values;
	struct cgroup *sum = &group->sum;

	if (!group->has_member) {
		add_values(group, &no_values);
		sum->span_ns = add_saturating(sum->span_ns, total_ns(snapshot));
	}
	/* One entry for each culprit, or they would pile up with the files. */
	samples_rank_culprits(&sum->own, group->path);
	samples_rank_culprits(&sum->retired, group->path);
	group->touched = group->has_member = false;
}

int merge_add(struct merge *merge, const struct snapshot *snapshot)
{
	struct target *targets =
		xcalloc(snapshot->nr_cgroups, sizeof(*targets));

	if (add_head(merge, snapshot) ||
	    find_targets(merge, snapshot, targets)) {
		free(targets);
		return -1;
	}
	for (size_t i = 0; i < snapshot->nr_cgroups; i++)
		add_cgroup(snapshot, i, targets);
	for (size_t i = 0; i < merge->nr_groups; i++)
		if (merge->groups[i]->touched)
			settle_group(merge->groups[i], snapshot);
	add_samples(&merge->sum.overflow, &snapshot->overflow, snapshot,
		    targets);
	samples_rank_culprits(&merge->sum.overflow, OVERFLOW_PATH);
	free(targets);
	return 0;
}

int merge_finish(struct merge *merge)
{
	struct snapshot *sum = &merge->sum;
	uint64_t identity = 0;

	for (size_t i = 0; i < sum->nr_sources; i++)
		identity += sum->sources[i].load + sum->sources[i].end_ns;
	sum->instance = xasprintf(MERGED_HOST "-%016" PRIx64, identity);
	sum->host = xstrdup(MERGED_HOST);
	sum->cpus = round_u64(ratio(merge->total_cpus, sum->nr_sources));
	sum->monotonic_ns = round_u64(ratio(merge->total_ns, sum->nr_sources));
	sum->platform.steal_ns /= max_u64(sum->nr_sources, 1);
	if (sum->hinted_known)
		sum->hinted_ns = round_u64(
			ratio(merge->total_hinted_ns, sum->nr_sources));

	for (size_t i = 0; i < merge->nr_groups; i++) {
		struct group *group = merge->groups[i];
		struct cgroup *cgroup = APPEND(sum->cgroups, sum->nr_cgroups);

		*cgroup = group->sum;
		group->sum = (struct cgroup){ .row = cgroup->row };
		cgroup->path = xstrdup(group->path);
		cgroup->parent_row = group->parent ? group->parent->sum.row : 0;
		/* A period with no quota would say that there is no limit. */
		if (cgroup->limit_changed && !cgroup->known[CPU_QUOTA]) {
			cgroup->known[CPU_PERIOD] = false;
			cgroup->values[CPU_PERIOD] = 0;
		}
	}
	return snapshot_link(sum);
}

static void free_group(void *node)
{
	struct group *group = node;

	samples_free(&group->sum.own);
	samples_free(&group->sum.retired);
	free(group->path);
	free(group);
}

void merge_free(struct merge *merge)
{
	tdestroy(merge->tree, free_group);
	free(merge->groups);
	snapshot_free(&merge->sum);
}
