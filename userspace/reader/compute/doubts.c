// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/doubts.h"

#include <math.h>
#include <stdlib.h>

#include "common/snapshot/folded.h"
#include "common/units.h"
#include "reader/compute/caveats.h"

/* The shares of the evidence that may be missing, for each step down. */
#define SOME 0.1
#define HALF 0.5
/* Drops are counted for the whole host, and may all be this subtree's. */
#define FEW_DROPS 0.01

static void lower_to(struct finding *f, enum confidence confidence)
{
	if (confidence > f->confidence)
		f->confidence = confidence;
}

#define doubt(f, confidence, ...)                                              \
	(lower_to(f, confidence), say(&(f)->doubts, __VA_ARGS__))

static enum confidence by_share(double missing)
{
	return missing >= HALF ? CONFIDENCE_LOW : CONFIDENCE_MEDIUM;
}

/* Does it rest on who held the CPU? */
static bool is_of_blame(const struct finding *f)
{
	return f->verdict == NEIGHBOUR_BOUND || f->verdict == CPU_BOUND;
}

static bool is_of_stacks(const struct finding *f)
{
	return f->verdict == LOCK_BOUND || f->verdict == LOCK_CONVOY ||
	       f->verdict == RESOURCE_BOUND || f->verdict == PAUSE_BOUND;
}

/* Its share of the host's waits, or 0 if that is too small to matter. */
static double notable_share(const struct drop *drop, uint64_t booked)
{
	const double share =
		ratio(drop->count, add_saturating(booked, drop->count));

	/* Every load has some of these, and they stop by themselves. */
	if (has_suffix(drop->reason, "before_load"))
		return 0;
	/* A full table loses all the waits of some threads. */
	return share >= FEW_DROPS || streq(drop->reason, "task_table_full") ?
		       share :
		       0;
}

static bool is_of_kernel_locks(const struct drop *drop)
{
	return streq(drop->reason, "kernel_lock");
}

bool has_notable_drops(const struct snapshot *snapshot)
{
	const uint64_t booked = snapshot_switches(snapshot);

	for (size_t i = 0; i < snapshot->nr_drops; i++)
		if (!is_of_kernel_locks(&snapshot->drops[i]) &&
		    notable_share(&snapshot->drops[i], booked))
			return true;
	return false;
}

static void doubt_drops(struct finding *f, const struct diagnosis *d)
{
	const struct snapshot *snapshot = d->snapshot;
	const uint64_t booked = snapshot_switches(snapshot);

	for (size_t i = 0; i < snapshot->nr_drops; i++) {
		const struct drop *drop = &snapshot->drops[i];
		const double share = notable_share(drop, booked);

		if (share && (!is_of_kernel_locks(drop) ||
			      (d->kernel_locks && f->verdict == LOCK_BOUND)))
			doubt(f,
			      share >= SOME ? CONFIDENCE_LOW :
					      CONFIDENCE_MEDIUM,
			      "The module dropped %s waits on this host (%s), and counted %s. Some may have been this cgroup's.",
			      format_count(drop->count).text,
			      shown(drop->reason), format_count(booked).text);
	}
}

static void doubt_rows(struct finding *f, const struct diagnosis *d)
{
	const struct snapshot *snapshot = d->snapshot;
	const double stray = ratio(lost_ns(snapshot, &snapshot->overflow),
				   snapshot_duration_ns(snapshot));
	const double share = stray / (stray + (f->threads ?: d->active));
	const uint64_t folded = folded_below(snapshot, d->cgroup);

	if (d->cgroup->parent && stray >= FEW_THREADS && share >= SOME)
		doubt(f, by_share(share),
		      "%s threads on average waited in " CATCH_ALL_NAME
		      ", which names no cgroup. They may have been this cgroup's.",
		      format_mean(stray).text);
	if (folded && (is_of_blame(f) || f->verdict == NOTHING_FOUND))
		doubt(f, CONFIDENCE_MEDIUM,
		      "The limits of the folded cgroups below it are not timed, so their throttling counts as queueing.");
}

