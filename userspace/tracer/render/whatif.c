// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/whatif.h"

#include <math.h>
#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "tracer/analysis/ranks.h"
#include "tracer/render/activity.h"
#include "tracer/render/doubt.h"
#include "tracer/render/heading.h"
#include "tracer/render/spans.h"

#define BAR_COLUMNS 40
/* With fewer, p99 is that of under ten requests. */
#define FEW_REQUESTS 1000

static const struct {
	const char *what, *remedy;
} unmodelled_kinds[NR_UNMODELLED] = {
	[UNMODELLED_LOCK] = { "waits for locks that the log does not mark",
			      "Add lock:NAME rows or spans for their critical sections." },
	[UNMODELLED_KERNEL_LOCK] = { "waits for kernel locks",
				     "'lockstat-trace locks' names them." },
	[UNMODELLED_PEER] = { "sleeps that another thread ended, as in a call to an asynchronous worker or a full queue",
			      "End the stage before such a wait, and log the other thread's work as a stage." },
	[UNMODELLED_NEIGHBOUR] = { "waits for a CPU that another cgroup held",
				   "'lockstat blame' names the neighbour." },
	[UNMODELLED_QUOTA] = { "throttling by a quota that is unknown, or not the same for all workers",
			       "'lockstat throttle' sizes each quota." },
	[UNMODELLED_GAP] = { "gaps that no span covers",
			     "Log what happens between the stages." },
};

struct figure format_objective(struct objective objective)
{
	struct figure figure;

	if (objective.kind == OBJECTIVE_MISS)
		snprintf(figure.text, sizeof(figure.text), "miss:%.20s",
			 format_duration(objective.deadline_ns).text);
	else
		snprintf(figure.text, sizeof(figure.text), "%s",
			 objective_name(objective));
	return figure;
}

struct figure format_objective_value(struct objective objective, double value)
{
	struct figure figure;

	if (objective.kind == OBJECTIVE_RATE)
		snprintf(figure.text, sizeof(figure.text), "%.20s/s",
			 format_mean(value).text);
	else if (objective.kind == OBJECTIVE_RETRIES)
		snprintf(figure.text, sizeof(figure.text), "%.2fx", value);
	else if (objective.kind == OBJECTIVE_MISS)
		snprintf(figure.text, sizeof(figure.text), "%.20s%%",
			 format_mean(100 * value).text);
	else
		figure = format_duration(round_u64(value));
	return figure;
}

uint64_t workers_at(const struct whatif *whatif,
		    const struct candidate *candidate, size_t point)
{
	const struct pool *pool = &whatif->workload->pools[candidate->target];

	return round_u64((double)pool->nr_workers *
			 candidate->points[point].factor);
}

struct figure format_change(const struct whatif *whatif,
			    const struct candidate *candidate, size_t point)
{
	struct figure figure;

	if (candidate->knob == KNOB_WORKERS)
		return format_count(workers_at(whatif, candidate, point));
	snprintf(figure.text, sizeof(figure.text), "%+.0f%%",
		 100 * (candidate->points[point].factor - 1));
	return figure;
}

const char *verdict_words(enum verdict verdict)
{
	static const char *const words[] = {
		[VERDICT_HELPS] = "helps",
		[VERDICT_FLAT] = "flat: not worth the work",
		[VERDICT_HARMFUL] = "harmful",
	};

	return words[verdict];
}

double curves_ceiling(const struct whatif *whatif, size_t top)
{
	double ceiling = whatif->fit.baseline;

	for (size_t i = 0; i < top && i < whatif->nr_candidates; i++)
		for (size_t p = 0; p < whatif->candidates[i].nr_points; p++)
			ceiling = fmax(ceiling,
				       whatif->candidates[i].points[p].value);
	return ceiling ?: 1;
}

static struct figure format_shift(double from, double to)
{
	struct figure figure = { "-" };

	if (from)
		snprintf(figure.text, sizeof(figure.text), "%+.1f%%",
			 100 * (to - from) / from);
	return figure;
}

static void print_machine(FILE *out, const struct workload *workload)
{
	const struct machine *machine = &workload->machine;
	const struct recorded_cgroup *limit = machine->limit;
	const size_t nr_workers = workload->log ? workload->log->workers.nr :
						  workload->nr_pools;

	fprintf(out, "Model: %zu %s%s on %zu CPU%s, with ", nr_workers,
		workload->log ? "worker" : "thread", nr_workers == 1 ? "" : "s",
		machine->nr_cpus, machine->nr_cpus == 1 ? "" : "s");
	if (limit)
		fprintf(out, "a quota of %s in each %s\n\n",
			format_duration(limit->quota_ns).text,
			format_duration(limit->period_ns).text);
	else
		fputs("no quota\n\n", out);
}

