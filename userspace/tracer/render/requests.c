// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/requests.h"

#include <math.h>
#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "tracer/render/doubt.h"
#include "tracer/render/heading.h"
#include "tracer/render/spans.h"

/* The typical and the worst, side by side. */
#define NR_SIDES 2
#define NAMES_SHOWN 5
#define STAGES_SHOWN 30

struct sides {
	struct table *table;
	const struct split *splits;
};

/* Ends a row whose first cell has been added. */
static void add_sides(const struct sides *sides, uint64_t typical,
		      uint64_t worst)
{
	const uint64_t ns[NR_SIDES] = { typical, worst };

	for (size_t side = 0; side < NR_SIDES; side++) {
		const double share =
			ratio(ns[side], sides->splits[side].total_ns);

		table_cell(sides->table, "%s", format_part(ns[side]).text);
		table_cell(sides->table, "%s",
			   ns[side] ? format_percent(share).text : "");
	}
}

static void add_part(const struct sides *sides, const char *label,
		     uint64_t typical, uint64_t worst)
{
	if (!typical && !worst)
		return;
	table_cell(sides->table, "  %s", label);
	add_sides(sides, typical, worst);
}

/* The worst requests' names come first, then those that only the typical met. */
static void add_named(const struct sides *sides, enum named named,
		      const struct stage_split *typical,
		      const struct stage_split *worst)
{
	const struct map *of_typical = &typical->named[named];
	const struct map *of_worst = &worst->named[named];
	const enum part part = named_part(named);
	uint64_t typical_rest = typical->parts[part];
	uint64_t worst_rest = worst->parts[part];

	for (size_t i = 0, shown = 0;
	     i < of_worst->nr + of_typical->nr && shown < NAMES_SHOWN; i++) {
		const bool is_of_worst = i < of_worst->nr;
		const struct named_split *row =
			is_of_worst ? of_worst->values[i] :
				      of_typical->values[i - of_worst->nr];
		const uint64_t typical_ns =
			split_named_ns(typical, named, row->name);
		const uint64_t worst_ns =
			split_named_ns(worst, named, row->name);
		char *name;

		if (is_of_worst != !!worst_ns)
			continue;
		name = escape_name(row->name);
		table_cell(sides->table, "  %s %s", part_label(part), name);
		add_sides(sides, typical_ns, worst_ns);
		free(name);
		typical_rest -= typical_ns;
		worst_rest -= worst_ns;
		shown++;
	}
	add_part(sides, named == NAMED_LOCK ? "other locks" : "other services",
		 typical_rest, worst_rest);
}

static void add_stage(const struct sides *sides, const struct stage *stage)
{
	const struct stage_split *typical =
		split_stage(&sides->splits[COHORT_TYPICAL], stage);
	const struct stage_split *worst =
		split_stage(&sides->splits[COHORT_WORST], stage);

	table_name(sides->table, stage->name);
	add_sides(sides, typical->total_ns, worst->total_ns);
	for (size_t part = 0; part < NR_PARTS; part++) {
		if (part == PART_LOCK)
			add_named(sides, NAMED_LOCK, typical, worst);
		else if (part == PART_REMOTE)
			add_named(sides, NAMED_PEER, typical, worst);
		else
			add_part(sides, part_label(part), typical->parts[part],
				 worst->parts[part]);
		if (part == PART_QUEUE)
			add_part(sides, "  of which throttled",
				 typical->queue_throttled_ns,
				 worst->queue_throttled_ns);
	}
	add_part(sides, "of all that, shared", typical->shared_ns,
		 worst->shared_ns);
	add_part(sides, "of all that, inexact", typical->inexact_ns,
		 worst->inexact_ns);
}

static double weight_of(const struct stage_report *stage)
{
	return fmax(stage->share, stage->worst_share);
}

static int compare_weights(const void *a, const void *b)
{
	const struct stage_report *x = *(const struct stage_report *const *)a;
	const struct stage_report *y = *(const struct stage_report *const *)b;

	return (weight_of(x) < weight_of(y)) - (weight_of(x) > weight_of(y)) ?:
		       compare_u64(x->stage->index, y->stage->index);
}

/* By stage. A tracer that puts URLs in its names makes thousands. */
static bool *choose_stages(const struct request_report *report, size_t nr,
			   size_t top)
{
	const struct stage_report **ranked = xcalloc(nr, sizeof(void *));
	bool *shown = xcalloc(nr, sizeof(*shown));

	for (size_t i = 0; i < nr; i++)
		ranked[i] = &report->stages[i];
	qsort(ranked, nr, sizeof(void *), compare_weights);
	for (size_t i = 0; i < nr && i < top; i++)
		shown[ranked[i]->stage->index] = true;
	free(ranked);
	return shown;
}

