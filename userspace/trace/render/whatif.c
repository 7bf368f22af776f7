// SPDX-License-Identifier: GPL-2.0
#include "trace/render/whatif.h"

#include <math.h>
#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "trace/analysis/ranks.h"
#include "trace/render/doubt.h"
#include "trace/render/heading.h"
#include "trace/render/spans.h"

#define BAR_COLUMNS 40
/* With fewer, p99 is that of under ten requests. */
#define FEW_REQUESTS 1000

static const struct {
	const char *key, *what, *remedy;
} unmodelled_kinds[NR_UNMODELLED] = {
	[UNMODELLED_LOCK] = { "unmarked_lock_ns",
			      "waits for locks that the log does not mark",
			      "Add lock:NAME rows for their critical sections." },
	[UNMODELLED_KERNEL_LOCK] = { "kernel_lock_ns", "waits for kernel locks",
				     "'lockstat-trace locks' names them." },
	[UNMODELLED_PEER] = { "other_thread_ns",
			      "sleeps that another thread ended, as in a call to an asynchronous worker or a full queue",
			      "End the stage before such a wait, and log the other thread's work as a stage." },
	[UNMODELLED_NEIGHBOUR] = { "neighbour_ns",
				   "waits for a CPU that another cgroup held",
				   "'lockstat blame' names the neighbour." },
	[UNMODELLED_QUOTA] = { "other_quota_ns",
			       "throttling by a quota that is unknown, or not the same for all workers",
			       "'lockstat throttle' sizes each quota." },
	[UNMODELLED_GAP] = { "gap_ns", "gaps that no span covers",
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

	if (objective.kind != OBJECTIVE_MISS)
		return format_duration(round_u64(value));
	snprintf(figure.text, sizeof(figure.text), "%.20s%%",
		 format_mean(100 * value).text);
	return figure;
}

static uint64_t workers_at(const struct whatif *whatif,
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
	const size_t nr_workers = workload->log->workers.nr;

	fprintf(out, "Model: %zu worker%s on %zu CPU%s, with ", nr_workers,
		nr_workers == 1 ? "" : "s", machine->nr_cpus,
		machine->nr_cpus == 1 ? "" : "s");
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

/* Why there is no curve, in raw bytes and for free(); NULL if there are curves. */
static char *explain_refusal(const struct whatif *whatif)
{
	const struct workload *workload = whatif->workload;
	const char *lock = NULL;
	size_t most = 0;

	if (fit_is_good(&whatif->fit))
		return NULL;
	if (whatif->fit.covers_tail)
		return xstrdup(
			"The model does not reproduce the measured latencies. It has each pool take its work from one queue, in order and at once. Batching, polling, priorities, a queue for each worker, requests that are missing from the log, and locks held outside it all break that.");
	for (size_t i = 0; i < NR_UNMODELLED; i++)
		if (workload->unmodelled_ns[i] > workload->unmodelled_ns[most])
			most = i;
	if (most == UNMODELLED_LOCK)
		lock = worst_unmarked_lock(workload);
	return xasprintf(
		"Too much of the tail is due to waits that cannot be modelled, mostly %s%s%s. %s",
		unmodelled_kinds[most].what, lock ? ", above all " : "",
		lock ?: "", unmodelled_kinds[most].remedy);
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
		table_cell(table, "%s", verdict_words(candidate->verdict));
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

static void print_candidates(FILE *out, const struct whatif *whatif, size_t top)
{
	const size_t nr = min_u64(top, whatif->nr_candidates);
	const struct span_log *log = whatif->workload->log;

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

	print_span_heading(out, recording, whatif->workload->log);
	print_lock_doubt(out, whatif->workload->log, NULL);
	print_machine(out, whatif->workload);
	print_fit(out, &whatif->fit);
	putc('\n', out);
	if (refusal) {
		char *text = escape_name(refusal);

		print_wrapped(out, 0, "No curve can be given. %s", text);
		free(text);
	} else {
		print_candidates(out, whatif, top);
	}
	print_gaps(out, recording);
	free(refusal);
}

/* Under "STEM_ns", or "STEM_share" for missed deadlines. */
static void json_value(struct json *json, struct objective objective,
		       const char *stem, double value)
{
	const bool is_share = objective.kind == OBJECTIVE_MISS;
	char key[32];

	snprintf(key, sizeof(key), "%s_%s", stem, is_share ? "share" : "ns");
	if (is_share)
		json_double(json, key, value);
	else
		json_i64(json, key, llround(value));
}

static void json_model(struct json *json, const struct workload *workload)
{
	const struct machine *machine = &workload->machine;
	const struct recorded_cgroup *limit = machine->limit;

	json_object(json, "model");
	json_u64(json, "cpus", machine->nr_cpus);
	json_string(json, "quota_cgroup", limit ? limit->path : NULL);
	json_u64_or_null(json, "quota_ns", limit, limit ? limit->quota_ns : 0);
	json_u64_or_null(json, "period_ns", limit,
			 limit ? limit->period_ns : 0);
	json_array(json, "pools");
	for (size_t i = 0; i < workload->nr_pools && workload->pools[i].stage;
	     i++) {
		json_object(json, NULL);
		json_string(json, "stage", workload->pools[i].stage->name);
		json_u64(json, "workers", workload->pools[i].nr_workers);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void json_fit(struct json *json, const struct whatif *whatif)
{
	const struct fit *fit = &whatif->fit;

	json_object(json, "fit");
	json_bool(json, "reproduces", fit->reproduces);
	json_bool(json, "covers_tail", fit->covers_tail);
	json_array(json, "checks");
	for (size_t i = 0; i < fit->nr_checks; i++) {
		const struct fit_check *check = &fit->checks[i];

		json_object(json, NULL);
		json_string(json, "objective",
			    objective_name(check->objective));
		json_value(json, check->objective, "measured", check->measured);
		json_value(json, check->objective, "model", check->modelled);
		json_double(json, "error",
			    check->modelled / check->measured - 1);
		json_bool(json, "passed", check->passed);
		json_end_object(json);
	}
	json_end_array(json);
	json_double(json, "median_request_error", fit->request_error);
	json_double(json, "unmodelled_share", fit->unmodelled_share);
	json_object(json, "unmodelled");
	for (size_t i = 0; i < NR_UNMODELLED; i++)
		json_u64(json, unmodelled_kinds[i].key,
			 whatif->workload->unmodelled_ns[i]);
	json_end_object(json);
	json_end_object(json);
}

static void json_candidate(struct json *json, const struct whatif *whatif,
			   const struct candidate *candidate)
{
	static const char *const verdicts[] = {
		[VERDICT_HELPS] = "helps",
		[VERDICT_FLAT] = "flat",
		[VERDICT_HARMFUL] = "harmful",
	};
	const struct objective objective = whatif->objective;

	json_object(json, NULL);
	json_string(json, "name", candidate->name);
	json_string(json, "kind", knob_name(candidate->knob));
	json_string(json, "verdict", verdicts[candidate->verdict]);
	json_value(json, objective, "gain", candidate->gain);
	json_double(json, "relative_gain",
		    candidate->gain / whatif->fit.baseline);
	json_double(json, "days", candidate->days ?: NAN);
	json_double(json, "risk", candidate->risk ?: NAN);
	json_double(json, "score", candidate_score(candidate));
	json_array(json, "curve");
	for (size_t i = 0; i < candidate->nr_points; i++) {
		json_object(json, NULL);
		json_double(json, "factor", candidate->points[i].factor);
		if (candidate->knob == KNOB_WORKERS)
			json_u64(json, "workers",
				 workers_at(whatif, candidate, i));
		json_value(json, objective, "estimate",
			   candidate->points[i].value);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void json_whatif(FILE *out, const struct recording *recording,
		 const struct whatif *whatif, size_t top)
{
	const struct objective objective = whatif->objective;
	char *refusal = explain_refusal(whatif);
	struct json json = { .out = out };

	json_begin_span_report(&json, "whatif", recording,
			       whatif->workload->log);
	json_lock_doubt(&json, whatif->workload->log, NULL);
	json_string(&json, "basis", "a model's estimate");
	json_string(&json, "objective", objective_name(objective));
	json_u64_or_null(&json, "deadline_ns", objective.deadline_ns,
			 objective.deadline_ns);
	json_model(&json, whatif->workload);
	json_fit(&json, whatif);
	json_string(&json, "refusal", refusal);
	json_value(&json, objective, "baseline", whatif->fit.baseline);
	json_array(&json, "candidates");
	for (size_t i = 0; i < top && i < whatif->nr_candidates; i++)
		json_candidate(&json, whatif, &whatif->candidates[i]);
	json_end_array(&json);
	json_u64(&json, "left_out", sub_saturating(whatif->nr_candidates, top));
	json_end_object(&json);
	free(refusal);
}