static void print_fit(FILE *out, const struct fit *fit)
{
	struct table *table = table_new((const char *[]){
		"UNCHANGED", ">MEASURED", ">MODEL", ">ERROR", "", NULL });

	for (size_t i = 0; i < fit->nr_checks; i++) {
		const struct fit_check *check = &fit->checks[i];
		const struct objective objective = check->objective;

		table_cell(table, "%s", format_objective(objective).text);
		table_cell(
			table, "%s",
			format_objective_value(objective, check->measured).text);
		table_cell(
			table, "%s",
			format_objective_value(objective, check->modelled).text);
		table_cell(table, "%s",
			   format_shift(check->measured, check->modelled).text);
		table_cell(table, "%s", check->passed ? "" : "too far off");
	}
	table_print(table, out);
	if (isnan(fit->request_error))
		print_wrapped(out, 0,
			      "Waits that cannot be modelled make %s of it.",
			      format_percent(fit->unmodelled_share).text);
	else
		print_wrapped(
			out, 0,
			"The median request is off by %s. Waits that cannot be modelled make %s of the tail.",
			format_percent(fit->request_error).text,
			format_percent(fit->unmodelled_share).text);
}

/* NULL if there is none. */
static const char *worst_unmarked_lock(const struct workload *workload)
{
	const uint64_t *worst = NULL;

	for (size_t i = 0; i < workload->unmarked_locks.nr; i++) {
		const uint64_t *ns = workload->unmarked_locks.values[i];

		worst = !worst || *ns > *worst ? ns : worst;
	}
	return worst ? map_key(worst) : NULL;
}

char *explain_refusal(const struct whatif *whatif)
{
	const struct workload *workload = whatif->workload;
	const char *lock = NULL;
	size_t most = 0;

	if (fit_is_good(&whatif->fit))
		return NULL;
	if (whatif->fit.covers_tail && !workload->log)
		return xstrdup(
			"The unchanged replay does not reproduce the run. It shares the CPUs fairly among all threads, and knows of a lock only while some thread slept on it. Priorities, threads that are pinned, a quota that changed, and a busy neighbour in the same cgroup, such as the recorder, all break that.");
	if (whatif->fit.covers_tail)
		return xstrdup(
			"The model does not reproduce the measured latencies. It has each pool take its work from one queue, in order and at once. Batching, polling, priorities, a queue for each worker, requests that are missing from the log, and locks held outside it all break that.");
	for (size_t i = 0; i < NR_UNMODELLED; i++)
		if (workload->unmodelled_ns[i] > workload->unmodelled_ns[most])
			most = i;
	if (!workload->log && most == UNMODELLED_PEER)
		return xstrdup(
			"Too much of the run is due to sleeps that a thread outside the recording ended. Record a cgroup that holds both sides; 'why' names the other.");
	if (most == UNMODELLED_LOCK)
		lock = worst_unmarked_lock(workload);
	return xasprintf(
		"Too much of the %s is due to waits that cannot be modelled, mostly %s%s%s. %s",
		workload->log ? "tail" : "run", unmodelled_kinds[most].what,
		lock ? ", above all " : "", lock ?: "",
		unmodelled_kinds[most].remedy);
}

static void print_ranking(FILE *out, const struct whatif *whatif, size_t nr)
{
	const struct objective objective = whatif->objective;
	const double baseline = whatif->fit.baseline;
	struct table *table = table_new(
		whatif->has_efforts ?
			(const char *[]){ "CANDIDATE", ">CHANGE", ">ESTIMATE",
					  ">EFFECT", ">DAYS", ">RISK",
					  ">GAIN A DAY", "VERDICT", NULL } :
			(const char *[]){ "CANDIDATE", ">CHANGE", ">ESTIMATE",
					  ">EFFECT", "VERDICT", NULL });

	for (size_t i = 0; i < nr; i++) {
		const struct candidate *candidate = &whatif->candidates[i];
		const size_t last = candidate->nr_points - 1;
		const double value = candidate->points[last].value;

		table_name(table, candidate->name);
		table_cell(table, "%s%s",
			   candidate->knob == KNOB_WORKERS ? "to " : "",
			   format_change(whatif, candidate, last).text);
		table_cell(table, "%s",
			   format_objective_value(objective, value).text);
		table_cell(table, "%s", format_shift(baseline, value).text);
		if (candidate->days) {
			table_cell(table, "%g", candidate->days);
			table_cell(table, "%g", candidate->risk);
			table_cell(table, "%s",
				   candidate->verdict != VERDICT_HELPS ?
					   "-" :
					   format_objective_value(
						   objective,
						   candidate_score(candidate))
						   .text);
		} else if (whatif->has_efforts) {
			for (size_t cell = 0; cell < 3; cell++)
				table_cell(table, "-");
		}
		table_cell(table, "%s%s", verdict_words(candidate->verdict),
			   candidate->is_optimistic ? ", perhaps less" : "");
	}
	table_print(table, out);
}

static void add_bar(struct table *table, const struct whatif *whatif,
		    const char *change, double value, double ceiling)
{
	char bar[BAR_COLUMNS + 1] = "";

	memset(bar, '#', round_u64(BAR_COLUMNS * value / ceiling));
	table_cell(table, "%s", change);
	table_cell(table, "%s",
		   format_objective_value(whatif->objective, value).text);
	table_cell(table, "|%s", bar);
}

