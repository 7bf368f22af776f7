// SPDX-License-Identifier: GPL-2.0
/*
 * By Little's law, the time spent in a kind of wait, divided by the span, is the
 * mean number of threads in it. That puts every cause on one scale.
 */
#include "reader/compute/diagnosis.h"

#include <math.h>
#include <stdlib.h>

#include "common/units.h"
#include "common/util.h"
#include "reader/compute/others.h"
#include "reader/compute/view.h"

/* A cause matters from this many threads, and this share of the active ones. */
#define MIN_THREADS 0.05
#define MIN_SHARE 0.1
/* A pool's threads queue behind each other a little at any load. */
#define MIN_OWN_THREADS 0.25
/* Active threads to assume when the CPU use is not known. */
#define ASSUMED_RUNNING 1.0
#define SATURATED 0.9
#define MIN_SPAN_NS (500 * NSEC_PER_MSEC)
/* Fewer waits are an accident, unless they fill much of the span. */
#define MIN_WAITS 10
#define MUCH_OF_SPAN 0.5
#define BUSY_PARKS_A_SECOND 20

const char *const verdict_names[] = {
	[QUOTA_BOUND] = "quota-bound",
	[NEIGHBOUR_BOUND] = "neighbour-bound",
	[CPU_BOUND] = "cpu-bound",
	[LOCK_BOUND] = "lock-bound",
	[LOCK_CONVOY] = "lock-convoy",
	[MEMORY_PRESSURE] = "memory-pressure",
	[IO_BOUND] = "io-bound",
	[NOTHING_FOUND] = "nothing-found",
	[RESOURCE_BOUND] = "resource-bound",
	[PAUSE_BOUND] = "pause-bound",
	[BUDGET_BOUND] = "budget-bound",
	[STOPPED] = "stopped",
	[FROZEN] = "frozen",
	[TOO_LITTLE_DATA] = NULL,
};

/* The greater of two, of which only @a must be known. */
static double greater(double a, double b)
{
	return b > a ? b : a;
}

static double lesser(double a, double b)
{
	return b < a ? b : a;
}

static double or_zero(double value)
{
	return greater(0, value);
}

uint64_t memory_limit(const struct cgroup *cgroup)
{
	const uint64_t high = cgroup->values[MEMORY_HIGH];
	const uint64_t max = cgroup->values[MEMORY_MAX];

	return high && max ? min_u64(high, max) : high | max;
}

static void find_limits(struct diagnosis *d)
{
	for (const struct cgroup *up = d->cgroup; up; up = up->parent) {
		/* A limit that binds counts for more than a nearer one. */
		if (d->quota_owner ?
			    quota_binds(up) && !quota_binds(d->quota_owner) :
			    quota_binds(up) || up->values[CPU_QUOTA])
			d->quota_owner = up;
		if (!d->memory_owner && memory_limit(up))
			d->memory_owner = up;
	}
	d->cpus = cgroup_cpus(d->snapshot, d->cgroup);
}

static void heed_limit(struct diagnosis *d, const struct cgroup *limit)
{
	const struct unseen unseen = find_unseen(d->snapshot, d->survey, limit);

	if (quota_binds(limit) &&
	    (!d->binder ||
	     limit->values[CPU_THROTTLED] > d->binder->values[CPU_THROTTLED]))
		d->binder = limit;
	d->unseen.kernel_ns =
		add_saturating(d->unseen.kernel_ns, unseen.kernel_ns);
	d->unseen.module_ns =
		add_saturating(d->unseen.module_ns, unseen.module_ns);
	d->unseen.idle_ns = add_saturating(d->unseen.idle_ns, unseen.idle_ns);
	d->unseen.wholly |= unseen.wholly;
}

static void survey_subtree(struct diagnosis *d)
{
	const struct snapshot *snapshot = d->snapshot;
	bool *within = snapshot_subtree(snapshot, d->cgroup);

	d->survey = limits_survey(snapshot);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		if (!within[i])
			continue;
		d->nr_threads = add_saturating(d->nr_threads,
					       snapshot->cgroups[i].threads);
		heed_limit(d, &snapshot->cgroups[i]);
	}
	for (const struct cgroup *up = d->cgroup->parent; up; up = up->parent)
		heed_limit(d, up);
	free(within);
}

bool has_lasted(const struct diagnosis *diagnosis, enum waiting_state state)
{
	const struct samples *samples = &diagnosis->samples;

	return waiting_is_stuck(samples, state) ||
	       (samples->waiting[state].threads &&
		samples->waiting[state].oldest_ns >= diagnosis->span_ns / 2);
}

