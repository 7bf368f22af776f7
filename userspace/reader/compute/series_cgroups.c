// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/series_cgroups.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "common/snapshot/names.h"
#include "common/util.h"
#include "reader/compute/labels.h"
#include "reader/compute/shares.h"

/* A sandbox that has run for longer holds the workload, as gVisor's does. */
#define SANDBOX_MAX_USAGE_USEC 1000000

const char *const omission_names[NR_OMISSIONS] = {
	[OMITTED_EXCLUDED] = "excluded", [OMITTED_YOUNG] = "min_age",
	[OMITTED_SANDBOX] = "sandbox",	 [OMITTED_CAP] = "max_cgroups",
	[OMITTED_SIZE] = "size",
};

/* One for each cgroup. A leader's series takes in the cgroups below --depth. */
struct member {
	const struct cgroup *cgroup;
	struct member *leader, *next;
	bool has_children;
	/* Of a leader: the time that its group waited, to rank it by. */
	uint64_t waited_ns;
	/* Of a leader, while blame is added up: what it is blamed for. */
	uint64_t blamed_ns;
};

struct builder {
	struct exposition *expo, *last;
	const struct export_options *options;
	const struct snapshot *window;
	struct member *members;
	/* The members whose @blamed_ns is not zero. */
	struct member **blamed;
	size_t nr_blamed;
};

/* A pattern that matches a cgroup matches its descendants. */
static bool matches(const struct patterns *patterns,
		    const struct cgroup *cgroup)
{
	/* systemd's names are full of backslashes. */
	const int flags = FNM_LEADING_DIR | FNM_NOESCAPE;
	char *name = patterns->nr ? k8s_name(cgroup) : NULL;
	bool found = false;

	for (size_t i = 0; !found && i < patterns->nr; i++)
		found = streq(patterns->globs[i], "/") ||
			!fnmatch(patterns->globs[i], cgroup->path, flags) ||
			(name && !fnmatch(patterns->globs[i], name, flags));
	free(name);
	return found;
}

/* A removed cgroup grows no older. One that the module found is of any age. */
static bool is_young(const struct builder *b, const struct cgroup *cgroup)
{
	const struct snapshot *snapshot = b->expo->snapshot;
	const uint64_t end = cgroup->removed ? cgroup->removed_ns :
					       snapshot->monotonic_ns;

	return cgroup->created_ns > snapshot->loaded_ns &&
	       sub_saturating(end, cgroup->created_ns) < b->options->min_age_ns;
}

/* A pause container or a monitor: in a pod, but none of its containers. */
static bool is_sandbox(const struct member *member)
{
	const struct cgroup *cgroup = member->cgroup;

	return !member->has_children && cgroup->k8s[K8S_POD] &&
	       !cgroup->k8s[K8S_CONTAINER] && samples_empty(&cgroup->retired) &&
	       cgroup->values[CPU_USAGE] < SANDBOX_MAX_USAGE_USEC;
}

static bool takes_descendants(const struct builder *b,
			      const struct cgroup *cgroup)
{
	return cgroup->depth >= b->options->depth;
}

/* Slices and pods hold no threads of their own. */
static bool is_hollow(const struct builder *b, const struct member *leader)
{
	return (leader->has_children ||
		has_suffix(leader->cgroup->path, ".slice")) &&
	       !takes_descendants(b, leader->cgroup) &&
	       leader->cgroup->parent && samples_empty(&leader->cgroup->own);
}

/* A pod's limit is only the sum of its containers'. */
static bool has_telling_limit(const struct cgroup *cgroup)
{
	struct identity identity;

	if (!cgroup->known[CPU_QUOTA])
		return false;
	identify_path(&identity, cgroup->path);
	return !identity.pod_uid[0] || identity.container_id[0];
}

static void form_groups(struct builder *b)
{
	const struct snapshot *snapshot = b->expo->snapshot;

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];
		struct member *member = &b->members[i], *leader = member;

		if (cgroup->parent) {
			struct member *parent = &b->members[cgroup_index(
				snapshot, cgroup->parent)];

			parent->has_children = true;
			if (takes_descendants(b, cgroup->parent)) {
				leader = parent->leader;
				member->next = leader->next;
				leader->next = member;
			}
		}
		member->cgroup = cgroup;
		member->leader = leader;
		leader->waited_ns = add_saturating(
			leader->waited_ns, lost_ns(snapshot, &cgroup->own));
	}
}

