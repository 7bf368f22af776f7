// SPDX-License-Identifier: GPL-2.0
/*
 * By Little's law, the time spent in a kind of wait, divided by the span, is the
 * mean number of threads in it. That puts every cause on one scale.
 */
#include "compute/diagnosis.h"

#include <math.h>
#include <stdlib.h>

#include "common/units.h"
#include "common/util.h"
#include "compute/others.h"
#include "compute/quota.h"
#include "compute/view.h"

/* A cause matters from this many threads, and this share of the active ones. */
#define MIN_THREADS 0.01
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
	[TOO_LITTLE_DATA] = NULL,
};

/* The greater of two, of which only @a must be known. */
static double greater(double a, double b)
{
	return b > a ? b : a;
}

static double or_zero(double value)
{
	return greater(0, value);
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

uint64_t memory_limit(const struct cgroup *cgroup)
{
	const uint64_t high = cgroup->values[MEMORY_HIGH];
	const uint64_t max = cgroup->values[MEMORY_MAX];

	return high && max ? min_u64(high, max) : high | max;
}

static void find_limits(struct diagnosis *d)
{
	for (const struct cgroup *up = d->cgroup; up; up = up->parent) {
		if (!d->cpus)
			d->cpus = up->values[CPUSET_CPUS];
		/* A limit that binds counts for more than a nearer one. */
		if (d->quota_owner ?
			    quota_binds(up) && !quota_binds(d->quota_owner) :
			    quota_binds(up) || up->values[CPU_QUOTA])
			d->quota_owner = up;
		if (!d->memory_owner && memory_limit(up))
			d->memory_owner = up;
	}
	if (!d->cpus)
		d->cpus = d->snapshot->cpus;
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
		if (waiting_is_stuck(&d->samples, i) ||
		    d->samples.waiting[i].oldest_ns >= d->span_ns / 2)
			d->under_way[i] =
				ratio(under_way_ns(snapshot, &d->samples, i),
				      d->span_ns);
}

static void split_runnable_time(struct diagnosis *d)
{
	const struct blame *unnamed = d->samples.unnamed;
	const struct others_split others = split_others(d->snapshot, d->cgroup);
	const uint64_t all = samples_blame_ns(&d->samples);
	const uint64_t explained =
		sub_saturating(all, add_saturating(unnamed[BLAME_UNKNOWN].ns,
						   others.unexplained_ns));
	const double own =
		ratio(add_saturating(unnamed[BLAME_SELF].ns, others.inside_ns),
		      explained);
	const double idle = ratio(unnamed[BLAME_IDLE].ns, explained);
	const double queued = or_zero(d->threads[LOCKSTAT_WAKEUP]) +
			      or_zero(d->threads[LOCKSTAT_PREEMPT]);
	const double kernel_throttled = or_zero(
		value_share(d->snapshot, d->quota_owner, CPU_THROTTLED));
	/* The best guess where blame has nothing to say. */
	const enum verdict likely =
		d->running >= MUCH_OF_SPAN ? CPU_BOUND : NEIGHBOUR_BOUND;
	double *held = d->held;

	if (explained) {
		held[CPU_BOUND] = queued * own;
		held[NEIGHBOUR_BOUND] = queued * or_zero(1 - own - idle);
	} else {
		held[likely] = queued;
	}

	held[QUOTA_BOUND] = d->threads[LOCKSTAT_THROTTLE];
	if (isnan(held[QUOTA_BOUND])) {
		/* The time is in the other two, blamed on whoever ran. */
		held[QUOTA_BOUND] =
			queued < kernel_throttled ? queued : kernel_throttled;
		held[NEIGHBOUR_BOUND] =
			or_zero(held[NEIGHBOUR_BOUND] - held[QUOTA_BOUND]);
	}

	if (d->under_way[WAITING_RUNNABLE] > queued + held[QUOTA_BOUND])
		held[kernel_throttled >= MUCH_OF_SPAN ? QUOTA_BOUND : likely] +=
			d->under_way[WAITING_RUNNABLE];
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
		       greater(MIN_THREADS, by_stacks[SLEEP_LOCK] +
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
	const double kernel = or_zero(d->threads[LOCKSTAT_KERNEL_SPIN]) +
			      or_zero(d->threads[LOCKSTAT_KERNEL_SLEEP]);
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

static bool matters(const struct diagnosis *d, enum verdict cause,
		    double active)
{
	if (cause == MEMORY_PRESSURE &&
	    value_growth(d->snapshot, d->cgroup, MEMORY_OOM_KILLS) > 0)
		return true;
	if (cause == CPU_BOUND &&
	    (d->saturated || d->held[cause] < MIN_OWN_THREADS))
		return d->saturated;
	if (cause == LOCK_BOUND && d->deadlocked)
		return true;
	return d->held[cause] >= greater(MIN_THREADS, MIN_SHARE * active);
}

/* A convoy comes before the stalls that cause it, unless they dwarf it. */
static double weight(const struct diagnosis *d, enum verdict cause)
{
	return d->held[cause] * (cause == LOCK_CONVOY ? 2 : 1);
}

static void rank_causes(struct diagnosis *d)
{
	double active = isnan(d->running) ? ASSUMED_RUNNING : d->running;

	for (enum verdict cause = 0; cause < NR_CAUSES; cause++)
		active += d->held[cause];
	d->idle = active < MIN_THREADS;

	for (enum verdict cause = 0; cause < NR_CAUSES; cause++) {
		size_t i = d->nr_findings;

		if (!matters(d, cause, active))
			continue;
		for (; i && weight(d, d->findings[i - 1]) < weight(d, cause);
		     i--)
			d->findings[i] = d->findings[i - 1];
		d->findings[i] = cause;
		d->nr_findings++;
	}
}

static bool has_enough_data(const struct diagnosis *d)
{
	const enum verdict cause = d->findings[0];

	if (d->span_ns < MIN_SPAN_NS)
		return false;
	/* The kernel's own counters come with no count of waits. */
	return !d->nr_findings || cause == MEMORY_PRESSURE ||
	       cause == IO_BOUND || d->saturated || d->deadlocked ||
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
	count_threads(&d);
	d.saturated = d.running > SATURATED * d.cpus;
	split_runnable_time(&d);
	split_lock_time(&d);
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
		d.nr_findings = 0;
	}
	*diagnosis = d;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	samples_free(&diagnosis->samples);
	free(diagnosis->evidence.suspects);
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
