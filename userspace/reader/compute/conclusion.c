// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/conclusion.h"

#include <math.h>
#include <stdlib.h>

#include "common/snapshot/folded.h"
#include "common/snapshot/names.h"
#include "common/units.h"
#include "reader/compute/caveats.h"
#include "reader/compute/contest.h"
#include "reader/compute/doubts.h"
#include "reader/compute/evidence.h"
#include "reader/compute/quota.h"

const char *const confidence_names[NR_CONFIDENCES] = {
	[CONFIDENCE_HIGH] = "high",
	[CONFIDENCE_MEDIUM] = "medium",
	[CONFIDENCE_LOW] = "low",
};

static char *report_command(const char *report, const struct diagnosis *d,
			    const struct inquiry *inquiry)
{
	return xasprintf("lockstat %s %s%s", report, option_for(d->cgroup),
			 inquiry->same_window);
}

static char *trace_command(const struct diagnosis *d)
{
	return xasprintf(
		"lockstat-trace record %s --duration 10s && lockstat-trace locks",
		option_for(d->cgroup));
}

static char *next_command(const struct diagnosis *d, enum verdict verdict,
			  const struct inquiry *inquiry)
{
	const struct cgroup *cgroup = d->cgroup;

	switch (verdict) {
	case QUOTA_BOUND:
		return report_command("throttle", d, inquiry);
	case NEIGHBOUR_BOUND:
		return report_command("blame", d, inquiry);
	case LOCK_CONVOY:
		return report_command(convoy_is_throttled(d) ? "throttle" :
							       "blame",
				      d, inquiry);
	case CPU_BOUND:
		return xasprintf("perf record -ag -e cpu-clock -G %s sleep 10",
				 quoted(cgroup->path));
	case LOCK_BOUND:
	case RESOURCE_BOUND:
	case PAUSE_BOUND:
		return trace_command(d);
	case MEMORY_PRESSURE:
		return xasprintf("cat %s", quoted_file(cgroup, "memory.stat"));
	case IO_BOUND:
		return xstrdup("iostat -xz 1");
	case BUDGET_BOUND:
		return xasprintf(
			"find %s -name cgroup.threads -exec cat {} + | xargs -n1 chrt --pid",
			quoted_file(cgroup, ""));
	case STOPPED:
		return xasprintf(
			"find %s -name cgroup.procs -exec cat {} + | xargs ps -o pid,stat,args",
			quoted_file(cgroup, ""));
	case FROZEN:
		return xasprintf("cat %s",
				 quoted_file(cgroup, "cgroup.events"));
	case NOTHING_FOUND:
		return d->busy_parks ? trace_command(d) : NULL;
	default:
		return xasprintf("lockstat diagnose %s --interval 30s",
				 option_for(cgroup));
	}
}

/* They are the ones that 'throttle' and 'blame' give for the same subtree. */
static void find_remedies(struct finding *finding, const struct diagnosis *d)
{
	const bool convoy = finding->verdict == LOCK_CONVOY;

	if (finding->verdict == QUOTA_BOUND ||
	    (convoy && convoy_is_throttled(d))) {
		struct quota_advice advice;

		if (!d->binder)
			return;
		advice = quota_advise(d->snapshot, d->survey, d->binder);
		finding->remedies = advice.remedies;
		if (advice.verdict == QUOTA_CHANGED)
			say(&finding->evidence,
			    "That limit changed during the window, so no new one is advised.");
		texts_free(&advice.evidence);
	} else if (finding->verdict == NEIGHBOUR_BOUND) {
		struct contest_advice advice =
			contest_advise(d->snapshot, d->cgroup, &d->samples);

		finding->remedies = advice.remedies;
		for (size_t i = 0; i < advice.remarks.nr; i++)
			say(&finding->evidence, "%s",
			    advice.remarks.list[i].words);
		texts_free(&advice.remarks);
	}
}

static void add_finding(struct conclusion *c, enum verdict verdict,
			const struct inquiry *inquiry)
{
	const struct diagnosis *d = c->diagnosis;
	const bool is_minor = c->nr >= c->nr_major;
	struct finding *finding = &c->findings[c->nr++];

	finding->verdict = verdict;
	finding->threads = verdict < NR_CAUSES ? d->held[verdict] : 0;
	finding->next_command = next_command(d, verdict, inquiry);
	give_evidence(finding, d);
	raise_doubts(finding, d);
	/* A convoy that comes first has given its quota's already. */
	if (!is_minor &&
	    !(verdict == QUOTA_BOUND && d->verdict == LOCK_CONVOY &&
	      c->findings->remedies.nr))
		find_remedies(finding, d);
}

static void list_unexamined(struct texts *names, const struct diagnosis *d)
{
	const struct snapshot *snapshot = d->snapshot;

	say(names, "network");
	say(names, "downstream services");
	say(names, "garbage collection");
	if (d->evidence.has_go)
		say(names, "goroutines' locks");
	if (isnan(d->running))
		say(names, "CPU use");
	if (d->busy_parks || !snapshot->available[LOCKSTAT_LOCK_WAIT])
		say(names, "locks");
	else if (!has_stacks(d))
		say(names, "locks that only stacks show");
	if (isnan(value_growth(snapshot, d->cgroup, MEMORY_SOME)))
		say(names, "memory");
	if (isnan(value_growth(snapshot, d->cgroup, IO_SOME)))
		say(names, "I/O");
}