static void print_curves(FILE *out, const struct whatif *whatif, size_t nr)
{
	struct table *table = table_new(
		(const char *[]){ "CURVE", ">CHANGE", ">ESTIMATE", "", NULL });
	const double ceiling = curves_ceiling(whatif, nr);

	table_cell(table, "unchanged");
	add_bar(table, whatif, "", whatif->fit.baseline, ceiling);
	for (size_t i = 0; i < nr; i++) {
		const struct candidate *candidate = &whatif->candidates[i];

		for (size_t p = 0; p < candidate->nr_points; p++) {
			table_name(table, p ? "" : candidate->name);
			add_bar(table, whatif,
				format_change(whatif, candidate, p).text,
				candidate->points[p].value, ceiling);
		}
	}
	table_print(table, out);
}

/* What the recording cannot show, and which way that bends the curves. */
static void print_blind_spots(FILE *out, const struct whatif *whatif, size_t nr)
{
	const struct workload *workload = whatif->workload;
	bool optimistic = false, has_lock = false;

	for (size_t i = 0; i < nr; i++) {
		optimistic |= whatif->candidates[i].is_optimistic;
		has_lock |= whatif->candidates[i].knob == KNOB_HOLD;
	}
	if (optimistic)
		print_wrapped(
			out, 0,
			"Perhaps less: more threads would run at once than did. A lock that was always free left no trace, and might then make them wait.");
	if (has_lock)
		print_wrapped(
			out, 0,
			"A lock's time counts only while some thread slept on it, so its fix may gain more.");
	if (workload->nr_open_ended)
		print_wrapped(
			out, 0,
			"%zu of the threads seem to have run until they were told to stop. The run does not wait for those.",
			workload->nr_open_ended);
	print_cpu_gap(out, workload->traced->recording);
}

static void print_retries(FILE *out, const struct retrying *retrying)
{
	const struct retry *retry = &retrying->retry;

	if (!retry->tries)
		return;
	print_wrapped(
		out, 0,
		"With a timeout of %s and up to %" PRIu32
		" tr%s, the service would get %.2f tries for each request, and %s of the requests would fail.",
		format_duration(retry->timeout_ns).text, retry->tries,
		retry->tries == 1 ? "y" : "ies", retrying->amplification,
		format_percent(retrying->failed_share).text);
	if (retry->tries > 1)
		print_wrapped(
			out, 0,
			"It can serve about %s tries a second. So above %s requests a second, a retry storm feeds itself once a stall has begun it. The recorded load of %s is %s that.",
			format_mean(retrying->capacity).text,
			format_mean(storm_load(retrying)).text,
			format_mean(retrying->load).text,
			retrying->load > storm_load(retrying) ? "above" :
								"below");
	putc('\n', out);
}

static void print_candidates(FILE *out, const struct whatif *whatif, size_t top)
{
	const size_t nr = min_u64(top, whatif->nr_candidates);
	const struct span_log *log = whatif->workload->log;

	if (!whatif->nr_candidates) {
		fputs("There is no function, sleep, lock or quota to change.\n",
		      out);
		print_cpu_gap(out, whatif->workload->traced->recording);
		return;
	}
	print_wrapped(
		out, 0,
		"A model's estimate of %s after each fix, best first; it is not a measurement.",
		format_objective(whatif->objective).text);
	print_ranking(out, whatif, nr);
	if (nr < whatif->nr_candidates)
		fprintf(out, "And %zu more; --top 0 shows all.\n",
			whatif->nr_candidates - nr);
	putc('\n', out);
	print_curves(out, whatif, nr);
	if (!log) {
		print_blind_spots(out, whatif, nr);
		return;
	}
	if (log->locks.nr > MAX_LOCK_CANDIDATES)
		fprintf(out,
			"Of the %zu locks, the %d that were held longest were tried.\n",
			log->locks.nr, MAX_LOCK_CANDIDATES);
	if (log->requests.nr < FEW_REQUESTS)
		fprintf(out,
			"The tail is only %zu of the requests; record longer for a steadier estimate.\n",
			nr_worst(log->requests.nr));
}

void print_whatif(FILE *out, const struct recording *recording,
		  const struct whatif *whatif, size_t top)
{
	char *refusal = explain_refusal(whatif);

	if (whatif->workload->log) {
		print_span_heading(out, recording, whatif->workload->log);
		print_lock_doubt(out, whatif->workload->log, NULL);
	} else {
		print_recording(out, recording);
	}
	print_machine(out, whatif->workload);
	print_fit(out, &whatif->fit);
	putc('\n', out);
	if (refusal) {
		char *text = escape_name(refusal);

		print_wrapped(out, 0, "No curve can be given. %s", text);
		free(text);
	} else {
		print_retries(out, &whatif->retrying);
		print_candidates(out, whatif, top);
	}
	if (spinning_share(whatif) >= MUCH_SPINNING)
		print_wrapped(
			out, 0,
			"%s of the CPU time is spinning. The replay treats that as work, though it would end sooner after a fix, so the curves can be wrong either way.",
			format_percent(spinning_share(whatif)).text);
	print_gaps(out, recording);
	free(refusal);
}
