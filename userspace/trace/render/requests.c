// SPDX-License-Identifier: GPL-2.0
#include "trace/render/requests.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "trace/render/doubt.h"
#include "trace/render/heading.h"
#include "trace/render/spans.h"

/* The typical and the worst, side by side. */
#define NR_SIDES 2
#define LOCKS_SHOWN 5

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

/* The worst requests' locks come first, then those that only the typical met. */
static void add_locks(const struct sides *sides,
		      const struct stage_split *typical,
		      const struct stage_split *worst)
{
	uint64_t typical_rest = typical->parts[PART_LOCK];
	uint64_t worst_rest = worst->parts[PART_LOCK];
	const size_t nr = worst->locks.nr + typical->locks.nr;

	for (size_t i = 0, shown = 0; i < nr && shown < LOCKS_SHOWN; i++) {
		const bool of_worst = i < worst->locks.nr;
		const struct lock_split *lock =
			of_worst ? worst->locks.values[i] :
				   typical->locks.values[i - worst->locks.nr];
		const uint64_t typical_ns = split_lock_ns(typical, lock->name);
		const uint64_t worst_ns = split_lock_ns(worst, lock->name);
		char *name;

		if (of_worst != !!worst_ns)
			continue;
		name = escape_name(lock->name);
		table_cell(sides->table, "  lock %s", name);
		add_sides(sides, typical_ns, worst_ns);
		free(name);
		typical_rest -= typical_ns;
		worst_rest -= worst_ns;
		shown++;
	}
	add_part(sides, "other locks", typical_rest, worst_rest);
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
			add_locks(sides, typical, worst);
		else
			add_part(sides, part_label(part), typical->parts[part],
				 worst->parts[part]);
		if (part == PART_QUEUE)
			add_part(sides, "  of which throttled",
				 typical->queue_throttled_ns,
				 worst->queue_throttled_ns);
	}
}

static void print_cohorts(FILE *out, const struct span_log *log,
			  const struct request_report *report)
{
	const struct sides sides = {
		table_new((const char *[]){ "TIME OF A REQUEST", ">TYPICAL",
					    ">", ">WORST 1%", ">", NULL }),
		report->cohorts,
	};

	for (size_t i = 0; i < log->stages.nr; i++)
		add_stage(&sides, log->stages.values[i]);
	table_cell(sides.table, "end to end");
	add_sides(&sides, report->cohorts[COHORT_TYPICAL].total_ns,
		  report->cohorts[COHORT_WORST].total_ns);
	table_print(sides.table, out);
}

/* Amdahl's: how much faster requests get if the stage takes no time at all. */
static double speedup_bound(const struct stage_report *stage)
{
	return 1 / (1 - stage->share);
}

static void print_stages(FILE *out, const struct span_log *log,
			 const struct request_report *report)
{
	struct table *table = table_new((const char *[]){
		"STAGE", ">WORKERS", ">UTILIZATION", ">SERVICE", ">CV",
		">QUEUE P99", ">SHARE", ">BOUND", NULL });

	for (size_t i = 0; i < log->stages.nr; i++) {
		const struct stage_report *stage = &report->stages[i];

		table_name(table, stage->stage->name);
		table_cell(table, "%zu", stage->nr_workers);
		table_cell(table, "%s",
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

static void print_bottleneck(FILE *out, const struct span_log *log,
			     const struct request_report *report)
{
	const struct stage_report *busiest = report->bottleneck;
	const struct stage_report *slowest = busiest;
	char *busiest_name = escape_name(busiest->stage->name), *slowest_name;

	for (size_t i = 0; i < log->stages.nr; i++)
		if (report->stages[i].worst_share > slowest->worst_share)
			slowest = &report->stages[i];
	slowest_name = escape_name(slowest->stage->name);
	print_wrapped(
		out, 0,
		"The bottleneck is %s: its workers are busy %s of the time. The worst 1%% spend %s of their time in %s.",
		busiest_name, format_percent(busiest->utilization).text,
		format_percent(slowest->worst_share).text, slowest_name);
	free(busiest_name);
	free(slowest_name);
}

static void add_request(struct table *table, const struct span_log *log,
			const struct request *request)
{
	const struct stage_split *where = NULL;
	enum part what = PART_GAP;
	struct split split;
	char *name;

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
	name = escape_name(where ? where->stage->name : "");
	if (where)
		table_cell(table, "%s %s: %s",
			   format_duration(where->parts[what]).text, name,
			   part_label(what));
	else
		table_cell(table, "-");
	free(name);
	split_free(&split);
}

void print_requests(FILE *out, const struct recording *recording,
		    const struct span_log *log,
		    const struct request_report *report, size_t top)
{
	struct table *slowest = table_new((const char *[]){
		"REQUEST", ">LATENCY", ">ARRIVED", "LARGEST PART", NULL });

	print_span_heading(out, recording, log);
	print_lock_doubt(out, log, NULL);
	fprintf(out, "Latency: p50 %s, p95 %s, p99 %s, max %s\n\n",
		format_duration(report->p50_ns).text,
		format_duration(report->p95_ns).text,
		format_duration(report->p99_ns).text,
		format_duration(request_ns(report->ranking[0])).text);
	print_cohorts(out, log, report);
	putc('\n', out);
	print_stages(out, log, report);
	putc('\n', out);
	print_bottleneck(out, log, report);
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
	json_u64(json, "workers", stage->nr_workers);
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
		json_split_members(&json, recording, &report->cohorts[c]);
		json_end_object(&json);
	}
	json_array(&json, "stages");
	for (size_t i = 0; i < log->stages.nr; i++)
		json_stage(&json, &report->stages[i]);
	json_end_array(&json);
	json_string(&json, "bottleneck", report->bottleneck->stage->name);
	json_array(&json, "slowest");
	for (size_t i = 0; i < top && i < log->requests.nr; i++) {
		json_object(&json, NULL);
		json_request_members(&json, recording, report->ranking[i]);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
