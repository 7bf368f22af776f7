// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/samples.h"

#include <stdlib.h>

#include "common/units.h"
#include "common/util.h"

#define NAME(id, name, description) #name,
#define DESCRIPTION(id, name, description) description,
#define TRAITS(id, name, about) TRAITS_OF_##about,
#define TRAITS_OF_LOCKSTAT_ABOUT(view, idle, description)                      \
	{ LOCKSTAT_VIEW_##view, idle }

const char *const metric_names[NR_MEASURES] = {
	LOCKSTAT_METRICS(NAME) "blame",
	"convoy",
	"waiting",
};

const char *const metric_descriptions[NR_MEASURES] = {
	LOCKSTAT_METRICS(
		DESCRIPTION) "Wakeup and preempt time, by who held the CPU meanwhile",
	"Lock wait time in which a thread ahead could not run; a lower bound",
	"Waits that have not ended, and so are in no other figure",
};

const struct metric_traits metric_traits[] = { LOCKSTAT_METRICS(TRAITS) };

const char *const waiting_names[NR_WAITING] = {
	[WAITING_RUNNABLE] = "runnable", [WAITING_LOCK] = "lock",
	[WAITING_STOPPED] = "stopped",	 [WAITING_FROZEN] = "frozen",
	[WAITING_BLOCKED] = "blocked",
};

const char *const convoy_names[NR_CONVOY_CAUSES] = {
	[CONVOY_THROTTLED] = "throttled",
	[CONVOY_PREEMPTED] = "preempted",
};

const char *const unnamed_names[NR_UNNAMED] = {
	[BLAME_SELF] = "self",	     [BLAME_IDLE] = "idle",
	[BLAME_UNKNOWN] = "unknown", [BLAME_OTHERS] = "others",
	[BLAME_EXPIRED] = "expired", [BLAME_BUDGET] = "budget",
	[BLAME_READER] = "reader",
};

void samples_blame(struct samples *samples, const char *path, uint64_t seat,
		   struct blame blame)
{
	struct culprit *culprit =
		APPEND(samples->culprits, samples->nr_culprits);

	*culprit = (struct culprit){ xstrdup(path), seat, blame };
}

void samples_add(struct samples *samples, const struct samples *other)
{
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		hist_add(&samples->hists[i], &other->hists[i]);
	for (size_t i = 0; i < NR_UNNAMED; i++)
		blame_add(&samples->unnamed[i], other->unnamed[i]);
	for (size_t i = 0; i < NR_CONVOY_CAUSES; i++)
		samples->convoy_ns[i] = add_saturating(samples->convoy_ns[i],
						       other->convoy_ns[i]);
	samples->realtime_ns =
		add_saturating(samples->realtime_ns, other->realtime_ns);
	for (size_t i = 0; i < NR_WAITING; i++) {
		struct waiting *sum = &samples->waiting[i];

		sum->threads =
			add_saturating(sum->threads, other->waiting[i].threads);
		sum->oldest_ns =
			max_u64(sum->oldest_ns, other->waiting[i].oldest_ns);
	}
	for (size_t i = 0; i < other->nr_culprits; i++)
		samples_blame(samples, other->culprits[i].path,
			      other->culprits[i].seat,
			      other->culprits[i].blame);
}

static int by_path_and_seat(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;
	const int order = strcmp(a->path, b->path);

	return order ? order : compare_u64(a->seat, b->seat);
}

static int largest_first(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;

	return a->blame.ns != b->blame.ns ?
		       compare_u64(b->blame.ns, a->blame.ns) :
		       strcmp(a->path, b->path);
}

static void sort_culprits(struct samples *samples,
			  int (*compare)(const void *, const void *))
{
	if (samples->nr_culprits)
		qsort(samples->culprits, samples->nr_culprits,
		      sizeof(*samples->culprits), compare);
}

void samples_drop_blameless(struct samples *samples)
{
	size_t kept = 0;

	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit culprit = samples->culprits[i];

		if (culprit.blame.ns)
			samples->culprits[kept++] = culprit;
		else
			free(culprit.path);
	}
	samples->nr_culprits = kept;
}

static struct blame all_blame(const struct samples *samples)
{
	struct blame sum = { 0 };

	for (size_t i = 0; i < NR_UNNAMED; i++)
		blame_add(&sum, samples->unnamed[i]);
	for (size_t i = 0; i < samples->nr_culprits; i++)
		blame_add(&sum, samples->culprits[i].blame);
	return sum;
}

