// SPDX-License-Identifier: GPL-2.0
#include "tracer/requests/report.h"

#include <math.h>
#include <stdlib.h>

#include "tracer/analysis/ranks.h"
#include "tracer/progress.h"

struct ranked {
	uint64_t ns;
	const struct request *request;
};

/* What is gathered of a stage's spans. */
struct stage_samples {
	struct readings queue_ns;
	double busy_ns, squared_deviations;
	const struct worker *last_worker;
	uint64_t busy_until_ns;
};

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	/* The spans lie in order of arrival. */
	return compare_u64(y->ns, x->ns) ?:
		       compare_u64((uintptr_t)x->request->spans,
				   (uintptr_t)y->request->spans);
}

static void rank_requests(struct request_report *report,
			  const struct span_log *log)
{
	const size_t nr = log->requests.nr;
	struct ranked *ranked = xcalloc(nr, sizeof(*ranked));
	uint64_t *ns = xcalloc(nr, sizeof(*ns));

	for (size_t i = 0; i < nr; i++) {
		ns[i] = request_ns(log->requests.values[i]);
		ranked[i] = (struct ranked){ ns[i], log->requests.values[i] };
	}
	report->p50_ns = percentile_of(ns, nr, 50);
	report->p95_ns = percentile_of(ns, nr, 95);
	report->p99_ns = percentile_of(ns, nr, 99);

	qsort(ranked, nr, sizeof(*ranked), compare_ranked);
	report->ranking = xcalloc(nr, sizeof(void *));
	for (size_t i = 0; i < nr; i++)
		report->ranking[i] = ranked[i].request;
	free(ranked);
	free(ns);
}

static void split_cohorts(struct request_report *report,
			  const struct span_log *log)
{
	const size_t nr = log->requests.nr, typical = (nr + 9) / 10;

	split_requests(&report->cohorts[COHORT_ALL],
		       (const struct request *const *)log->requests.values, nr);
	split_requests(&report->cohorts[COHORT_TYPICAL],
		       report->ranking + (nr - typical + 1) / 2, typical);
	split_requests(&report->cohorts[COHORT_WORST], report->ranking,
		       nr_worst(nr));
}

/* Welford's update: sums of squares would lose a steady stage's deviation. */
static void add_span(struct stage_report *stage, struct stage_samples *samples,
		     const struct span *span)
{
	const double ns = (double)(span->end_ns - span->start_ns);
	const double deviation = ns - stage->service_ns;

	readings_add(&samples->queue_ns, span->start_ns - span->queued_ns);
	stage->nr_spans++;
	stage->service_ns += deviation / (double)stage->nr_spans;
	samples->squared_deviations += deviation * (ns - stage->service_ns);
	stage->lacks_threads |= !span_thread(span);
	stage->hides_load |= !span_thread(span) || span->worker->overlap[0];
	if (samples->last_worker != span->worker) {
		stage->nr_workers += span_thread(span) != NULL;
		samples->last_worker = span->worker;
		samples->busy_until_ns = 0;
	}
	/* A span may lie within another of its name. */
	samples->busy_ns += (double)sub_saturating(
		span->end_ns, max_u64(span->start_ns, samples->busy_until_ns));
	samples->busy_until_ns = max_u64(samples->busy_until_ns, span->end_ns);
}

static double share_of(const struct split *split, const struct stage *stage)
{
	const struct stage_split *own = split_stage(split, stage);

	return ratio(own->total_ns - own->parts[PART_GAP], split->total_ns);
}

static void finish_stage(struct stage_report *stage,
			 struct stage_samples *samples,
			 const struct request_report *report,
			 uint64_t window_ns)
{
	stage->queue_p99_ns = readings_finish(&samples->queue_ns, 99);
	if (samples->busy_ns > 0) {
		stage->utilization = samples->busy_ns / (double)window_ns /
				     (double)stage->nr_workers;
		stage->variation = sqrt(samples->squared_deviations /
					(double)stage->nr_spans) /
				   stage->service_ns;
	}
	if (stage->hides_load)
		stage->utilization = NAN;
	stage->share = share_of(&report->cohorts[COHORT_ALL], stage->stage);
	stage->worst_share =
		share_of(&report->cohorts[COHORT_WORST], stage->stage);
}

static void report_stages(struct request_report *report,
			  const struct span_log *log)
{
	struct stage_samples *samples =
		xcalloc(log->stages.nr, sizeof(*samples));

	report->stages = xcalloc(log->stages.nr, sizeof(*report->stages));
	for (size_t w = 0; w < log->workers.nr; w++) {
		const struct worker *worker = log->workers.values[w];

		for (size_t i = 0; i < worker->nr_spans; i++) {
			const size_t s = worker->spans[i]->stage->index;

			add_span(&report->stages[s], &samples[s],
				 worker->spans[i]);
		}
	}

	/* In a trace, a span is busy for as long as its children are. */
	report->bottleneck = log->has_trees ? NULL : report->stages;
	for (size_t s = 0; s < log->stages.nr; s++) {
		struct stage_report *stage = &report->stages[s];

		stage->stage = log->stages.values[s];
		stage->hides_load |= span_log_is_coarse(log);
		finish_stage(stage, &samples[s], report,
			     log->end_ns - log->start_ns);
		if (isnan(stage->utilization))
			report->bottleneck = NULL;
		else if (report->bottleneck &&
			 stage->utilization > report->bottleneck->utilization)
			report->bottleneck = stage;
	}
	free(samples);
}

void request_report_build(struct request_report *report,
			  const struct span_log *log)
{
	*report = (struct request_report){ 0 };
	progress_begin("splitting the requests");
	rank_requests(report, log);
	split_cohorts(report, log);
	report_stages(report, log);
}

void request_report_free(struct request_report *report)
{
	for (size_t c = 0; c < NR_COHORTS; c++)
		split_free(&report->cohorts[c]);
	free(report->stages);
	free(report->ranking);
}