static void count_threads(struct diagnosis *d)
{
	const struct snapshot *snapshot = d->snapshot;

	d->running = value_share(snapshot, d->cgroup, CPU_USAGE);
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		d->threads[i] =
			snapshot->available[i] ?
				ratio(d->samples.hists[i].sum_ns, d->span_ns) :
				NAN;

	/* Young waits only make up for those that began before the window. */
	for (size_t i = 0; i < NR_WAITING; i++)
		if (has_lasted(d, i))
			d->under_way[i] =
				ratio(under_way_ns(snapshot, &d->samples, i),
				      d->span_ns);
}

/*
 * Throttling that the module missed was booked as queueing, and blamed on an idle
 * CPU or on whoever ran. The kernel counts it for each CPU, so it is multiplied by
 * the threads that shared one, which shows in how they queued behind each other.
 */
static void reclaim_unseen(struct diagnosis *d)
{
	double *held = d->held;
	const double sharers =
		1 + or_zero(lesser(held[CPU_BOUND] / d->running, UINT16_MAX));
	const double missing =
		sharers *
		ratio(sub_saturating(d->unseen.kernel_ns, d->unseen.module_ns),
		      d->span_ns);
	const double idle =
		lesser(d->on_idle_cpu,
		       d->unseen.wholly ? ratio(d->unseen.idle_ns, d->span_ns) :
					  missing);
	const double others = d->unseen.wholly ? lesser(or_zero(missing - idle),
							held[NEIGHBOUR_BOUND]) :
						 0;

	d->on_idle_cpu -= idle;
	held[NEIGHBOUR_BOUND] -= others;
	held[QUOTA_BOUND] += idle + others;
}

static void split_runnable_time(struct diagnosis *d)
{
	const struct blame *unnamed = d->samples.unnamed;
	const struct others_split others = split_others(d->snapshot, d->cgroup);
	const uint64_t all = samples_blame_ns(&d->samples);
	const uint64_t explained =
		sub_saturating(all, add_saturating(unnamed[BLAME_UNKNOWN].ns,
						   others.unexplained_ns));
	const double queued = or_zero(d->threads[LOCKSTAT_WAKEUP]) +
			      or_zero(d->threads[LOCKSTAT_PREEMPT]);
	const double each_ns = queued * ratio(1, explained);
	const double kernel_throttled = or_zero(
		value_share(d->snapshot, d->quota_owner, CPU_THROTTLED));
	/* The best guess where blame has nothing to say. */
	const enum verdict likely =
		d->running >= MUCH_OF_SPAN ? CPU_BOUND : NEIGHBOUR_BOUND;
	double *held = d->held;

	held[CPU_BOUND] =
		each_ns * (double)add_saturating(unnamed[BLAME_SELF].ns,
						 others.inside_ns);
	held[BUDGET_BOUND] = each_ns * (double)unnamed[BLAME_BUDGET].ns;
	d->on_idle_cpu = each_ns * (double)unnamed[BLAME_IDLE].ns;
	d->behind_reader = each_ns * (double)unnamed[BLAME_READER].ns;
	held[explained ? NEIGHBOUR_BOUND : likely] +=
		or_zero(queued - held[CPU_BOUND] - held[BUDGET_BOUND] -
			d->on_idle_cpu - d->behind_reader);
	d->unexplained = 1 - ratio(explained, all);

	/* If it is unavailable, that may be for only a part of the window. */
	held[QUOTA_BOUND] =
		ratio(d->samples.hists[LOCKSTAT_THROTTLE].sum_ns, d->span_ns);
	if (d->unseen.kernel_ns)
		reclaim_unseen(d);

	if (d->under_way[WAITING_RUNNABLE] > queued + held[QUOTA_BOUND]) {
		held[kernel_throttled >= MUCH_OF_SPAN ? QUOTA_BOUND : likely] +=
			d->under_way[WAITING_RUNNABLE];
		d->unexplained = 1;
	}
}

/* One stopped job says nothing of a subtree whose other threads can run. */
static void count_halted(struct diagnosis *d)
{
	const uint64_t stopped = d->samples.waiting[WAITING_STOPPED].threads;
	const uint64_t frozen = d->samples.waiting[WAITING_FROZEN].threads;

	if (add_saturating(stopped, frozen) < d->nr_threads)
		return;
	d->held[STOPPED] = (double)stopped * d->under_way[WAITING_STOPPED];
	d->held[FROZEN] = (double)frozen * d->under_way[WAITING_FROZEN];
}

static bool outlasts(uint64_t age_ns, uint64_t window_ns)
{
	return age_ns >= max_u64(STUCK_NS, window_ns);
}

