// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>

#include "tracer/render/doubt.h"
#include "tracer/render/heading.h"
#include "tracer/render/spans.h"
#include "tracer/render/whatif.h"

static const char *const unmodelled_keys[NR_UNMODELLED] = {
	[UNMODELLED_LOCK] = "unmarked_lock_ns",
	[UNMODELLED_KERNEL_LOCK] = "kernel_lock_ns",
	[UNMODELLED_PEER] = "other_thread_ns",
	[UNMODELLED_NEIGHBOUR] = "neighbour_ns",
	[UNMODELLED_QUOTA] = "other_throttled_ns",
	[UNMODELLED_GAP] = "gap_ns",
};

/* Under "STEM_ns"; or "STEM_share" for misses, "STEM_per_s" for a rate, or "STEM_ratio". */
static void json_value(struct json *json, struct objective objective,
		       const char *stem, double value)
{
	const char *unit = objective.kind == OBJECTIVE_MISS    ? "share" :
			   objective.kind == OBJECTIVE_RATE    ? "per_s" :
			   objective.kind == OBJECTIVE_RETRIES ? "ratio" :
								 NULL;
	char key[32];

	snprintf(key, sizeof(key), "%s_%s", stem, unit ?: "ns");
	if (unit)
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
		json_u64(json, unmodelled_keys[i],
			 whatif->workload->unmodelled_ns[i]);
	/* The key that the first release gave to other_throttled_ns. */
	json_u64(json, "other_quota_ns",
		 whatif->workload->unmodelled_ns[UNMODELLED_QUOTA]);
	json_end_object(json);
	json_end_object(json);
}

static void json_retries(struct json *json, const struct whatif *whatif)
{
	const struct retrying *retrying = &whatif->retrying;

	if (!retrying->retry.tries || !fit_is_good(&whatif->fit)) {
		json_null(json, "retry");
		return;
	}
	json_object(json, "retry");
	json_u64(json, "timeout_ns", retrying->retry.timeout_ns);
	json_u64(json, "tries", retrying->retry.tries);
	json_double(json, "amplification", retrying->amplification);
	json_double(json, "failed_share", retrying->failed_share);
	json_double(json, "load_per_s", retrying->load);
	json_double(json, "capacity_per_s", retrying->capacity);
	json_double(json, "storm_load_per_s",
		    retrying->retry.tries > 1 ? storm_load(retrying) : NAN);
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
	json_bool(json, "optimistic", candidate->is_optimistic);
	json_double(json, "cpu_share",
		    candidate->function ? ratio(candidate->function->nr_samples,
						whatif->functions.nr_samples) :
					  NAN);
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

	if (whatif->workload->log) {
		json_begin_span_report(&json, "whatif", recording,
				       whatif->workload->log);
		json_lock_doubt(&json, whatif->workload->log, NULL);
	} else {
		json_begin_document(&json, "whatif");
		json_recording(&json, "recording", recording);
		json_string(&json, "progress", whatif->workload->progress_site);
		json_u64(&json, "open_ended_threads",
			 whatif->workload->nr_open_ended);
	}
	json_double(&json, "spinning_share",
		    whatif->functions.nr_samples ? spinning_share(whatif) :
						   NAN);
	json_string(&json, "basis", "a model's estimate");
	json_string(&json, "objective", objective_name(objective));
	json_u64_or_null(&json, "deadline_ns", objective.deadline_ns,
			 objective.deadline_ns);
	json_model(&json, whatif->workload);
	json_fit(&json, whatif);
	json_string(&json, "refusal", refusal);
	json_retries(&json, whatif);
	/* With retries, there is none until the fit has passed. */
	json_value(&json, objective, "baseline",
		   refusal && objective.kind == OBJECTIVE_RETRIES ?
			   NAN :
			   whatif->fit.baseline);
	json_array(&json, "candidates");
	for (size_t i = 0; i < top && i < whatif->nr_candidates; i++)
		json_candidate(&json, whatif, &whatif->candidates[i]);
	json_end_array(&json);
	json_u64(&json, "left_out", sub_saturating(whatif->nr_candidates, top));
	json_end_object(&json);
	free(refusal);
}
