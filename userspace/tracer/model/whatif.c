// SPDX-License-Identifier: GPL-2.0
#include "tracer/model/whatif.h"

#include <math.h>
#include <stdlib.h>

#include "tracer/progress.h"

/* What is less of the run, or of the top function's time, is not tried. */
#define SLIGHT_SHARE 0.01
/* With no log and more steps than this, a flat candidate gets only its last point. */
#define MANY_STEPS 500000
#define MORE_PARALLEL 1.1

/* Twice the capacity is the like of half the time, so the last ones compare. */
static const double time_factors[MAX_POINTS] = { 0.95, 0.9, 0.75, 0.5 };
static const double capacity_factors[MAX_POINTS] = { 1.1, 1.25, 1.5, 2 };

const char *knob_name(enum knob knob)
{
	static const char *const names[] = {
		[KNOB_CPU] = "cpu",	[KNOB_SLEEP] = "sleep",
		[KNOB_LOCK] = "lock",	[KNOB_WORKERS] = "workers",
		[KNOB_QUOTA] = "quota", [KNOB_UNMODELLED] = "unmodelled",
		[KNOB_HOLD] = "lock",	[KNOB_FUNCTION] = "fn",
		[KNOB_PACE] = "pace",	[KNOB_NONE] = "none",
	};

	return names[knob];
}

static double point_factor(const struct workload *workload, enum knob knob,
			   uint32_t target, size_t point)
{
	double workers;

	if (knob != KNOB_WORKERS)
		return (knob == KNOB_QUOTA ? capacity_factors :
					     time_factors)[point];
	workers = (double)workload->pools[target].nr_workers;
	return fmax(round(workers * capacity_factors[point]), workers + 1) /
	       workers;
}

static struct candidate *add_candidate(struct whatif *whatif, enum knob knob,
				       uint32_t target, const char *subject)
{
	struct candidate *candidate =
		APPEND(whatif->candidates, whatif->nr_candidates);
	double last = 1;

	candidate->name = xasprintf("%s%s%s", knob_name(knob),
				    subject ? ":" : "", subject ?: "");
	candidate->knob = knob;
	candidate->target = target;
	for (size_t i = 0; i < MAX_POINTS; i++) {
		const double factor =
			point_factor(whatif->workload, knob, target, i);

		if (factor != last)
			candidate->points[candidate->nr_points++].factor =
				factor;
		last = factor;
	}
	return candidate;
}

static void add_locks(struct whatif *whatif)
{
	const struct workload *workload = whatif->workload;
	const struct map *locks = &workload->log->locks;
	bool *added = xcalloc(locks->nr, sizeof(*added));

	for (size_t n = 0; n < MAX_LOCK_CANDIDATES && n < locks->nr; n++) {
		size_t best = SIZE_MAX;

		for (size_t i = 0; i < locks->nr; i++)
			if (!added[i] &&
			    (best == SIZE_MAX ||
			     workload->locks[i].held_ns >
				     workload->locks[best].held_ns))
				best = i;
		added[best] = true;
		add_candidate(whatif, KNOB_LOCK, best,
			      ((struct named_lock *)locks->values[best])->name);
	}
	free(added);
}

static void add_stages(struct whatif *whatif)
{
	const struct workload *workload = whatif->workload;
	const struct map *stages = &workload->log->stages;

	for (size_t i = 0; i < stages->nr; i++) {
		const struct stage *stage = stages->values[i];

		if (workload->demands[i].cpu_ns)
			add_candidate(whatif, KNOB_CPU, i, stage->name);
		if (workload->demands[i].sleep_ns)
			add_candidate(whatif, KNOB_SLEEP, i, stage->name);
	}
	add_locks(whatif);
	for (size_t i = 0; i < workload->nr_pools; i++)
		if (workload->pools[i].stage)
			add_candidate(whatif, KNOB_WORKERS, i,
				      workload->pools[i].stage->name);
}

static void add_subjects(struct whatif *whatif, enum knob knob,
			 const struct map *subjects)
{
	for (size_t i = 0; i < subjects->nr && i < MAX_SUBJECT_CANDIDATES;
	     i++) {
		const struct subject *subject = subjects->values[i];

		if (subject->number < NO_STAGE &&
		    ratio(subject->ns, whatif->workload->run_ns) >=
			    SLIGHT_SHARE)
			add_candidate(whatif, knob, subject->number,
				      subject->name);
	}
}