static bool has_busy_parks(const struct diagnosis *d)
{
	const struct hist *hists = d->samples.hists;
	const double *by_stacks = d->evidence.threads;

	if (hists[LOCKSTAT_PARK_HANDOFF].count <=
	    max_u64(hists[LOCKSTAT_LOCK_WAIT].count,
		    d->span_ns / (NSEC_PER_SEC / BUSY_PARKS_A_SECOND)))
		return false;
	if (has_stacks(d))
		return by_stacks[SLEEP_OTHER] >
		       greater(FEW_THREADS, by_stacks[SLEEP_LOCK] +
						    by_stacks[SLEEP_RESOURCE]);
	return snapshot_hinting(d->snapshot) != HINTED_THROUGHOUT &&
	       d->threads[LOCKSTAT_PARK_WAIT] >
		       or_zero(d->threads[LOCKSTAT_LOCK_WAIT]);
}

/* These two return the threads that slept on locks, and look for a deadlock. */
static double locks_by_snapshots(struct diagnosis *d)
{
	const struct samples *samples = &d->samples;

	d->deadlocked = outlasts(samples->waiting[WAITING_LOCK].oldest_ns,
				 snapshot_duration_ns(d->snapshot)) &&
			!samples->hists[LOCKSTAT_LOCK_WAIT].count;
	/* A handoff is runnable time, which has been counted. */
	return or_zero(d->threads[LOCKSTAT_LOCK_WAIT] -
		       d->threads[LOCKSTAT_LOCK_HANDOFF]) +
	       d->under_way[WAITING_LOCK];
}

static double locks_by_stacks(struct diagnosis *d)
{
	const struct evidence *evidence = &d->evidence;
	const uint64_t window_ns = min_u64(snapshot_duration_ns(d->snapshot),
					   d->testimony->duration_ns);
	/* Where stacks were lost, the module's own count may be the closer. */
	const double least = d->testimony->has_gaps ? locks_by_snapshots(d) : 0;

	d->lock = worst_suspect(evidence, SLEEP_LOCK);
	for (size_t i = evidence->nr; i--;) {
		const struct suspect *suspect = &evidence->suspects[i];

		if (suspect->main->cause != SLEEP_LOCK)
			continue;
		d->oldest_lock_ns =
			max_u64(d->oldest_lock_ns, suspect->oldest_ns);
		if (!suspect->ended &&
		    outlasts(suspect->oldest_ns, window_ns)) {
			d->deadlocked = true;
			d->stuck_lock = suspect;
		}
	}
	return greater(least, evidence->threads[SLEEP_LOCK]);
}

static void split_lock_time(struct diagnosis *d)
{
	const struct samples *samples = &d->samples;
	const double waiting = or_zero(d->threads[LOCKSTAT_LOCK_WAIT]);
	const double asleep = has_stacks(d) ? locks_by_stacks(d) :
					      locks_by_snapshots(d);
	const double kernel =
		ratio(samples_view_ns(samples, LOCKSTAT_VIEW_KERNEL_LOCK),
		      d->span_ns);
	const double convoy = samples_convoy_share(samples, CONVOY_THROTTLED) +
			      samples_convoy_share(samples, CONVOY_PREEMPTED);

	d->busy_parks = has_busy_parks(d);
	d->kernel_locks = kernel > asleep;
	if (d->kernel_locks) {
		d->held[LOCK_BOUND] = kernel;
		d->lock = worst_suspect(&d->evidence, SLEEP_KERNEL_LOCK);
	} else if (convoy >= 0.5 && waiting >= asleep / 2) {
		/* The share is of the waits that the module has booked. */
		d->held[LOCK_CONVOY] = asleep;
	} else {
		d->held[LOCK_BOUND] = asleep;
	}
}

static bool matters(const struct diagnosis *d, enum verdict cause, double least)
{
	if (cause == MEMORY_PRESSURE &&
	    value_growth(d->snapshot, d->cgroup, MEMORY_OOM_KILLS) > 0)
		return true;
	if (cause == CPU_BOUND &&
	    (d->saturated || d->held[cause] < MIN_OWN_THREADS))
		return d->saturated;
	if (cause == LOCK_BOUND && d->deadlocked)
		return true;
	if (cause == STOPPED || cause == FROZEN)
		return d->held[cause];
	return d->held[cause] >= greater(least, MIN_SHARE * d->active);
}

/* A convoy comes before the stalls that cause it, unless they dwarf it. */
static double weight(const struct diagnosis *d, enum verdict cause)
{
	return d->held[cause] * (cause == LOCK_CONVOY ? 2 : 1);
}

/* Among the findings from @first on. */
static void insert(struct diagnosis *d, size_t first, enum verdict cause)
{
	size_t i = d->nr_findings + d->nr_minor;

	for (; i > first && weight(d, d->findings[i - 1]) < weight(d, cause);
	     i--)
		d->findings[i] = d->findings[i - 1];
	d->findings[i] = cause;
}

