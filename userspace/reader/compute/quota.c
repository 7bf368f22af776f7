// SPDX-License-Identifier: GPL-2.0
/*
 * The advised quota lets every CPU that was throttled run on to the end of its period:
 * the old quota, plus throttled_usec / nr_throttled, plus 20%. It is never more than
 * the cgroup's CPUs. Limits above or below that would then bind are raised too.
 */
#include "reader/compute/quota.h"

#include <stdlib.h>

#include "common/snapshot/names.h"
#include "common/units.h"

/* Use above these shares of the quota is steady: overall, and while active. */
#define STEADY_OVERALL 0.85
#define STEADY_WHILE_ACTIVE 0.95
#define HEADROOM 1.2
/* A pool that is smaller than this many times the advised one gains too little. */
#define LARGE_POOL 1.75
/* Of a limit's throttled time, what one cgroup must have for it to be its pool's. */
#define MOST 0.8
/* The kernel takes no quota above 2^44 us, and no period above a second. */
#define MAX_QUOTA_USEC (UINT64_C(1) << 44)
#define MAX_PERIOD_USEC 1000000

const char *const quota_verdict_names[] = {
	[QUOTA_STEADY] = "steady",
	[QUOTA_BURSTY] = "bursty",
	[QUOTA_CHANGED] = "changed",
	[QUOTA_NEEDS_WINDOW] = "needs-window",
};

struct adviser {
	const struct snapshot *snapshot;
	const struct cgroup *cgroup;
	const struct below *below;
	/* The CPUs that it may run on. */
	uint64_t cpus;
	struct quota_advice advice;
};

static uint64_t divide_up(uint64_t value, uint64_t divisor)
{
	return (value + divisor - 1) / divisor;
}

static bool is_steady(const struct cgroup *cgroup, double used_cpus)
{
	const uint64_t *values = cgroup->values;

	return used_cpus >= STEADY_OVERALL * quota_cpus(cgroup) ||
	       ratio(values[CPU_USAGE], values[CPU_NR_PERIODS]) >=
		       STEADY_WHILE_ACTIVE * values[CPU_QUOTA];
}

static bool has_usable_quota(const struct cgroup *cgroup)
{
	const uint64_t *values = cgroup->values;

	return values[CPU_QUOTA] && values[CPU_QUOTA] <= MAX_QUOTA_USEC &&
	       values[CPU_PERIOD] && values[CPU_PERIOD] <= MAX_PERIOD_USEC;
}

static uint64_t cpus_of(const struct snapshot *snapshot,
			const struct cgroup *cgroup)
{
	return min_u64(cgroup_cpus(snapshot, cgroup), UINT16_MAX);
}

static void size_quota(struct adviser *a)
{
	const uint64_t *values = a->cgroup->values;
	const uint64_t quota = values[CPU_QUOTA], period = values[CPU_PERIOD];
	const uint64_t most = max_u64(quota, a->cpus * period);
	/* Enough for every CPU that was held to have run on to the period's end. */
	const uint64_t wanted = min_u64(
		most,
		add_saturating(quota,
			       values[CPU_THROTTLED] /
				       max_u64(values[CPU_NR_THROTTLED], 1)));
	struct quota_advice *advice = &a->advice;

	advice->wanted_cpus = ratio(wanted, period);
	advice->percent =
		divide_up(min_u64((uint64_t)(HEADROOM * 100 * (double)wanted),
				  100 * most),
			  period);
	advice->quota_usec = divide_up(advice->percent * period, 100);
	advice->millicores = 10 * advice->percent;
}

static void raise_too(const struct adviser *a, struct remedy *remedy,
		      const struct cgroup *limit, uint64_t percent)
{
	const uint64_t period = limit->values[CPU_PERIOD];

	percent = min_u64(percent, 100 * cpus_of(a->snapshot, limit));
	/* A pod's limit follows from its containers'. */
	if (!has_usable_quota(limit) || is_kubelets(limit) ||
	    divide_up(percent * period, 100) <= limit->values[CPU_QUOTA])
		return;
	say_more(
		&remedy->text,
		" The limit of %s would then bind, so raise that to %.2f CPUs too.",
		shown_name(limit), ratio(percent, 100));
	remedy_write(remedy, limit, "cpu.max", "%" PRIu64 " %" PRIu64,
		     divide_up(percent * period, 100), period);
}

/*
 * The limits above must leave room for the new quota, beside all else that they hold.
 * Those below must let it reach the cgroup that was held.
 */
