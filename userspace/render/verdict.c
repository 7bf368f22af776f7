// SPDX-License-Identifier: GPL-2.0
#include "render/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "common/escape.h"
#include "common/units.h"
#include "compute/paths.h"
#include "compute/quota.h"
#include "render/parts.h"

#define INDENT 2
#define say(out, ...) print_wrapped(out, INDENT, __VA_ARGS__)

static bool convoy_is_throttled(const struct diagnosis *d)
{
	return d->samples.convoy_ns[CONVOY_THROTTLED] >=
	       d->samples.convoy_ns[CONVOY_PREEMPTED];
}

static char *report_command(const char *report, const char *path,
			    const struct inquiry *inquiry)
{
	return xasprintf("lockstat %s --cgroup %s%s", report, path,
			 inquiry->same_window);
}

static char *trace_command(const char *path)
{
	return xasprintf(
		"lockstat-trace record --cgroup %s --duration 10s && lockstat-trace locks",
		path);
}

static char *choose_command(const struct diagnosis *d, enum verdict verdict,
			    const char *path, const struct inquiry *inquiry)
{
	switch (verdict) {
	case QUOTA_BOUND:
		return report_command("throttle", path, inquiry);
	case NEIGHBOUR_BOUND:
		return report_command("blame", path, inquiry);
	case LOCK_CONVOY:
		return report_command(convoy_is_throttled(d) ? "throttle" :
							       "blame",
				      path, inquiry);
	case CPU_BOUND:
		return xasprintf("perf record -ag -e cpu-clock -G %s sleep 10",
				 path);
	case LOCK_BOUND:
	case RESOURCE_BOUND:
	case PAUSE_BOUND:
		return trace_command(path);
	case MEMORY_PRESSURE:
		return xasprintf("cat " CGROUP_USUAL_MOUNT "%s/memory.stat",
				 path);
	case IO_BOUND:
		return xstrdup("iostat -xz 1");
	case NOTHING_FOUND:
		return d->busy_parks ? trace_command(path) : NULL;
	default:
		return xasprintf("lockstat diagnose --cgroup %s --interval 30s",
				 path);
	}
}

char *next_command(const struct diagnosis *diagnosis, enum verdict verdict,
		   const struct inquiry *inquiry)
{
	char *path = shell_word(diagnosis->cgroup->path);
	char *command = choose_command(diagnosis, verdict, path, inquiry);

	free(path);
	return command;
}

size_t list_unexamined(const struct diagnosis *diagnosis,
		       const char *names[MAX_UNEXAMINED])
{
	const struct snapshot *snapshot = diagnosis->snapshot;
	const struct cgroup *cgroup = diagnosis->cgroup;
	size_t nr = 0;

	names[nr++] = "network";
	names[nr++] = "downstream services";
	names[nr++] = "garbage collection";
	if (diagnosis->evidence.has_go)
		names[nr++] = "goroutines' locks";
	if (isnan(diagnosis->running))
		names[nr++] = "CPU use";
	if (diagnosis->busy_parks || !snapshot->available[LOCKSTAT_LOCK_WAIT])
		names[nr++] = "locks";
	else if (!has_stacks(diagnosis))
		names[nr++] = "locks that only stacks show";
	if (isnan(value_growth(snapshot, cgroup, MEMORY_SOME)))
		names[nr++] = "memory";
	if (isnan(value_growth(snapshot, cgroup, IO_SOME)))
		names[nr++] = "I/O";
	return nr;
}

static void explain_quota(FILE *out, const struct diagnosis *d)
{
	const struct cgroup *owner = d->quota_owner;
	char *path;

	say(out, "A CPU quota held %s threads on average.",
	    format_mean(d->held[QUOTA_BOUND]).text);
	if (!(value_growth(d->snapshot, owner, CPU_NR_THROTTLED) > 0))
		return;
	path = escape_name(owner->path);
	say(out, "The limit of %s ran out in %s of %s periods.", path,
	    format_count(owner->values[CPU_NR_THROTTLED]).text,
	    format_count(owner->values[CPU_NR_PERIODS]).text);
	free(path);
}

static void explain_neighbours(FILE *out, const struct diagnosis *d)
{
	say(out, "%s threads on average queued for a CPU behind other cgroups.",
	    format_mean(d->held[NEIGHBOUR_BOUND]).text);
}

static void name_worst_neighbour(FILE *out, const struct samples *samples,
				 struct marks *marks)
{
	const struct culprit *worst = samples_worst_culprit(samples, 0);
	char *path;

