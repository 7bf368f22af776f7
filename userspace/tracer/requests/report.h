/* SPDX-License-Identifier: GPL-2.0 */
/* A span log's requests and stages, summed up. */
#ifndef LOCKSTAT_TRACER_REQUESTS_REPORT_H
#define LOCKSTAT_TRACER_REQUESTS_REPORT_H

#include "tracer/requests/split.h"

enum cohort {
	/* The tenth of the requests around the median. */
	COHORT_TYPICAL,
	COHORT_WORST,
	COHORT_ALL,
	NR_COHORTS
};

struct stage_report {
	const struct stage *stage;
	size_t nr_spans, nr_workers;
	bool lacks_threads;
	/* Its spans lack threads, overlap on one, or are timed too coarsely. */
	bool hides_load;
	/* The share of its workers' time that they spent in it; NAN if it hides that. */
	double utilization;
	uint64_t queue_p99_ns;
	/* The time from start to end: its mean, and its deviation over that. */
	double service_ns, variation;
	/* Of all requests' latency, and of that of the worst. */
	double share, worst_share;
};

struct request_report {
	uint64_t p50_ns, p95_ns, p99_ns;
	struct split cohorts[NR_COHORTS];
	/* In the order of the log's stages. */
	struct stage_report *stages;
	/* NULL for a trace, and unless every stage's utilization is known. */
	const struct stage_report *bottleneck;
	/* Every request, slowest first. */
	const struct request **ranking;
};

void request_report_build(struct request_report *report,
			  const struct span_log *log);
void request_report_free(struct request_report *report);

#endif