static void rank_causes(struct diagnosis *d)
{
	d->active = isnan(d->running) ? ASSUMED_RUNNING : d->running;
	for (enum verdict cause = 0; cause < NR_CAUSES; cause++)
		if (cause != STOPPED && cause != FROZEN)
			d->active += d->held[cause];
	d->idle = d->active + d->on_idle_cpu < FEW_THREADS;
	for (enum waiting_state state = 0; state < NR_WAITING; state++)
		d->idle &= !has_lasted(d, state);

	for (enum verdict cause = 0; cause < NR_CAUSES; cause++) {
		if (matters(d, cause, MIN_THREADS)) {
			insert(d, 0, cause);
			d->nr_findings++;
		}
	}
	for (enum verdict cause = 0; cause < NR_CAUSES; cause++) {
		if (!matters(d, cause, MIN_THREADS) &&
		    matters(d, cause, FEW_THREADS)) {
			insert(d, d->nr_findings, cause);
			d->nr_minor++;
		}
	}
}

static bool has_enough_data(const struct diagnosis *d)
{
	const enum verdict cause = d->findings[0];

	if (d->span_ns < MIN_SPAN_NS)
		return false;
	/* The kernel's own counters come with no count of waits. */
	return !d->nr_findings || cause == MEMORY_PRESSURE ||
	       cause == IO_BOUND || cause == STOPPED || cause == FROZEN ||
	       d->saturated || d->deadlocked ||
	       d->held[cause] >= MUCH_OF_SPAN ||
	       samples_switches(&d->samples) >= MIN_WAITS;
}

void diagnose(struct diagnosis *diagnosis, const struct snapshot *snapshot,
	      const struct testimony *testimony, const struct cgroup *cgroup)
{
	struct diagnosis d = {
		.snapshot = snapshot,
		.cgroup = cgroup,
		.samples = subtree_samples(snapshot, cgroup),
		.span_ns = cgroup_span_ns(snapshot, cgroup),
		.testimony = testimony,
		.evidence = evidence_on(testimony, snapshot, cgroup),
	};

	find_limits(&d);
	survey_subtree(&d);
	count_threads(&d);
	d.saturated = d.running > SATURATED * d.cpus;
	split_runnable_time(&d);
	split_lock_time(&d);
	count_halted(&d);
	d.held[MEMORY_PRESSURE] =
		or_zero(value_share(snapshot, cgroup, MEMORY_SOME));
	/* Reading back what was reclaimed counts as both kinds of pressure. */
	d.held[IO_BOUND] = or_zero(value_share(snapshot, cgroup, IO_SOME) -
				   d.held[MEMORY_PRESSURE]);
	d.held[RESOURCE_BOUND] = d.evidence.threads[SLEEP_RESOURCE];
	d.held[PAUSE_BOUND] = d.evidence.threads[SLEEP_PAUSE];
	rank_causes(&d);

	if (has_enough_data(&d)) {
		d.verdict = d.nr_findings ? d.findings[0] : NOTHING_FOUND;
	} else {
		d.verdict = TOO_LITTLE_DATA;
		d.nr_findings = d.nr_minor = 0;
	}
	*diagnosis = d;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	samples_free(&diagnosis->samples);
	free(diagnosis->evidence.suspects);
	free(diagnosis->survey);
}

/* For each cgroup, the time that stacks show its own threads to have lost. */
static uint64_t *lost_asleep_ns(const struct snapshot *snapshot,
				const struct testimony *testimony)
{
	uint64_t *ns = xcalloc(snapshot->nr_cgroups, sizeof(*ns));

	for (size_t i = 0; i < testimony->nr; i++) {
		const struct statement *statement = &testimony->statements[i];
		const struct cgroup *cgroup =
			snapshot_find_row(snapshot, statement->row);

		if (cgroup && statement->cause != SLEEP_OTHER)
			ns[cgroup_index(snapshot, cgroup)] += statement->ns;
	}
	return ns;
}

const struct cgroup *worst_cgroup(const struct snapshot *snapshot,
				  const struct testimony *testimony)
{
	uint64_t *asleep_ns = lost_asleep_ns(snapshot, testimony);
	bool *has_children = xcalloc(snapshot->nr_cgroups, sizeof(bool));
	const struct cgroup *worst = snapshot->cgroups;
	double most = 0;

	for (size_t i = snapshot->nr_cgroups; i--;) {
		const struct cgroup *cgroup = &snapshot->cgroups[i];
		double ns = (double)max_u64(lost_ns(snapshot, &cgroup->own),
					    asleep_ns[i]);

		/* Pressure includes that of descendants. */
		for (int io = 0; !has_children[i] && io <= 1; io++)
			ns = greater(ns,
				     NSEC_PER_USEC *
					     value_growth(snapshot, cgroup,
							  io ? IO_SOME :
							       MEMORY_SOME));
		if (cgroup->parent)
			has_children[cgroup_index(snapshot, cgroup->parent)] =
				true;
		if (ns > most) {
			most = ns;
			worst = cgroup;
		}
	}
	free(has_children);
	free(asleep_ns);
	return worst;
}