static void subtract_blame(struct samples *samples, struct samples *earlier)
{
	struct blame growth = all_blame(samples);
	struct blame *unnamed = samples->unnamed;

	blame_subtract(&growth, all_blame(earlier));
	sort_culprits(earlier, by_path_and_seat);
	for (size_t i = 0; earlier->nr_culprits && i < samples->nr_culprits;
	     i++) {
		struct culprit *culprit = &samples->culprits[i];
		const struct culprit *was = bsearch(culprit, earlier->culprits,
						    earlier->nr_culprits,
						    sizeof(*was),
						    by_path_and_seat);

		if (was)
			blame_subtract(&culprit->blame, was->blame);
	}
	samples_drop_blameless(samples);
	for (size_t i = 0; i < NR_UNNAMED; i++)
		blame_subtract(&unnamed[i], earlier->unnamed[i]);

	/*
	 * What expired was mostly lost before the window. The rest was some
	 * other cgroup's, whose seat went, alone or with a row that retired.
	 */
	unnamed[BLAME_EXPIRED] = unnamed[BLAME_OTHERS] = (struct blame){ 0 };
	blame_subtract(&growth, all_blame(samples));
	unnamed[BLAME_OTHERS] = growth;
}

bool samples_subtract(struct samples *samples, struct samples *earlier)
{
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		if (!hist_subtract(&samples->hists[i], &earlier->hists[i]))
			return false;
	for (size_t i = 0; i < NR_CONVOY_CAUSES; i++) {
		if (samples->convoy_ns[i] < earlier->convoy_ns[i])
			return false;
		samples->convoy_ns[i] -= earlier->convoy_ns[i];
	}
	samples->realtime_ns =
		sub_saturating(samples->realtime_ns, earlier->realtime_ns);
	subtract_blame(samples, earlier);
	return true;
}

void samples_rank_culprits(struct samples *samples, const char *self)
{
	struct culprit *first = NULL;

	sort_culprits(samples, by_path_and_seat);
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		struct culprit *culprit = &samples->culprits[i];
		struct blame *sum;

		if (streq(culprit->path, self)) {
			sum = &samples->unnamed[BLAME_SELF];
		} else if (first && streq(first->path, culprit->path)) {
			sum = &first->blame;
		} else {
			first = culprit;
			continue;
		}
		blame_add(sum, culprit->blame);
		culprit->blame.ns = 0;
	}
	samples_drop_blameless(samples);
	sort_culprits(samples, largest_first);
}

const struct culprit *samples_worst_culprit(const struct samples *samples,
					    uint64_t least_ns)
{
	const struct culprit *worst = NULL;
	uint64_t most = 0;

	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit *culprit = &samples->culprits[i];
		const uint64_t ns = culprit->blame.ns;
		const uint64_t error = blame_error_ns(culprit->blame);
		/*
		 * A lone sample's error is all of it, yet it seldom overstates
		 * sixfold, and must not lose to an exact speck.
		 */
		const uint64_t sure =
			max_u64(sub_saturating(ns, error), ns / 6);

		if (sub_saturating(ns, 2 * error) < least_ns ||
		    (worst && sure <= most))
			continue;
		worst = culprit;
		most = sure;
	}
	return worst;
}

bool samples_empty(const struct samples *samples)
{
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		if (samples->hists[i].count || samples->hists[i].sum_ns)
			return false;
	for (size_t i = 0; i < NR_CONVOY_CAUSES; i++)
		if (samples->convoy_ns[i])
			return false;
	for (size_t i = 0; i < NR_WAITING; i++)
		if (samples->waiting[i].threads)
			return false;
	return !samples_blame_ns(samples) && !samples->realtime_ns;
}

uint64_t samples_view_ns(const struct samples *samples, enum lockstat_view view)
{
	uint64_t ns = 0;

	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		if (metric_traits[i].view == view && !metric_traits[i].idle)
			ns = add_saturating(ns, samples->hists[i].sum_ns);
	return ns;
}

uint64_t samples_runnable_ns(const struct samples *samples)
{
	return samples_view_ns(samples, LOCKSTAT_VIEW_RUNNABLE);
}

uint64_t samples_switches(const struct samples *samples)
{
	return add_saturating(samples->hists[LOCKSTAT_WAKEUP].count,
			      samples->hists[LOCKSTAT_PREEMPT].count);
}

bool waiting_is_stuck(const struct samples *samples, enum waiting_state state)
{
	return samples->waiting[state].threads &&
	       samples->waiting[state].oldest_ns >= STUCK_NS;
}

uint64_t samples_blame_ns(const struct samples *samples)
{
	return all_blame(samples).ns;
}

double samples_convoy_share(const struct samples *samples,
			    enum convoy_cause cause)
{
	const uint64_t *ns = samples->convoy_ns;

	/* A snapshot may hold a wait's convoy and not yet the wait. */
	return ratio(ns[cause],
		     max_u64(samples->hists[LOCKSTAT_LOCK_WAIT].sum_ns,
			     add_saturating(ns[CONVOY_THROTTLED],
					    ns[CONVOY_PREEMPTED])));
}

void samples_free(struct samples *samples)
{
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		hist_free(&samples->hists[i]);
	for (size_t i = 0; i < samples->nr_culprits; i++)
		free(samples->culprits[i].path);
	free(samples->culprits);
	*samples = (struct samples){ 0 };
}
