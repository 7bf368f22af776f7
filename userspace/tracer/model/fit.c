// SPDX-License-Identifier: GPL-2.0
#include "tracer/model/fit.h"

#include <math.h>
#include <stdlib.h>

#include "tracer/analysis/ranks.h"

/* Errors this small pass, however small the figure: of p99, and of the requests. */
#define SLIGHT_OF_P99 0.02
#define SLIGHT_MISSES 0.002
#define MILLIONTHS 1e6

static void measure(const struct span_log *log, struct latencies *latencies)
{
	for (size_t r = 0; r < latencies->nr; r++) {
		const struct request *request = log->requests.values[r];

		latencies->total_ns[r] = request_ns(request);
		latencies->queue_ns[r] = 0;
		for (size_t i = 0; i < request->nr_spans; i++)
			latencies->queue_ns[r] += request->spans[i].start_ns -
						  request->spans[i].queued_ns;
	}
}

/* The unmodelled waits that the worst requests met themselves. */
static double direct_share(const struct workload *workload, uint64_t p99_ns)
{
	const struct map *requests = &workload->log->requests;
	double unmodelled = 0, total = 0;

	for (size_t i = 0; i < requests->nr; i++) {
		const uint64_t ns = request_ns(requests->values[i]);

		if (ns >= p99_ns) {
			unmodelled +=
				(double)workload->requests[i].unmodelled_ns;
			total += (double)ns;
		}
	}
	return total > 0 ? fmin(unmodelled / total, 1) : 0;
}

static double median_error(const struct span_log *log,
			   const struct latencies *modelled)
{
	uint64_t *errors = xcalloc(modelled->nr, sizeof(*errors));
	double median;

	for (size_t i = 0; i < modelled->nr; i++) {
		const uint64_t truth = request_ns(log->requests.values[i]);
		const double error = ratio(modelled->total_ns[i], truth) - 1;

		errors[i] = truth ? round_u64(MILLIONTHS * fabs(error)) : 0;
	}
	median = (double)percentile_of(errors, modelled->nr, 50) / MILLIONTHS;
	free(errors);
	return median;
}

static void judge(struct fit *fit, struct objective objective, double p99)
{
	fit->reproduces = true;
	for (size_t i = 0; i < fit->nr_checks; i++) {
		struct fit_check *check = &fit->checks[i];
		const enum objective_kind kind = check->objective.kind;
		double slight = SLIGHT_OF_P99 * p99;

		if (kind == objective.kind) {
			fit->baseline = check->modelled;
			slight = kind == OBJECTIVE_MISS ? SLIGHT_MISSES : 0;
		}
		check->passed = fabs(check->modelled - check->measured) <=
				fmax(MAX_FIT_ERROR * check->measured, slight);
		fit->reproduces &= check->passed;
	}
}

static void note_measured(struct fit *fit, struct latencies *measured)
{
	for (size_t i = 0; i < fit->nr_checks; i++)
		fit->checks[i].measured =
			objective_value(fit->checks[i].objective, measured);
}

static void note_modelled(struct fit *fit, struct latencies *modelled)
{
	for (size_t i = 0; i < fit->nr_checks; i++)
		fit->checks[i].modelled =
			objective_value(fit->checks[i].objective, modelled);
	fit->parallelism = modelled->parallelism;
}

static int assess_threads(struct fit *fit, const struct workload *workload,
			  struct objective objective, struct latencies *scratch)
{
	fit->checks[fit->nr_checks++].objective = objective;
	if (workload->progress_site && objective.kind != OBJECTIVE_RATE)
		fit->checks[fit->nr_checks++].objective.kind = OBJECTIVE_RATE;
	memcpy(scratch->total_ns, workload->measured_ns,
	       scratch->nr * sizeof(uint64_t));
	scratch->run_ns = (double)workload->run_ns;
	scratch->rate = NSEC_PER_SEC * ratio(scratch->nr, workload->run_ns);
	note_measured(fit, scratch);
	if (replay(workload, (struct tweak){ KNOB_NONE }, scratch))
		return -1;
	note_modelled(fit, scratch);
	judge(fit, objective, 0);

	if (replay(workload, (struct tweak){ KNOB_UNMODELLED, 0, 0 }, scratch))
		return -1;
	fit->request_error = NAN;
	for (size_t i = 0; i < fit->nr_checks; i++) {
		const struct fit_check *check = &fit->checks[i];
		const double value = objective_value(check->objective, scratch);

		fit->unmodelled_share =
			fmax(fit->unmodelled_share,
			     objective_gain(check->objective, check->modelled,
					    value) /
				     fmax(check->modelled, value));
	}
	return 0;
}

static int assess_requests(struct fit *fit, const struct workload *workload,
			   struct objective objective,
			   struct latencies *scratch)
{
	double tail;

	for (size_t kind = 0; kind <= OBJECTIVE_P99; kind++)
		fit->checks[fit->nr_checks++].objective.kind = kind;
	/* The recording has no retries to compare with. */
	if (objective.kind > OBJECTIVE_P99 &&
	    objective.kind != OBJECTIVE_RETRIES)
		fit->checks[fit->nr_checks++].objective = objective;

	measure(workload->log, scratch);
	note_measured(fit, scratch);
	if (replay(workload, (struct tweak){ KNOB_NONE }, scratch))
		return -1;
	fit->request_error = median_error(workload->log, scratch);
	note_modelled(fit, scratch);
	judge(fit, objective, fit->checks[OBJECTIVE_P99].measured);

	/*
	 * A request at the back of a long queue meets little of the wait that
	 * built the queue. Taking that wait away shows what it is to blame for.
	 */
	tail = mean_of_worst(scratch->total_ns, scratch->nr);
	if (replay(workload, (struct tweak){ KNOB_UNMODELLED, 0, 0 }, scratch))
		return -1;
	fit->unmodelled_share = direct_share(
		workload, round_u64(fit->checks[OBJECTIVE_P99].measured));
	if (tail > 0)
		fit->unmodelled_share =
			fmax(fit->unmodelled_share,
			     1 - mean_of_worst(scratch->total_ns, scratch->nr) /
					     tail);
	return 0;
}

int fit_assess(struct fit *fit, const struct workload *workload,
	       struct objective objective, struct latencies *scratch)
{
	*fit = (struct fit){ 0 };
	if ((workload->log ? assess_requests :
			     assess_threads)(fit, workload, objective, scratch))
		return -1;
	fit->covers_tail = fit->unmodelled_share <= MAX_UNMODELLED_SHARE;
	return 0;
}