static void add_blame(struct builder *b, struct blame_series *blame,
		      const struct member *victim,
		      const struct samples *samples)
{
	const struct snapshot *snapshot = b->expo->snapshot;
	uint64_t *unnamed = blame->unnamed_ns;

	for (size_t i = 0; i < NR_UNNAMED; i++)
		unnamed[i] = add_saturating(unnamed[i], samples->unnamed[i].ns);
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit *culprit = &samples->culprits[i];
		const struct cgroup *cgroup =
			snapshot_find_path(snapshot, culprit->path);
		struct member *member =
			cgroup ? &b->members[cgroup_index(snapshot, cgroup)] :
				 NULL;
		uint64_t *sum = &unnamed[BLAME_EXPIRED];

		/* A sum of totals would fall when one of its seats expired. */
		if (member && b->last)
			member = member->leader;
		else if (blame->has_other)
			member = NULL;

		if (member && member == victim) {
			sum = &unnamed[BLAME_SELF];
		} else if (member && !is_young(b, member->cgroup)) {
			sum = &member->blamed_ns;
			if (!*sum && culprit->blame.ns)
				b->blamed[b->nr_blamed++] = member;
		}
		*sum = add_saturating(*sum, culprit->blame.ns);
	}
}

static int most_blamed_first(const void *left, const void *right)
{
	const struct member *a = *(struct member *const *)left,
			    *b = *(struct member *const *)right;

	return a->blamed_ns != b->blamed_ns ?
		       compare_u64(b->blamed_ns, a->blamed_ns) :
		       compare_u64(a->cgroup->row, b->cgroup->row);
}

/* Pay the culprits that have series, and end those of culprits that are gone. */
static void pay_named(struct builder *b, struct blame_series *blame)
{
	const struct snapshot *snapshot = b->expo->snapshot;
	size_t kept = 0;

	for (size_t i = 0; i < blame->nr_named; i++) {
		struct named_culprit named = blame->named[i];
		const struct cgroup *cgroup =
			snapshot_find_path(snapshot, named.path);
		uint64_t *ns;

		if (!cgroup) {
			free(named.path);
			continue;
		}
		ns = &b->members[cgroup_index(snapshot, cgroup)].blamed_ns;
		named.ns = add_saturating(named.ns, *ns);
		named.recent_ns = add_saturating(named.recent_ns / 4 * 3, *ns);
		named.unshown_ns = *ns;
		*ns = 0;
		blame->named[kept++] = named;
	}
	blame->nr_named = kept;
}

/* A free place for a culprit of @ns, or that of one which has gone quiet. */
static struct named_culprit *find_place(const struct builder *b,
					struct blame_series *blame, uint64_t ns)
{
	struct named_culprit *weakest = blame->named;

	if (blame->nr_named < b->options->max_culprits)
		return APPEND(blame->named, blame->nr_named);
	if (!blame->nr_named)
		return NULL;
	for (size_t i = 1; i < blame->nr_named; i++)
		if (blame->named[i].recent_ns < weakest->recent_ns)
			weakest = &blame->named[i];
	if (ns <= weakest->recent_ns)
		return NULL;
	blame->unnamed_ns[BLAME_EXPIRED] = add_saturating(
		blame->unnamed_ns[BLAME_EXPIRED], weakest->unshown_ns);
	free(weakest->path);
	return weakest;
}

/* In a running export a newcomer starts from zero, or rate() would miss a step. */
static void name_culprits(struct builder *b, struct blame_series *blame)
{
	uint64_t *other = &blame->unnamed_ns[BLAME_EXPIRED];

	pay_named(b, blame);
	qsort(b->blamed, b->nr_blamed, sizeof(void *), most_blamed_first);
	for (size_t i = 0; i < b->nr_blamed && b->blamed[i]->blamed_ns; i++) {
		struct member *member = b->blamed[i];
		const uint64_t ns = member->blamed_ns;
		struct named_culprit *place = find_place(b, blame, ns);

		if (place)
			*place = (struct named_culprit){
				xstrdup(member->cgroup->path), b->last ? 0 : ns,
				ns
			};
		else
			b->expo->omitted_culprits++;
		*other = add_saturating(*other, ns);
		member->blamed_ns = 0;
	}
	b->nr_blamed = 0;
	if (blame->has_other)
		blame->unnamed_ns[BLAME_OTHERS] =
			add_saturating(blame->unnamed_ns[BLAME_OTHERS], *other);
	*other = 0;
}

static struct series *new_series(struct builder *b, const char *path)
{
	struct series *series = APPEND(b->expo->cgroups, b->expo->nr_cgroups);
	struct series *was = b->last ? series_find(b->last->cgroups,
						   b->last->nr_cgroups, path) :
				       NULL;
	struct series *past =
		series_find(b->expo->pasts, b->expo->nr_pasts, path);