static void remark_on_parks(struct texts *spots, const struct diagnosis *d)
{
	char *trace = trace_command(d);

	if (has_stacks(d)) {
		say(spots,
		    "Some sleeps cannot be judged. %s threads on average slept where no rule explains it. A healthy thread pool looks like that, and so does a lock that lockstat does not know.",
		    format_mean(d->evidence.threads[SLEEP_OTHER]).text);
		name_suspect(spots, "Longest",
			     worst_suspect(&d->evidence, SLEEP_OTHER));
	} else {
		say(spots,
		    "Locks cannot be judged from snapshots. Most futex sleeps are short and frequent, and of no known lock. A JVM's monitors, Python's GIL and a healthy thread pool all look like that; their stacks tell them apart.");
	}
	/* That verdict has it as its next command. */
	if (d->verdict != NOTHING_FOUND)
		say_whole(spots, "To see them: %s", trace);
	free(trace);
}

static void remark_on_sleeps(struct texts *spots, const struct diagnosis *d)
{
	if (d->busy_parks)
		remark_on_parks(spots, d);
	if (d->evidence.has_go)
		say(spots, GO_LOCKS_UNSEEN);
	if (d->testimony->has_gaps)
		say(spots, STACKS_LOST);
	if (!has_stacks(d))
		say(spots, "Not judged, for lack of stacks (%s): %s.",
		    shown(d->testimony->absence),
		    snapshot_hinting(d->snapshot) == HINTED_THROUGHOUT ?
			    "PostgreSQL's row locks, pools, pauses, and deadlocks in a runtime's own locks. Goroutines' locks are never seen" :
			    "the locks of JVMs, Python and databases, pools, and pauses. Goroutines' locks are never seen");
}

static void list_blind_spots(struct texts *spots, const struct diagnosis *d,
			     const struct inquiry *inquiry)
{
	const uint64_t folded = folded_below(d->snapshot, d->cgroup);

	remark_on_sleeps(spots, d);
	remark_on_mount(spots, d->snapshot);
	remark_on_platform(spots, d->snapshot);
	if (d->behind_reader >= FEW_THREADS)
		say(spots,
		    "%s threads on average queued behind lockstat itself, which is not counted as a neighbour.",
		    format_mean(d->behind_reader).text);
	if (!d->snapshot->is_window)
		say(spots,
		    "Totals cannot show CPU use, memory or I/O; use a window for those.");
	if (folded)
		say(spots,
		    "This includes %" PRIu64
		    " folded below it, whose own limits are not known.",
		    folded);
	if (inquiry->chosen_for_user && d->cgroup->parent)
		say(spots,
		    "This is the cgroup that loses most time; --cgroup, --unit or --pod picks another.");
}

static bool is_a_doubt(const struct conclusion *c, const char *words)
{
	for (size_t i = 0; i < c->nr; i++)
		for (size_t j = 0; j < c->findings[i].doubts.nr; j++)
			if (streq(c->findings[i].doubts.list[j].words, words))
				return true;
	return false;
}

/* What lowers a finding's confidence is said there, and only there. */
static void drop_repeats(struct conclusion *c)
{
	struct texts *spots = &c->blind_spots;
	size_t kept = 0;

	for (size_t i = 0; i < spots->nr; i++) {
		if (is_a_doubt(c, spots->list[i].words))
			free(spots->list[i].words);
		else
			spots->list[kept++] = spots->list[i];
	}
	spots->nr = kept;
}

void conclude(struct conclusion *conclusion, const struct diagnosis *diagnosis,
	      const struct inquiry *inquiry)
{
	const struct diagnosis *d = diagnosis;
	struct conclusion *c = conclusion;

	*c = (struct conclusion){
		.diagnosis = d,
		.resources = resources_of(d),
		.peak = find_peak(d->snapshot, &d->cgroup, 1),
		.nr_major = max_u64(d->nr_findings, 1),
	};
	if (!d->nr_findings)
		add_finding(c, d->verdict, inquiry);
	for (size_t i = 0; i < d->nr_findings + d->nr_minor; i++)
		add_finding(c, d->findings[i], inquiry);

	list_unexamined(&c->unexamined, d);
	if (d->verdict == NOTHING_FOUND) {
		say(&c->findings->evidence, "Not examined:");
		for (size_t i = 0; i < c->unexamined.nr; i++)
			say_more(&c->findings->evidence, " %s%s",
				 c->unexamined.list[i].words,
				 i + 1 < c->unexamined.nr ? "," : ".");
	}
	list_blind_spots(&c->blind_spots, d, inquiry);
	drop_repeats(c);
	if (*inquiry->same_window)
		c->same_command = report_command("diagnose", d, inquiry);
}

void conclusion_free(struct conclusion *conclusion)
{
	for (size_t i = 0; i < conclusion->nr; i++) {
		struct finding *finding = &conclusion->findings[i];

		texts_free(&finding->evidence);
		texts_free(&finding->doubts);
		remedies_free(&finding->remedies);
		free(finding->next_command);
	}
	texts_free(&conclusion->unexamined);
	texts_free(&conclusion->blind_spots);
	free(conclusion->same_command);
}