static void raise_other_limits(const struct adviser *a, struct remedy *remedy)
{
	const uint64_t percent = a->advice.percent;
	const double added = ratio(percent, 100) - a->advice.used_cpus;
	const struct cgroup *up = a->cgroup->parent;

	for (int i = 0; up && i < MAX_LEVELS; i++, up = up->parent)
		raise_too(a, remedy, up,
			  max_u64(percent,
				  round_u64(100 * (value_share(a->snapshot, up,
							       CPU_USAGE) +
						   added))));
	up = a->below->worst;
	for (int i = 0; up && up != a->cgroup && i < MAX_LEVELS;
	     i++, up = up->parent)
		raise_too(a, remedy, up, percent);
}

static void advise_quota(struct adviser *a)
{
	const struct snapshot *snapshot = a->snapshot;
	const struct cgroup *cgroup = a->cgroup;
	struct quota_advice *advice = &a->advice;
	const double spare =
		(double)snapshot->cpus -
		value_share(snapshot, snapshot->cgroups, CPU_USAGE);
	struct remedy *remedy;

	if (quota_cpus(cgroup) >= (double)a->cpus)
		return;
	remedy = remedy_add(&advice->remedies, RAISE_QUOTA, cgroup);
	if (is_kubelets(cgroup))
		say(&remedy->text, "Raise limits.cpu to %" PRIu64 "m",
		    advice->millicores);
	else
		say(&remedy->text, "Raise the quota to %.2f CPUs",
		    ratio(advice->percent, 100));
	say_more(&remedy->text,
		 advice->percent == 100 * a->cpus ?
			 ", which is all the CPUs that it may use." :
			 ".");
	if (!is_kubelets(cgroup) && is_systemd_unit(cgroup))
		say_more(
			&remedy->text,
			" To make that last under systemd, set CPUQuota=%" PRIu64
			"%% on the unit.",
			advice->percent);
	raise_other_limits(a, remedy);
	if (advice->verdict == QUOTA_STEADY &&
	    spare < (advice->wanted_cpus - advice->used_cpus) / 2)
		say_more(
			&remedy->text,
			" The host had too little idle time to supply that, so it will then compete with its neighbours.");
	remedy_write(remedy, cgroup, "cpu.max", "%" PRIu64 " %" PRIu64,
		     advice->quota_usec, cgroup->values[CPU_PERIOD]);
	remedy_finish(remedy, snapshot);
}

/*
 * A burst is at most one more quota. Work that needs three or more is throttled
 * in most of its periods, and so uses at most one and a half for each period
 * throttled.
 */
static void advise_burst(struct adviser *a)
{
	const struct cgroup *cgroup = a->cgroup;
	const uint64_t *values = cgroup->values;
	const uint64_t quota = values[CPU_QUOTA];
	struct remedy *remedy;

	if (a->advice.verdict != QUOTA_BURSTY || is_kubelets(cgroup) ||
	    !cgroup->known[CPU_BURST] || values[CPU_BURST] > quota / 2 ||
	    ratio(values[CPU_USAGE], max_u64(values[CPU_NR_THROTTLED], 1)) <=
		    1.5 * (double)quota)
		return;
	a->advice.burst_usec = quota;
	remedy = remedy_add(&a->advice.remedies, ALLOW_BURST, cgroup);
	say(&remedy->text,
	    "Keep the average cap, and allow bursts. That helps only with bursts of up to %s of CPU time.",
	    format_duration(2 * quota * NSEC_PER_USEC).text);
	remedy_write(remedy, cgroup, "cpu.max.burst", "%" PRIu64, quota);
	remedy_finish(remedy, a->snapshot);
}

/* At least this many wanted a CPU at once. */
static double count_busy(const struct adviser *a, const struct cgroup *pool)
{
	const uint64_t *values = a->cgroup->values;
	const double held_usec =
		ratio(pool->own.hists[LOCKSTAT_THROTTLE].sum_ns, NSEC_PER_USEC);
	const double active_usec =
		ratio(samples_runnable_ns(&pool->own), NSEC_PER_USEC) +
		(double)pool->own_usage_usec;
	const double on_each_cpu = held_usec * ratio(1, values[CPU_THROTTLED]);
	const double in_all = active_usec * ratio(1, values[CPU_NR_PERIODS]) *
			      ratio(1, values[CPU_PERIOD]);

	return in_all > on_each_cpu ? in_all : on_each_cpu;
}

/* The most that cannot drain the quota, if they can do the work; or one more. */
static uint64_t size_pool(const struct adviser *a)
{
	const uint64_t *values = a->cgroup->values;
	const uint64_t whole = values[CPU_QUOTA] / values[CPU_PERIOD];

	return whole && a->advice.used_cpus <= STEADY_OVERALL * (double)whole ?
		       whole :
		       divide_up(values[CPU_QUOTA], values[CPU_PERIOD]);
}