	series->path = xstrdup(path);
	if (past) {
		series->tally = past->tally;
		/* If the old row was the last to be shown, the past has its blame. */
		if (!was || past->blame.has_other)
			was = past;
	}
	if (was) {
		series->blame = was->blame;
		was->blame = (struct blame_series){ 0 };
	}
	series->blame.has_other = b->last;
	return series;
}

/* Where blame comes from, or NULL if there is none to add. */
static const struct snapshot *blame_source(const struct builder *b)
{
	if (!b->options->metrics[METRIC_BLAME])
		return NULL;
	return b->last ? b->window : b->expo->snapshot;
}

static void add_group(struct builder *b, const struct member *leader)
{
	const struct snapshot *source = blame_source(b);
	const struct cgroup *top = leader->cgroup;
	const bool rolled = takes_descendants(b, top);
	struct series *series = new_series(b, top->path);

	series->cgroup = top;
	series->row = top->row;
	series->limit_only = is_hollow(b, leader);
	series->detailed = matches(&b->options->detailed, top);
	series->blame.has_other |=
		rolled && (leader->next || !samples_empty(&top->retired));

	for (const struct member *m = leader; m; m = m->next) {
		const struct cgroup *part;

		tally_add(&series->tally, &m->cgroup->own);
		if (rolled)
			tally_add(&series->tally, &m->cgroup->retired);
		if (!source)
			continue;
		part = &source->cgroups[m - b->members];
		add_blame(b, &series->blame, leader, &part->own);
		if (rolled)
			add_blame(b, &series->blame, leader, &part->retired);
	}
	name_culprits(b, &series->blame);
	/* The series would jump when a child came, and fall when an idle one went. */
	if (rolled && !series->blame.has_other)
		series->blame.unnamed_ns[BLAME_OTHERS] = 0;
}

static void add_overflow(struct builder *b)
{
	const struct snapshot *source = blame_source(b);
	struct series *series = new_series(b, OVERFLOW_PATH);

	tally_add(&series->tally, &b->expo->snapshot->overflow);
	if (source)
		add_blame(b, &series->blame, NULL, &source->overflow);
	name_culprits(b, &series->blame);
}

/* Returns NR_OMISSIONS for a cgroup that only the caps can still leave out. */
static enum omission why_omitted(const struct builder *b,
				 const struct member *leader)
{
	const struct export_options *options = b->options;

	if ((options->include.nr &&
	     !matches(&options->include, leader->cgroup)) ||
	    matches(&options->exclude, leader->cgroup))
		return OMITTED_EXCLUDED;
	if (is_young(b, leader->cgroup))
		return OMITTED_YOUNG;
	return is_sandbox(leader) ? OMITTED_SANDBOX : NR_OMISSIONS;
}

/* One claim for each cgroup. Those with a cost get series. */
static struct claim *choose(const struct builder *b)
{
	struct exposition *expo = b->expo;
	const struct snapshot *snapshot = expo->snapshot;
	const uint64_t max = min_u64(b->options->max_cgroups, UINT32_MAX);
	struct claim *claims = xcalloc(snapshot->nr_cgroups, sizeof(*claims));

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct member *m = &b->members[i];
		enum omission why;

		if (m->leader != m ||
		    (is_hollow(b, m) && !has_telling_limit(m->cgroup)))
			continue;
		why = why_omitted(b, m);
		if (why == NR_OMISSIONS)
			claims[i] = (struct claim){ 1, m->waited_ns };
		else
			expo->omitted_cgroups[why]++;
	}
	expo->omitted_cgroups[OMITTED_CAP] = share_out(snapshot, claims, max);

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];
		char *label = label_of(cgroup->path, cgroup->row);

		expo->shortened_paths += !streq(label, cgroup->path);
		if (claims[i].cost)
			claims[i].cost = label_size(label);
		free(label);
	}
	expo->omitted_cgroups[OMITTED_SIZE] =
		share_out(snapshot, claims,
			  MEAN_LABEL_MAX * max_u64(max, DEFAULT_MAX_CGROUPS));
	return claims;
}

void build_cgroup_series(struct exposition *expo, struct exposition *last,
			 const struct snapshot *window)
{
	const size_t nr = expo->snapshot->nr_cgroups;
	struct builder b = {
		.expo = expo,
		.last = last,
		.options = expo->options,
		.window = window,
		.members = xcalloc(nr, sizeof(*b.members)),
		.blamed = xcalloc(nr, sizeof(void *)),
	};
	struct claim *claims;

	form_groups(&b);
	claims = choose(&b);
	for (size_t i = 0; i < nr; i++)
		if (claims[i].cost)
			add_group(&b, &b.members[i]);
	add_overflow(&b);
	series_sort(expo->cgroups, expo->nr_cgroups);
	free(claims);
	free(b.members);
	free(b.blamed);
}