	if (!worst)
		return;
	path = escape_name(worst->path);
	say(out, "%s ran during %s of the queueing that ended.", path,
	    format_blame_share(worst->blame, samples_blame_ns(samples), marks)
		    .text);
	free(path);
}

static void explain_cpu(FILE *out, const struct diagnosis *d)
{
	say(out,
	    "%s threads on average queued for a CPU behind its own threads.",
	    format_mean(d->held[CPU_BOUND]).text);
	if (!isnan(d->running))
		say(out, "It used %s of its CPUs%s.",
		    format_percent(d->running * ratio(1, d->cpus)).text,
		    d->saturated ?
			    "" :
			    ", so its work comes in bursts or is pinned to a few");
}

/* Never wrapped, so that a name can be searched for. */
static void name_suspect(FILE *out, const char *label,
			 const struct suspect *suspect)
{
	char *name, *site, *process;

	if (!suspect)
		return;
	name = escape_name(suspect->main->name);
	site = escape_name(suspect->main->site);
	process = escape_name(suspect->main->process);
	fprintf(out, "%*s%s: %s, in %s (%s threads)\n", INDENT, "", label, name,
		process, format_mean(suspect->threads).text);
	if (*site && !streq(site, name))
		fprintf(out, "%*sCall site: %s\n", INDENT, "", site);
	free(name);
	free(site);
	free(process);
}

static void explain_locks(FILE *out, const struct diagnosis *d)
{
	const struct hist *waits = &d->samples.hists[LOCKSTAT_LOCK_WAIT];

	if (d->held[LOCK_BOUND] &&
	    (!d->deadlocked || d->lock != d->stuck_lock)) {
		say(out, "%s threads on average waited for %s.",
		    format_mean(d->held[LOCK_BOUND]).text,
		    d->kernel_locks ? "the kernel's locks" :
				      "a lock to be released");
		name_suspect(out, "Lock", d->lock);
	}
	if (d->deadlocked)
		say(out,
		    "No %s ended, and one outlasts the window: a deadlock, or a holder that is stuck.",
		    d->stuck_lock ? "wait for the lock below" : "lock wait");
	name_suspect(out, "Stuck lock", d->stuck_lock);
	if (waits->count && !d->kernel_locks && !has_stacks(d))
		say(out, "%s waits ended, after %s on average.",
		    format_count(waits->count).text,
		    format_duration(waits->sum_ns / waits->count).text);
}

static void explain_convoy(FILE *out, const struct diagnosis *d)
{
	const bool throttled = convoy_is_throttled(d);

	say(out,
	    "%s threads on average waited for a lock, at least %s of the time behind a thread that %s. Mend that before the lock.",
	    format_mean(d->held[LOCK_CONVOY]).text,
	    format_percent(samples_convoy_share(&d->samples,
						throttled ? CONVOY_THROTTLED :
							    CONVOY_PREEMPTED))
		    .text,
	    throttled ? "a CPU quota held" : "was queued for a CPU");
	name_suspect(out, "Lock", d->lock);
}

static void explain_resource(FILE *out, const struct diagnosis *d)
{
	say(out,
	    "%s threads on average waited for a pool, a semaphore or room in a queue.",
	    format_mean(d->held[RESOURCE_BOUND]).text);
	name_suspect(out, "Resource",
		     worst_suspect(&d->evidence, SLEEP_RESOURCE));
}

static void explain_pause(FILE *out, const struct diagnosis *d)
{
	say(out,
	    "%s threads on average were stopped by their runtime, for garbage collection or another safepoint. This is no lock of the application's.",
	    format_mean(d->held[PAUSE_BOUND]).text);
	name_suspect(out, "Pause", worst_suspect(&d->evidence, SLEEP_PAUSE));
}

static void explain_memory(FILE *out, const struct diagnosis *d)
{
	const uint64_t kills = d->cgroup->values[MEMORY_OOM_KILLS];

	say(out, "Threads stalled on memory for %s of the time.",
	    format_percent(d->held[MEMORY_PRESSURE]).text);
	if (kills)
		say(out, "Processes killed for lack of it: %s.",
		    format_count(kills).text);
}

static void explain_io(FILE *out, const struct diagnosis *d)
{
	say(out, "Threads stalled on block I/O for %s of the time.",
	    format_percent(value_share(d->snapshot, d->cgroup, IO_SOME)).text);
}

