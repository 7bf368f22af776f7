// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/evidence.h"

#include <math.h>

#include "common/snapshot/names.h"
#include "common/units.h"

bool convoy_is_throttled(const struct diagnosis *d)
{
	return d->samples.convoy_ns[CONVOY_THROTTLED] >=
	       d->samples.convoy_ns[CONVOY_PREEMPTED];
}

void name_suspect(struct texts *texts, const char *label,
		  const struct suspect *suspect)
{
	const struct statement *main = suspect ? suspect->main : NULL;

	if (!main)
		return;
	say_whole(texts, "%s: %s, in %s (%s threads)", label, shown(main->name),
		  shown(main->process), format_mean(suspect->threads).text);
	if (*main->site && !streq(main->site, main->name))
		say_whole(texts, "Call site: %s", shown(main->site));
}

static void explain_quota(struct finding *f, const struct diagnosis *d)
{
	const struct cgroup *limit = d->binder;

	say(&f->evidence,
	    "%s threads on average were throttled by a CPU quota.",
	    format_mean(d->held[QUOTA_BOUND]).text);
	if (value_growth(d->snapshot, limit, CPU_NR_THROTTLED) > 0)
		say(&f->evidence,
		    "The limit of %s ran out in %s of %s periods.",
		    shown_name(limit),
		    format_count(limit->values[CPU_NR_THROTTLED]).text,
		    format_count(limit->values[CPU_NR_PERIODS]).text);
}

static void explain_neighbours(struct finding *f, const struct diagnosis *d)
{
	const struct culprit *worst = samples_worst_culprit(&d->samples, 0);

	say(&f->evidence,
	    "%s threads on average queued for a CPU behind other cgroups.",
	    format_mean(d->held[NEIGHBOUR_BOUND]).text);
	if (!worst)
		return;
	f->is_rough = blame_is_rough(worst->blame);
	say(&f->evidence, "%s ran during %s%s of the queueing that ended.",
	    shown_at(d->snapshot, worst->path), f->is_rough ? "~" : "",
	    format_percent(
		    ratio(worst->blame.ns, samples_blame_ns(&d->samples)))
		    .text);
}

static void explain_cpu(struct finding *f, const struct diagnosis *d)
{
	say(&f->evidence,
	    "%s threads on average queued for a CPU behind its own threads.",
	    format_mean(d->held[CPU_BOUND]).text);
	if (!isnan(d->running))
		say(&f->evidence, "It used %s of its CPUs%s.",
		    format_percent(d->running * ratio(1, d->cpus)).text,
		    d->saturated || d->held[QUOTA_BOUND] >= FEW_THREADS ?
			    "" :
			    ", so its work comes in bursts or is pinned to a few");
}

static void explain_locks(struct finding *f, const struct diagnosis *d)
{
	const struct hist *waits = &d->samples.hists[LOCKSTAT_LOCK_WAIT];

	if (d->held[LOCK_BOUND] &&
	    (!d->deadlocked || d->lock != d->stuck_lock)) {
		say(&f->evidence, "%s threads on average waited for %s.",
		    format_mean(d->held[LOCK_BOUND]).text,
		    d->kernel_locks ? "the kernel's locks" :
				      "a lock to be released");
		name_suspect(&f->evidence, "Lock", d->lock);
	}
	if (d->deadlocked)
		say(&f->evidence,
		    "No %s ended, and one outlasts the window: a deadlock, or a holder that is stuck.",
		    d->stuck_lock ? "wait for the lock below" : "lock wait");
	name_suspect(&f->evidence, "Stuck lock", d->stuck_lock);
	if (waits->count && !d->kernel_locks && !has_stacks(d))
		say(&f->evidence, "%s waits ended, after %s on average.",
		    format_count(waits->count).text,
		    format_duration(waits->sum_ns / waits->count).text);
}

static void explain_convoy(struct finding *f, const struct diagnosis *d)
{
	const bool throttled = convoy_is_throttled(d);

	say(&f->evidence,
	    "%s threads on average waited for a lock, at least %s of the time behind a thread that %s. Fix that first, and the lock afterwards.",
	    format_mean(d->held[LOCK_CONVOY]).text,
	    format_percent(samples_convoy_share(&d->samples,
						throttled ? CONVOY_THROTTLED :
							    CONVOY_PREEMPTED))
		    .text,
	    throttled ? "a CPU quota held" : "was queued for a CPU");
	name_suspect(&f->evidence, "Lock", d->lock);
}

static void explain_resource(struct finding *f, const struct diagnosis *d)
{
	say(&f->evidence,
	    "%s threads on average waited for a pool, a semaphore or room in a queue.",
	    format_mean(d->held[RESOURCE_BOUND]).text);
	name_suspect(&f->evidence, "Resource",
		     worst_suspect(&d->evidence, SLEEP_RESOURCE));
}