static void add_function(struct whatif *whatif, const struct function *function)
{
	for (size_t i = 0; i < whatif->nr_candidates; i++)
		if (whatif->candidates[i].function == function)
			return;
	add_candidate(whatif, KNOB_FUNCTION, 0, function->name)->function =
		function;
}

static void add_functions(struct whatif *whatif)
{
	const struct map *all = &whatif->functions.all;
	double least = 0;

	for (size_t i = 0, nr = 0; i < all->nr && nr < MAX_FUNCTION_CANDIDATES;
	     i++) {
		const struct function *function = all->values[i];

		least = fmax(least, SLIGHT_SHARE * function->reach);
		if (is_mere_caller(function) || function->reach < least)
			continue;
		add_function(whatif, function);
		nr++;
	}
}

void whatif_init(struct whatif *whatif, const struct workload *workload,
		 struct objective objective)
{
	*whatif = (struct whatif){ workload, objective };
	functions_find(&whatif->functions, workload->traced,
		       workload->machine.nr_cpus);
	if (workload->log)
		add_stages(whatif);
	add_subjects(whatif, KNOB_SLEEP, &workload->sleeps);
	add_subjects(whatif, KNOB_HOLD, &workload->held);
	add_functions(whatif);
	if (workload->machine.limit)
		add_candidate(whatif, KNOB_QUOTA, 0, NULL);
}

int whatif_add_function(struct whatif *whatif, const char *name)
{
	const struct recording *recording = whatif->workload->traced->recording;
	const struct function *function =
		functions_get(&whatif->functions, name);

	if (!function)
		return fail("no sample in %s is in the function '%s'; %s",
			    recording->name, name,
			    recording->head.flags & RECORDING_CPU ?
				    "write its name as 'why --folded' does" :
				    "record with --cpu");
	add_function(whatif, function);
	return 0;
}

static bool scan_positive(const char **text, double *value)
{
	const char *end = *text + strspn(*text, "0123456789.");
	char *parsed;

	*value = strtod(*text, &parsed);
	*text = end;
	return parsed == end && *value > 0 && isfinite(*value);
}

static int refuse_name(const struct whatif *whatif, const char *text, int len)
{
	set_error("--effort names '%.*s', which is no candidate; choose from",
		  len, text);
	for (size_t i = 0; i < whatif->nr_candidates; i++)
		set_error("%s%s %s", last_error(), i ? "," : "",
			  whatif->candidates[i].name);
	return -1;
}

int whatif_set_effort(struct whatif *whatif, const char *text)
{
	const char *sign = strrchr(text, '='), *rest = sign ? sign + 1 : "";
	double days, risk = 1;
	bool valid = scan_positive(&rest, &days);

	if (valid && *rest == ':') {
		rest++;
		valid = scan_positive(&rest, &risk);
	}
	if (!sign || !valid || *rest)
		return fail(
			"--effort cannot be '%s'; write NAME=DAYS or NAME=DAYS:RISK with numbers above zero, such as lock:journal=5:1.5",
			text);
	for (size_t i = 0; i < whatif->nr_candidates; i++) {
		struct candidate *candidate = &whatif->candidates[i];

		if (strlen(candidate->name) != (size_t)(sign - text) ||
		    !skip_prefix(text, candidate->name))
			continue;
		if (candidate->days)
			return fail("--effort names %s twice; leave one out",
				    candidate->name);
		candidate->days = days;
		candidate->risk = risk;
		whatif->has_efforts = true;
		return 0;
	}
	return refuse_name(whatif, text, (int)(sign - text));
}

static int try_point(const struct whatif *whatif, struct tweak tweak,
		     struct point *point, struct latencies *scratch)
{
	tweak.factor = point->factor;
	if (replay(whatif->workload, tweak, scratch))
		return -1;
	point->value = objective_value(whatif->objective, scratch);
	return 0;
}