static void explain_nothing(FILE *out, const struct diagnosis *d)
{
	const char *names[MAX_UNEXAMINED];
	const size_t nr = list_unexamined(d, names);
	char list[MAX_UNEXAMINED * 32], *end = list;

	if (!d->idle)
		say(out, "No wait that was measured takes much of its time.");
	else if (has_stacks(d))
		say(out,
		    "It hardly ran: there is too little data to tell what would limit it under load.");
	else
		say(out,
		    "It hardly ran. It may be idle, or stuck on a lock that only stacks show.");
	if (!d->busy_parks)
		name_suspect(out, "Longest unexplained sleep",
			     worst_suspect(&d->evidence, SLEEP_OTHER));
	if (d->running > 0.9)
		say(out,
		    "It used %s CPUs. One thread that never sleeps would look like this; see 'top -H'.",
		    format_mean(d->running).text);
	for (size_t i = 0; i < nr; i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""), names[i]);
	say(out, "Not examined: %s.", list);
}

static void explain_lack(FILE *out, const struct diagnosis *d)
{
	say(out, "Its threads got a CPU %s times in %s.",
	    format_count(samples_switches(&d->samples)).text,
	    format_duration(d->span_ns).text);
}

static void print_finding(FILE *out, const char *label,
			  const struct diagnosis *d, enum verdict verdict,
			  const struct inquiry *inquiry, struct marks *marks)
{
	static void (*const explain[])(FILE *, const struct diagnosis *) = {
		[QUOTA_BOUND] = explain_quota,
		[NEIGHBOUR_BOUND] = explain_neighbours,
		[CPU_BOUND] = explain_cpu,
		[LOCK_BOUND] = explain_locks,
		[LOCK_CONVOY] = explain_convoy,
		[MEMORY_PRESSURE] = explain_memory,
		[IO_BOUND] = explain_io,
		[RESOURCE_BOUND] = explain_resource,
		[PAUSE_BOUND] = explain_pause,
		[NOTHING_FOUND] = explain_nothing,
		[TOO_LITTLE_DATA] = explain_lack,
	};
	char *command = next_command(d, verdict, inquiry);

	if (verdict == TOO_LITTLE_DATA)
		fputs("No verdict: too little data\n", out);
	else
		fprintf(out, "%s: %s\n", label, verdict_names[verdict]);
	explain[verdict](out, d);
	if (verdict == NEIGHBOUR_BOUND)
		name_worst_neighbour(out, &d->samples, marks);
	/* Never wrapped, so that it can be pasted. */
	if (command && verdict != NOTHING_FOUND)
		fprintf(out, "%*sNext: %s\n", INDENT, "", command);
	free(command);
}

static void print_busy_parks(FILE *out, const struct diagnosis *d,
			     const struct inquiry *inquiry)
{
	char *trace = next_command(d, NOTHING_FOUND, inquiry);

	if (has_stacks(d)) {
		fputs("Some sleeps cannot be judged\n", out);
		say(out,
		    "%s threads on average slept where no rule explains it. A healthy thread pool looks like that, and so does a lock that lockstat does not know.",
		    format_mean(d->evidence.threads[SLEEP_OTHER]).text);
		name_suspect(out, "Longest",
			     worst_suspect(&d->evidence, SLEEP_OTHER));
	} else {
		fputs("Locks cannot be judged from snapshots\n", out);
		say(out,
		    "Most futex sleeps are busy parks. A JVM's monitors, Python's GIL and a healthy thread pool all look like that; their stacks tell them apart.");
	}
	fprintf(out, "%*sNext: %s\n", INDENT, "", trace);
	free(trace);
}

static void print_blind_spots(FILE *out, const struct diagnosis *d)
{
	if (d->evidence.has_go)
		print_wrapped(out, 0, GO_LOCKS_UNSEEN);
	if (d->testimony->has_gaps)
		print_wrapped(
			out, 0,
			"Some stacks were lost, so locks, resources and pauses may hold more threads.");
	if (has_stacks(d))
		return;
	print_wrapped(
		out, 0, "Not judged, for lack of stacks (%s): %s.",
		d->testimony->absence,
		snapshot_hinting(d->snapshot) == HINTED_THROUGHOUT ?
			"PostgreSQL's row locks, pools, pauses, and deadlocks in a runtime's own locks. Goroutines' locks are never seen" :
			"the locks of JVMs, Python and databases, pools, and pauses. Goroutines' locks are never seen");
}

void verdict_print(FILE *out, const struct diagnosis *diagnosis,
		   const struct inquiry *inquiry, struct marks *marks)
{
	print_finding(out, "Verdict", diagnosis, diagnosis->verdict, inquiry,
		      marks);
	for (size_t i = 1; i < diagnosis->nr_findings; i++)
		print_finding(out, "Also", diagnosis, diagnosis->findings[i],
			      inquiry, marks);
	if (diagnosis->busy_parks)
		print_busy_parks(out, diagnosis, inquiry);
	print_blind_spots(out, diagnosis);
}