static void explain_pause(struct finding *f, const struct diagnosis *d)
{
	say(&f->evidence,
	    "%s threads on average were stopped by their runtime, for garbage collection or another safepoint. This is not one of the application's locks.",
	    format_mean(d->held[PAUSE_BOUND]).text);
	name_suspect(&f->evidence, "Pause",
		     worst_suspect(&d->evidence, SLEEP_PAUSE));
}

static void explain_memory(struct finding *f, const struct diagnosis *d)
{
	const uint64_t kills = d->cgroup->values[MEMORY_OOM_KILLS];

	say(&f->evidence, "Threads stalled on memory for %s of the time.",
	    format_percent(d->held[MEMORY_PRESSURE]).text);
	if (kills)
		say(&f->evidence, "Processes killed for lack of memory: %s.",
		    format_count(kills).text);
}

static void explain_io(struct finding *f, const struct diagnosis *d)
{
	say(&f->evidence, "Threads stalled on block I/O for %s of the time.",
	    format_percent(value_share(d->snapshot, d->cgroup, IO_SOME)).text);
}

static void explain_budget(struct finding *f, const struct diagnosis *d)
{
	say(&f->evidence,
	    "%s real-time or deadline threads on average waited because their own budget was spent. No neighbour and no cpu.max is the cause.",
	    format_mean(d->held[BUDGET_BOUND]).text);
	say(&f->evidence,
	    "A deadline thread's budget is its runtime. Real-time threads must leave a part of each second to ordinary ones: see kernel.sched_rt_runtime_us, and from Linux 6.12 the fair server.");
}

static void explain_halt(struct finding *f, const struct diagnosis *d)
{
	const bool frozen = f->verdict == FROZEN;
	const struct waiting *waiting =
		&d->samples.waiting[frozen ? WAITING_FROZEN : WAITING_STOPPED];

	say(&f->evidence,
	    "At the end, %s thread%s had been %s for up to %s, and none could run.",
	    format_count(waiting->threads).text,
	    waiting->threads == 1 ? "" : "s", frozen ? "frozen" : "stopped",
	    format_duration(waiting->oldest_ns).text);
	say(&f->evidence,
	    frozen ?
		    "A freezer does that: cgroup.freeze here or above, as 'docker pause' and 'systemctl freeze' set it." :
		    "A signal such as SIGSTOP does that, or a debugger.");
}

static void explain_quiet(struct finding *f, const struct diagnosis *d)
{
	if (d->snapshot->platform.counts_threads && !d->nr_threads)
		say(&f->evidence,
		    "It hardly ran, and had no threads at the end.");
	else if (has_stacks(d))
		say(&f->evidence,
		    "It hardly ran: there is too little data to tell what would limit it under load.");
	else
		say(&f->evidence,
		    "It hardly ran. It may be idle, or stuck on a lock that only stacks show.");
}

static void explain_nothing(struct finding *f, const struct diagnosis *d)
{
	if (d->idle)
		explain_quiet(f, d);
	else if (d->nr_minor)
		say(&f->evidence,
		    "No measured wait blocks enough threads to be the verdict.");
	else
		say(&f->evidence, "No measured wait takes much of its time.");
	if (!d->busy_parks)
		name_suspect(&f->evidence, "Longest unexplained sleep",
			     worst_suspect(&d->evidence, SLEEP_OTHER));
	if (d->running > 0.9)
		say(&f->evidence,
		    "It used %s CPUs. One thread that never sleeps would look like this; see 'top -H'.",
		    format_mean(d->running).text);
}

static void explain_lack(struct finding *f, const struct diagnosis *d)
{
	say(&f->evidence, "Its threads got a CPU %s times in %s.",
	    format_count(samples_switches(&d->samples)).text,
	    format_duration(d->span_ns).text);
}

void give_evidence(struct finding *finding, const struct diagnosis *diagnosis)
{
	static void (*const explain[])(struct finding *,
				       const struct diagnosis *) = {
		[QUOTA_BOUND] = explain_quota,
		[NEIGHBOUR_BOUND] = explain_neighbours,
		[CPU_BOUND] = explain_cpu,
		[LOCK_BOUND] = explain_locks,
		[LOCK_CONVOY] = explain_convoy,
		[MEMORY_PRESSURE] = explain_memory,
		[IO_BOUND] = explain_io,
		[RESOURCE_BOUND] = explain_resource,
		[PAUSE_BOUND] = explain_pause,
		[BUDGET_BOUND] = explain_budget,
		[STOPPED] = explain_halt,
		[FROZEN] = explain_halt,
		[NOTHING_FOUND] = explain_nothing,
		[TOO_LITTLE_DATA] = explain_lack,
	};

	explain[finding->verdict](finding, diagnosis);
}