static void print_cohorts(FILE *out, const struct span_log *log,
			  const struct request_report *report,
			  const bool *shown)
{
	const struct sides sides = {
		table_new((const char *[]){ "TIME OF A REQUEST", ">TYPICAL",
					    ">", ">WORST 1%", ">", NULL }),
		report->cohorts,
	};

	for (size_t i = 0; i < log->stages.nr; i++)
		if (shown[i])
			add_stage(&sides, log->stages.values[i]);
	table_cell(sides.table, "end to end");
	add_sides(&sides, report->cohorts[COHORT_TYPICAL].total_ns,
		  report->cohorts[COHORT_WORST].total_ns);
	table_print(sides.table, out);
	print_shared_note(out, report->cohorts[COHORT_TYPICAL].shared_ns +
				       report->cohorts[COHORT_WORST].shared_ns);
}

/* Amdahl's: how much faster requests get if the stage takes no time at all. */
static double speedup_bound(const struct stage_report *stage)
{
	return 1 / (1 - stage->share);
}

static void print_stages(FILE *out, const struct span_log *log,
			 const struct request_report *report, const bool *shown)
{
	struct table *table = table_new((const char *[]){
		"STAGE", ">WORKERS", ">UTILIZATION", ">SERVICE", ">CV",
		">QUEUE P99", ">SHARE", ">BOUND", NULL });

	for (size_t i = 0; i < log->stages.nr; i++) {
		const struct stage_report *stage = &report->stages[i];

		if (!shown[i])
			continue;
		table_name(table, stage->stage->name);
		table_text(table, stage->lacks_threads ?
					  "-" :
					  format_exact(stage->nr_workers).text);
		table_text(table,
			   isnan(stage->utilization) ?
				   "-" :
				   format_percent(stage->utilization).text);
		table_cell(table, "%s",
			   format_duration(round_u64(stage->service_ns)).text);
		table_cell(table, "%.2f", stage->variation);
		table_cell(table, "%s", format_part(stage->queue_p99_ns).text);
		table_cell(table, "%s", format_percent(stage->share).text);
		if (stage->share < 1)
			table_cell(table, "%sx",
				   format_mean(speedup_bound(stage)).text);
		else
			table_cell(table, "-");
	}
	table_print(table, out);
}

static void print_findings(FILE *out, const struct span_log *log,
			   const struct request_report *report)
{
	const struct stage_report *busiest = report->bottleneck;
	const struct stage_report *slowest = busiest ?: report->stages;
	const struct split *all = &report->cohorts[COHORT_ALL];
	const struct split *worst = &report->cohorts[COHORT_WORST];
	char *name, *busy = NULL;

	for (size_t i = 0; i < log->stages.nr; i++)
		if (report->stages[i].worst_share > slowest->worst_share)
			slowest = &report->stages[i];
	if (busiest) {
		name = escape_name(busiest->stage->name);
		busy = xasprintf(
			"The bottleneck is %s: its workers are busy %s of the time. ",
			name, format_percent(busiest->utilization).text);
		free(name);
	}
	name = escape_name(slowest->stage->name);
	print_wrapped(out, 0, "%sThe worst 1%% spend %s of their time in %s.",
		      busy ?: "", format_percent(slowest->worst_share).text,
		      name);
	free(busy);
	free(name);
	if (all->nr_throttled)
		print_wrapped(
			out, 0,
			"A CPU quota throttled %s of the requests, and %s of the worst %s; 'lockstat throttle' says what quota to set.",
			format_count(all->nr_throttled).text,
			format_count(worst->nr_throttled).text,
			format_count(worst->nr_requests).text);
}

/* "throttled", "lock journal" and so on, for free(). */
static char *name_part(const struct stage_split *stage, enum part part)
{
	for (size_t named = 0; named < NR_NAMED; named++) {
		const struct map *all = &stage->named[named];
		const struct named_split *first = all->nr ? all->values[0] :
							    NULL;

		if (part == named_part(named) && first)
			return xasprintf("%s %s%s", part_label(part),
					 first->name,
					 all->nr > 1 ? " and others" : "");
	}
	if (part == PART_QUEUE &&
	    stage->queue_throttled_ns > stage->parts[part] / 2)
		return xstrdup("queue wait, mostly throttled");
	return xstrdup(part_label(part));
}