static void doubt_blame(struct finding *f, const struct diagnosis *d)
{
	if (is_of_blame(f) && f->threads >= FEW_THREADS &&
	    d->unexplained >= SOME)
		doubt(f, by_share(d->unexplained),
		      "For %s of its queueing it is unknown who held the CPU, so the split between its own threads and neighbours is a guess.",
		      format_percent(d->unexplained).text);
	if (f->verdict == NOTHING_FOUND && d->on_idle_cpu >= 5 * FEW_THREADS &&
	    d->on_idle_cpu >= SOME * d->active)
		doubt(f, CONFIDENCE_LOW,
		      "%s threads on average waited for a CPU that was idle. It may have been slow to wake, or held idle by something that was not seen.",
		      format_mean(d->on_idle_cpu).text);
}

static void doubt_quotas(struct finding *f, const struct diagnosis *d)
{
	const struct snapshot *snapshot = d->snapshot;
	const char *reason = snapshot->unavailable_reason[LOCKSTAT_THROTTLE];

	if (d->unseen.kernel_ns &&
	    (f->verdict == QUOTA_BOUND || is_of_blame(f))) {
		char *text = describe_unseen(snapshot, d->unseen);

		doubt(f, CONFIDENCE_MEDIUM, "%s", text);
		free(text);
	} else if (!snapshot->available[LOCKSTAT_THROTTLE] &&
		   !(reason && streq(reason, "no_cfs_bandwidth")) &&
		   isnan(d->running) &&
		   (is_of_blame(f) || f->verdict == NOTHING_FOUND)) {
		doubt(f, CONFIDENCE_LOW,
		      "Neither the module nor cpu.stat can tell whether it was throttled.");
	}
}

static void doubt_platform(struct finding *f, const struct diagnosis *d)
{
	const size_t before = f->doubts.nr;

	if (is_of_blame(f) || f->verdict == NOTHING_FOUND ||
	    (f->verdict == BUDGET_BOUND &&
	     d->snapshot->platform.core_scheduled))
		remark_on_platform(&f->doubts, d->snapshot);
	if (f->verdict == NOTHING_FOUND)
		remark_on_mount(&f->doubts, d->snapshot);
	if (f->doubts.nr > before)
		lower_to(f, CONFIDENCE_MEDIUM);
}

static void doubt_sleeps(struct finding *f, const struct diagnosis *d)
{
	const struct waiting *blocked = &d->samples.waiting[WAITING_BLOCKED];

	if (d->testimony->has_gaps &&
	    (is_of_stacks(f) || f->verdict == NOTHING_FOUND))
		doubt(f, CONFIDENCE_MEDIUM, STACKS_LOST);
	if (f->verdict != NOTHING_FOUND)
		return;
	if (has_lasted(d, WAITING_BLOCKED))
		doubt(f, CONFIDENCE_LOW,
		      "At the end, %s of its threads had been in an uninterruptible sleep (state D), for up to %s.",
		      format_count(blocked->threads).text,
		      format_duration(blocked->oldest_ns).text);
	if (d->busy_parks)
		doubt(f, CONFIDENCE_LOW,
		      "Many of its sleeps may be waits for a lock.");
	else if (!has_stacks(d) || d->evidence.has_go)
		doubt(f, CONFIDENCE_MEDIUM,
		      "Some kinds of lock could not be seen.");
}

void raise_doubts(struct finding *finding, const struct diagnosis *diagnosis)
{
	const enum verdict verdict = finding->verdict;

	if (verdict == TOO_LITTLE_DATA)
		finding->confidence = CONFIDENCE_LOW;
	/* These rest on no booked wait. */
	if (verdict == STOPPED || verdict == FROZEN ||
	    verdict == MEMORY_PRESSURE || verdict == IO_BOUND)
		return;
	doubt_quotas(finding, diagnosis);
	doubt_blame(finding, diagnosis);
	doubt_drops(finding, diagnosis);
	doubt_rows(finding, diagnosis);
	doubt_platform(finding, diagnosis);
	doubt_sleeps(finding, diagnosis);
}