static void name_settings(struct remedy *remedy, uint64_t threads)
{
	const struct pool_setting *known = remedy->cgroup->pool;

	if (known) {
		say_more(&remedy->text, " For %s, that is '%s%" PRIu64 "'.",
			 known->name, known->setting, threads);
		if (known->governs)
			say_more(
				&remedy->text,
				" It sizes only %s, so size the program's own pools or processes too.",
				known->governs);
		return;
	}
	say_more(&remedy->text, " Set the size of its pool, or");
	for (size_t i = 0; i < nr_pool_settings; i++)
		say_more(&remedy->text, " '%s%" PRIu64 "' for %s%s",
			 pool_settings[i].setting, threads,
			 pool_settings[i].name,
			 i + 1 < nr_pool_settings ? "," : ".");
}

static void advise_threads(struct adviser *a)
{
	const struct cgroup *pool = a->below->worst;
	const uint64_t threads = size_pool(a);
	const bool drains = (double)threads > quota_cpus(a->cgroup);
	struct remedy *remedy;

	if (!pool || pool->removed ||
	    ratio(pool->own.hists[LOCKSTAT_THROTTLE].sum_ns,
		  a->below->held_ns) < MOST ||
	    (drains && count_busy(a, pool) < LARGE_POOL * (double)threads))
		return;
	a->advice.max_threads = threads;
	remedy = remedy_add(&a->advice.remedies, FEWER_THREADS, pool);
	say(&remedy->text,
	    "Keep the quota, and run at most %" PRIu64
	    " busy thread%s at once%s%s. The work gets no more CPU time, but its threads stall less.",
	    threads, threads == 1 ? "" : "s", pool == a->cgroup ? "" : " in ",
	    pool == a->cgroup ? "" : shown_name(pool));
	name_settings(remedy, threads);
}

static void explain(struct adviser *a)
{
	struct quota_advice *advice = &a->advice;
	const double allowed = quota_cpus(a->cgroup);

	switch (advice->verdict) {
	case QUOTA_STEADY:
		say(&advice->evidence,
		    "Verdict: steady demand above the quota. It used %.2f of its %.2f CPUs, and its threads were ready to use %.2f. That is a lower bound: work that queued behind them is not seen.",
		    advice->used_cpus, allowed, advice->wanted_cpus);
		break;
	case QUOTA_BURSTY:
		say(&advice->evidence,
		    "Verdict: the quota is enough on average, but bursts use it up. It used %.2f of its %.2f CPUs, but in the throttled periods its threads were ready to use %.2f.",
		    advice->used_cpus, allowed, advice->wanted_cpus);
		break;
	case QUOTA_CHANGED:
		say(&advice->evidence,
		    "No verdict: the limit changed during the window. Measure again.");
		break;
	case QUOTA_NEEDS_WINDOW:
		say(&advice->evidence,
		    "No verdict: cpu.stat counts from the cgroup's creation, not from the module's load. Measure a window with --interval.");
		break;
	}
	if (advice->unseen.kernel_ns) {
		char *text = describe_unseen(a->snapshot, advice->unseen);

		say(&advice->evidence, "%s", text);
		free(text);
	}
}

static void advise(struct adviser *a)
{
	struct quota_advice *advice = &a->advice;
	bool takes_all;

	advice->used_cpus =
		ratio(a->cgroup->values[CPU_USAGE],
		      cgroup_span_ns(a->snapshot, a->cgroup) / NSEC_PER_USEC);
	advice->verdict = is_steady(a->cgroup, advice->used_cpus) ?
				  QUOTA_STEADY :
				  QUOTA_BURSTY;
	size_quota(a);

	/* A pool that would take every CPU was sized by the host, not by its work. */
	takes_all = advice->percent >= 100 * a->cpus;
	if (takes_all)
		advise_threads(a);
	advise_quota(a);
	advise_burst(a);
	if (!takes_all)
		advise_threads(a);
}

struct quota_advice quota_advise(const struct snapshot *snapshot,
				 const struct below *survey,
				 const struct cgroup *cgroup)
{
	struct adviser a = {
		.snapshot = snapshot,
		.cgroup = cgroup,
		.below = &survey[cgroup_index(snapshot, cgroup)],
		.cpus = cpus_of(snapshot, cgroup),
		.advice.unseen = find_unseen(snapshot, survey, cgroup),
	};

	if (!snapshot->is_window)
		a.advice.verdict = QUOTA_NEEDS_WINDOW;
	else if (cgroup->limit_changed || !has_usable_quota(cgroup))
		a.advice.verdict = QUOTA_CHANGED;
	else
		advise(&a);
	explain(&a);
	return a.advice;
}

void quota_advice_free(struct quota_advice *advice)
{
	texts_free(&advice->evidence);
	remedies_free(&advice->remedies);
}