static void add_request(struct table *table, const struct span_log *log,
			const struct request *request)
{
	const struct stage_split *where = NULL;
	enum part what = PART_GAP;
	struct split split;

	split_requests(&split, &request, 1);
	for (size_t i = 0; i < split.stages.nr; i++) {
		const struct stage_split *stage = split.stages.values[i];

		for (size_t part = 0; part < NR_PARTS; part++) {
			if (!where || stage->parts[part] > where->parts[what]) {
				where = stage;
				what = part;
			}
		}
	}

	table_name(table, request->id);
	table_cell(table, "%s", format_duration(request_ns(request)).text);
	table_cell(table, "%.6fs",
		   ratio(request->arrival_ns - log->start_ns, NSEC_PER_SEC));
	if (where) {
		char *part = name_part(where, what);
		char *raw = xasprintf("%s: %s", where->stage->name, part);
		char *name = escape_name(raw);

		table_cell(table, "%s %s",
			   format_duration(where->parts[what]).text, name);
		free(name);
		free(raw);
		free(part);
	} else {
		table_cell(table, "-");
	}
	split_free(&split);
}

void print_requests(FILE *out, const struct recording *recording,
		    const struct span_log *log,
		    const struct request_report *report, size_t top)
{
	struct table *slowest = table_new((const char *[]){
		"REQUEST", ">LATENCY", ">ARRIVED", "LARGEST PART", NULL });
	const size_t nr_shown = max_u64(top, STAGES_SHOWN);
	bool *shown = choose_stages(report, log->stages.nr, nr_shown);

	print_span_heading(out, recording, log);
	print_lock_doubt(out, log, NULL);
	fprintf(out, "Latency: p50 %s, p95 %s, p99 %s, max %s\n\n",
		format_duration(report->p50_ns).text,
		format_duration(report->p95_ns).text,
		format_duration(report->p99_ns).text,
		format_duration(request_ns(report->ranking[0])).text);
	print_cohorts(out, log, report, shown);
	putc('\n', out);
	print_stages(out, log, report, shown);
	free(shown);
	if (nr_shown < log->stages.nr)
		fprintf(out, "And %zu smaller stages; --top 0 shows all.\n",
			log->stages.nr - nr_shown);
	putc('\n', out);
	print_findings(out, log, report);
	putc('\n', out);
	for (size_t i = 0; i < top && i < log->requests.nr; i++)
		add_request(slowest, log, report->ranking[i]);
	table_print(slowest, out);
	fputs("--request ID draws one of them, and 'lockstat-trace whatif' ranks the fixes.\n",
	      out);
	print_gaps(out, recording);
}

static void json_stage(struct json *json, const struct stage_report *stage)
{
	json_object(json, NULL);
	json_string(json, "name", stage->stage->name);
	json_u64(json, "spans", stage->nr_spans);
	json_u64_or_null(json, "workers", !stage->lacks_threads,
			 stage->nr_workers);
	json_double(json, "utilization", stage->utilization);
	json_u64(json, "service_mean_ns", round_u64(stage->service_ns));
	json_double(json, "service_cv", stage->variation);
	json_u64(json, "queue_p99_ns", stage->queue_p99_ns);
	json_double(json, "share", stage->share);
	json_double(json, "worst_share", stage->worst_share);
	json_double(json, "speedup_bound", speedup_bound(stage));
	json_end_object(json);
}

void json_requests(FILE *out, const struct recording *recording,
		   const struct span_log *log,
		   const struct request_report *report, size_t top)
{
	static const char *const cohort_keys[NR_COHORTS] = {
		[COHORT_TYPICAL] = "typical",
		[COHORT_WORST] = "worst",
		[COHORT_ALL] = "all",
	};
	struct json json = { .out = out };

	json_begin_span_report(&json, "requests", recording, log);
	json_lock_doubt(&json, log, NULL);
	json_object(&json, "latency");
	json_u64(&json, "p50_ns", report->p50_ns);
	json_u64(&json, "p95_ns", report->p95_ns);
	json_u64(&json, "p99_ns", report->p99_ns);
	json_u64(&json, "max_ns", request_ns(report->ranking[0]));
	json_end_object(&json);
	for (size_t c = 0; c < NR_COHORTS; c++) {
		json_object(&json, cohort_keys[c]);
		json_u64(&json, "requests", report->cohorts[c].nr_requests);
		json_u64_or_null(&json, "throttled_requests",
				 !(recording->head.flags &
				   RECORDING_NO_THROTTLE),
				 report->cohorts[c].nr_throttled);
		json_split_members(&json, recording, &report->cohorts[c]);
		json_end_object(&json);
	}
	json_array(&json, "stages");
	for (size_t i = 0; i < log->stages.nr; i++)
		json_stage(&json, &report->stages[i]);
	json_end_array(&json);
	json_string(&json, "bottleneck",
		    report->bottleneck ? report->bottleneck->stage->name :
					 NULL);
	json_array(&json, "slowest");
	for (size_t i = 0; i < top && i < log->requests.nr; i++) {
		json_object(&json, NULL);
		json_request_members(&json, recording, report->ranking[i]);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