static void judge(const struct whatif *whatif, struct candidate *candidate,
		  const struct latencies *replayed)
{
	const struct point *last = &candidate->points[candidate->nr_points - 1];
	const double baseline = whatif->fit.baseline;

	candidate->gain =
		objective_gain(whatif->objective, baseline, last->value);
	if (!candidate->gain || fabs(candidate->gain) < FLAT_SHARE * baseline)
		candidate->verdict = VERDICT_FLAT;
	else if (candidate->gain < 0)
		candidate->verdict = VERDICT_HARMFUL;
	if (whatif->workload->log)
		return;
	candidate->is_optimistic =
		candidate->verdict == VERDICT_HELPS &&
		replayed->parallelism >
			MORE_PARALLEL * fmax(whatif->fit.parallelism, 1);
	if (candidate->verdict == VERDICT_FLAT &&
	    whatif->workload->nr_steps > MANY_STEPS) {
		candidate->points[0] = *last;
		candidate->nr_points = 1;
	}
}

static int try_candidate(const struct whatif *whatif,
			 struct candidate *candidate, struct latencies *scratch)
{
	float *shares = candidate->function ?
				mixes_shares(&whatif->workload->mixes,
					     candidate->function->name) :
				NULL;
	const struct tweak tweak = { candidate->knob, candidate->target,
				     .shares = shares,
				     .retry = whatif->retrying.retry };
	int err = try_point(whatif, tweak,
			    &candidate->points[candidate->nr_points - 1],
			    scratch);

	judge(whatif, candidate, scratch);
	for (size_t i = 0; !err && i + 1 < candidate->nr_points; i++)
		err = try_point(whatif, tweak, &candidate->points[i], scratch);
	free(shares);
	return err;
}

static int compare_descending(double a, double b)
{
	return (a < b) - (a > b);
}

/* Among those that help, one whose effort is unknown cannot claim to be cheap. */
static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;
	int order = compare_u64(x->verdict, y->verdict);

	if (!order && x->verdict == VERDICT_HELPS)
		order = compare_descending(x->days ? candidate_score(x) : 0,
					   y->days ? candidate_score(y) : 0);
	order = order ?: compare_descending(x->gain, y->gain);
	return order ?: strcmp(x->name, y->name);
}

static void drop_candidates(struct whatif *whatif)
{
	while (whatif->nr_candidates)
		free(whatif->candidates[--whatif->nr_candidates].name);
}

/* The fit was judged without retries, as the recording was made. */
static int add_retries(struct whatif *whatif, struct latencies *scratch)
{
	const struct span_log *log = whatif->workload->log;
	struct retrying *retrying = &whatif->retrying;

	if (replay(whatif->workload,
		   (struct tweak){ KNOB_NONE, .retry = retrying->retry },
		   scratch))
		return -1;
	whatif->fit.baseline = objective_value(whatif->objective, scratch);
	retrying->amplification = scratch->amplification;
	retrying->failed_share = scratch->failed_share;

	/* With all the requests there at once, the service never lacks work. */
	if (replay(whatif->workload, (struct tweak){ KNOB_PACE, 0, 0 },
		   scratch))
		return -1;
	retrying->capacity =
		NSEC_PER_SEC * (double)scratch->nr / fmax(scratch->run_ns, 1);
	retrying->load =
		NSEC_PER_SEC * ratio(scratch->nr, log->end_ns - log->start_ns);
	return 0;
}

int whatif_run(struct whatif *whatif)
{
	const size_t nr = whatif->workload->nr_clocked;
	struct latencies scratch = { xcalloc(nr, sizeof(uint64_t)),
				     xcalloc(nr, sizeof(uint64_t)), nr };
	int err;

	progress_begin("replaying the candidates");
	err = fit_assess(&whatif->fit, whatif->workload, whatif->objective,
			 &scratch);
	if (!fit_is_good(&whatif->fit))
		drop_candidates(whatif);
	else if (!err && whatif->retrying.retry.tries)
		err = add_retries(whatif, &scratch);
	for (size_t i = 0; !err && i < whatif->nr_candidates; i++) {
		progress_show(i, whatif->nr_candidates);
		err = try_candidate(whatif, &whatif->candidates[i], &scratch);
	}
	if (whatif->nr_candidates)
		qsort(whatif->candidates, whatif->nr_candidates,
		      sizeof(struct candidate), compare_candidates);
	free(scratch.total_ns);
	free(scratch.queue_ns);
	return err;
}

void whatif_free(struct whatif *whatif)
{
	drop_candidates(whatif);
	free(whatif->candidates);
	map_free(&whatif->functions.all, NULL);
}
