// SPDX-License-Identifier: GPL-2.0
#include "render/diagnosis.h"

#include <math.h>
#include <stdlib.h>

#include "common/units.h"
#include "compute/folded.h"
#include "compute/quota.h"
#include "render/parts.h"

#define UNKNOWN "unknown"
/* For each cause. */
#define SUSPECTS_LISTED 5

static double growth(const struct diagnosis *d, enum value value)
{
	return value_growth(d->snapshot, d->cgroup, value);
}

static double share(const struct diagnosis *d, enum value value)
{
	return value_share(d->snapshot, d->cgroup, value);
}

static double io_rate(const struct diagnosis *d, enum value reads,
		      enum value writes)
{
	return value_rate(d->snapshot, d->cgroup, reads) +
	       value_rate(d->snapshot, d->cgroup, writes);
}

static double cpu_utilization(const struct diagnosis *d)
{
	return d->running * ratio(1, d->cpus);
}

static double queued_threads(const struct diagnosis *d)
{
	return d->threads[LOCKSTAT_WAKEUP] + d->threads[LOCKSTAT_PREEMPT];
}

static double quota_utilization(const struct diagnosis *d)
{
	const struct cgroup *owner = d->quota_owner;

	if (!owner || owner->limit_changed || !quota_cpus(owner))
		return NAN;
	return value_share(d->snapshot, owner, CPU_USAGE) / quota_cpus(owner);
}

static double lock_rate(const struct diagnosis *d)
{
	if (!d->snapshot->available[LOCKSTAT_LOCK_WAIT])
		return NAN;
	return NSEC_PER_SEC *
	       ratio(d->samples.hists[LOCKSTAT_LOCK_WAIT].count, d->span_ns);
}

static double memory_utilization(const struct diagnosis *d)
{
	const struct cgroup *owner = d->memory_owner;

	if (!owner || !owner->known[MEMORY_CURRENT])
		return NAN;
	return ratio(owner->values[MEMORY_CURRENT], memory_limit(owner));
}

static double memory_limit_hits(const struct diagnosis *d)
{
	const struct cgroup *owner = d->memory_owner ? d->memory_owner :
						       d->cgroup;

	return value_growth(d->snapshot, owner, MEMORY_HIGH_EVENTS) +
	       value_growth(d->snapshot, owner, MEMORY_MAX_EVENTS);
}

/* A cell of a figure and the words after it. */
static void mean_cell(struct table *table, double mean, const char *words)
{
	table_cell(table, "%s%s",
		   isnan(mean) ? UNKNOWN : format_mean(mean).text,
		   isnan(mean) ? "" : words);
}

static void stuck_cell(struct table *table, const struct diagnosis *d,
		       enum waiting_state state, const char *word)
{
	if (!d->snapshot->available[METRIC_WAITING])
		table_text(table, UNKNOWN);
	else if (waiting_is_stuck(&d->samples, state))
		table_cell(table, "%s for %s", word,
			   format_duration(d->samples.waiting[state].oldest_ns)
				   .text);
	else
		table_text(table, "none");
}

static void pressure_cell(struct table *table, double some, double full)
{
	if (isnan(some) || isnan(full))
		table_text(table, UNKNOWN);
	else
		table_cell(table, "stalled %s, fully %s",
			   format_percent(some).text,
			   format_percent(full).text);
}

static void add_cpu(struct table *table, const struct diagnosis *d)
{
	table_text(table, "CPU");
	if (isnan(d->running))
		table_text(table, UNKNOWN);
	else
		table_cell(table, "%s of %" PRIu64 " CPU%s",
			   format_percent(cpu_utilization(d)).text, d->cpus,
			   d->cpus == 1 ? "" : "s");
	mean_cell(table, queued_threads(d), " threads queued");
	stuck_cell(table, d, WAITING_RUNNABLE, "starved");
}

static void add_quota(struct table *table, const struct diagnosis *d)
{
	const struct cgroup *owner = d->quota_owner;
	const bool unlimited = !owner && d->cgroup->known[CPU_USAGE] &&
			       !d->samples.hists[LOCKSTAT_THROTTLE].count;

	table_text(table, "quota");
	if (isnan(quota_utilization(d)))
		table_text(table, unlimited ? "no limit" : UNKNOWN);
	else
		table_cell(table, "%s of %s CPUs",
			   format_percent(quota_utilization(d)).text,
			   format_mean(quota_cpus(owner)).text);
	mean_cell(table, d->threads[LOCKSTAT_THROTTLE], " threads held");
	if (!owner || isnan(value_growth(d->snapshot, owner, CPU_NR_THROTTLED)))
		table_text(table, unlimited ? "none" : UNKNOWN);
	else
		table_cell(table, "%s of %s periods throttled",
			   format_count(owner->values[CPU_NR_THROTTLED]).text,
			   format_count(owner->values[CPU_NR_PERIODS]).text);
}

static void add_locks(struct table *table, const struct diagnosis *d)
{
	table_text(table, "locks");
	mean_cell(table, lock_rate(d),
		  has_stacks(d) ? " waits/s booked" : " waits/s");
	if (!has_stacks(d)) {
		mean_cell(table, d->threads[LOCKSTAT_LOCK_WAIT],
			  " threads waiting");
		stuck_cell(table, d, WAITING_LOCK, "stuck");
		return;
	}
	mean_cell(table, d->evidence.threads[SLEEP_LOCK],
		  " threads, by stacks");
	if (d->oldest_lock_ns >= STUCK_NS)
		table_cell(table, "stuck for %s",
			   format_duration(d->oldest_lock_ns).text);
	else
		table_text(table, "none");
}

static void add_memory(struct table *table, const struct diagnosis *d)
{
	const double kills = growth(d, MEMORY_OOM_KILLS);

	table_text(table, "memory");
	if (!isnan(memory_utilization(d)))
		table_cell(table, "%s of %s",
			   format_percent(memory_utilization(d)).text,
			   format_bytes(memory_limit(d->memory_owner)).text);
	else if (d->cgroup->known[MEMORY_CURRENT])
		table_text(
			table,
			format_bytes(d->cgroup->values[MEMORY_CURRENT]).text);
	else
		table_text(table, UNKNOWN);
	pressure_cell(table, share(d, MEMORY_SOME), share(d, MEMORY_FULL));
	if (isnan(kills + memory_limit_hits(d)))
		table_text(table, UNKNOWN);
	else
		table_cell(table, "%.0f limit hits, %.0f OOM kills",
			   memory_limit_hits(d), kills);
}

static void add_io(struct table *table, const struct diagnosis *d)
{
	const double operations = io_rate(d, IO_READS, IO_WRITES);
	const double bytes = io_rate(d, IO_READ_BYTES, IO_WRITTEN_BYTES);

	table_text(table, "I/O");
	if (isnan(operations + bytes))
		table_text(table, UNKNOWN);
	else
		table_cell(table, "%s ops/s, %s/s",
			   format_mean(operations).text,
			   format_bytes(round_u64(bytes)).text);
	pressure_cell(table, share(d, IO_SOME), share(d, IO_FULL));
	table_text(table, "see dmesg");
}

static void print_resources(FILE *out, const struct diagnosis *d)
{
	static const char *const titles[] = { "RESOURCE", "UTILIZATION",
					      "SATURATION", "ERRORS", NULL };
	struct table *table = table_new(titles);

	add_cpu(table, d);
	add_quota(table, d);
	add_locks(table, d);
	add_memory(table, d);
	add_io(table, d);
	table_print(table, out);
}

static void add_state(struct table *table, const char *name, double threads,
		      const char *bound)
{
	if (!(threads >= 0.001))
		return;
	table_text(table, name);
	table_cell(table, "%s%s", bound, format_mean(threads).text);
	for (int i = 0; i < 3; i++)
		table_text(table, "-");
}

static void print_waits(FILE *out, const struct diagnosis *d,
			struct marks *marks)
{
	static const char *const titles[] = {
		"STATE", ">MEAN THREADS", ">COUNT", ">P50", ">P99", NULL,
	};
	struct table *table = table_new(titles);

	add_state(table, "running", d->running, "");
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++) {
		const struct hist *hist = &d->samples.hists[i];

		if (!hist->count || isnan(d->threads[i]))
			continue;
		table_text(table, metric_names[i]);
		mean_cell(table, d->threads[i], "");
		table_text(table, format_count(hist->count).text);
		table_percentile(table, hist, 500, marks);
		table_percentile(table, hist, 990, marks);
	}
	add_state(table, "CPU stall", share(d, CPU_SOME), ">=");
	add_state(table, "memory stall", share(d, MEMORY_SOME), ">=");
	add_state(table, "I/O stall", share(d, IO_SOME), ">=");
	table_print(table, out);
}

void diagnosis_print(FILE *out, const struct diagnosis *diagnosis,
		     const struct inquiry *inquiry)
{
	const struct snapshot *snapshot = diagnosis->snapshot;
	const struct view view = { snapshot, diagnosis->cgroup };
	const uint64_t folded = folded_below(snapshot, diagnosis->cgroup);
	struct marks marks = { 0 };

	print_heading(out, &view);
	print_resources(out, diagnosis);
	putc('\n', out);
	print_waits(out, diagnosis, &marks);
	for (size_t i = 0; i < NR_WAITING; i++) {
		char *words = describe_waiting(&diagnosis->samples, i);

		if (diagnosis->samples.waiting[i].threads)
			fprintf(out, "At the end: %s.\n", words);
		free(words);
	}
	putc('\n', out);
	verdict_print(out, diagnosis, inquiry, &marks);
	print_marks(out, &marks);
	if (inquiry->chosen_for_user && diagnosis->cgroup->parent)
		fputs("This is the cgroup that loses most time; --cgroup, --unit or --pod picks another.\n",
		      out);
	if (!snapshot->is_window)
		fputs("Totals cannot show CPU use, memory or I/O; use a window for those.\n",
		      out);
	if (folded)
		fprintf(out,
			"This includes %" PRIu64
			" folded below it, whose own limits are not known.\n",
			folded);
	print_caveats(out, snapshot);
}

static void json_resources(struct json *json, const struct diagnosis *d)
{
	const struct cgroup *quota = d->quota_owner, *memory = d->memory_owner;

	json_object(json, "cpu");
	json_u64(json, "cpus", d->cpus);
	json_double(json, "utilization", cpu_utilization(d));
	json_double(json, "queued_threads", queued_threads(d));
	json_double(json, "stalled_share", share(d, CPU_SOME));
	json_end_object(json);

	json_object(json, "quota");
	json_string(json, "path", quota ? quota->path : NULL);
	json_double(json, "cpus",
		    quota && quota_cpus(quota) ? quota_cpus(quota) : NAN);
	json_double(json, "utilization", quota_utilization(d));
	json_double(json, "nr_periods",
		    value_growth(d->snapshot, quota, CPU_NR_PERIODS));
	json_double(json, "nr_throttled",
		    value_growth(d->snapshot, quota, CPU_NR_THROTTLED));
	json_end_object(json);

	json_object(json, "locks");
	json_double(json, "waits_per_second", lock_rate(d));
	json_double(json, "convoy_share",
		    d->snapshot->available[METRIC_CONVOY] ?
			    samples_convoy_share(&d->samples,
						 CONVOY_THROTTLED) +
				    samples_convoy_share(&d->samples,
							 CONVOY_PREEMPTED) :
			    NAN);
	json_bool(json, "in_kernel", d->kernel_locks);
	json_bool(json, "busy_parks", d->busy_parks);
	json_bool(json, "deadlocked", d->deadlocked);
	json_end_object(json);

	json_object(json, "memory");
	json_string(json, "path", memory ? memory->path : NULL);
	json_value(json, d->cgroup, MEMORY_CURRENT);
	json_u64_or_null(json, "limit_bytes", memory,
			 memory ? memory_limit(memory) : 0);
	json_double(json, "utilization", memory_utilization(d));
	json_double(json, "stalled_share", share(d, MEMORY_SOME));
	json_double(json, "fully_stalled_share", share(d, MEMORY_FULL));
	json_double(json, "limit_hits", memory_limit_hits(d));
	json_double(json, "oom_kills", growth(d, MEMORY_OOM_KILLS));
	json_end_object(json);

	json_object(json, "io");
	json_double(json, "operations_per_second",
		    io_rate(d, IO_READS, IO_WRITES));
	json_double(json, "bytes_per_second",
		    io_rate(d, IO_READ_BYTES, IO_WRITTEN_BYTES));
	json_double(json, "stalled_share", share(d, IO_SOME));
	json_double(json, "fully_stalled_share", share(d, IO_FULL));
	json_end_object(json);
}

static void json_suspect(struct json *json, const struct suspect *suspect)
{
	const struct statement *main = suspect->main;

	json_object(json, NULL);
	json_string(json, "cause", sleep_cause_names[main->cause]);
	json_string(json, "name", main->name);
	json_string(json, "site", *main->site ? main->site : NULL);
	json_string(json, "process", main->process);
	json_double(json, "mean_threads", suspect->threads);
	json_u64_or_null(json, "oldest_ns", suspect->oldest_ns,
			 suspect->oldest_ns);
	json_end_object(json);
}

static void json_stacks(struct json *json, const struct diagnosis *d)
{
	const struct evidence *evidence = &d->evidence;
	size_t listed[NR_SLEEP_CAUSES] = { 0 };

	json_object(json, "stacks");
	json_bool(json, "taken", has_stacks(d));
	json_string(json, "why_not", d->testimony->absence);
	json_bool(json, "has_gaps", d->testimony->has_gaps);
	json_bool(json, "has_go", evidence->has_go);
	json_object(json, "mean_threads");
	for (size_t i = 0; i < NR_SLEEP_CAUSES; i++)
		json_double(json, sleep_cause_names[i],
			    has_stacks(d) ? evidence->threads[i] : NAN);
	json_end_object(json);
	json_array(json, "sleeps");
	for (size_t i = 0; i < evidence->nr; i++)
		if (listed[evidence->suspects[i].main->cause]++ <
		    SUSPECTS_LISTED)
			json_suspect(json, &evidence->suspects[i]);
	json_end_array(json);
	json_end_object(json);
}

static void json_next(struct json *json, const struct diagnosis *d,
		      enum verdict verdict, const struct inquiry *inquiry)
{
	char *command = next_command(d, verdict, inquiry);

	json_string(json, "verdict", verdict_names[verdict]);
	json_string(json, "next_command", command);
	free(command);
}

void diagnosis_json(FILE *out, const struct diagnosis *diagnosis,
		    const struct inquiry *inquiry)
{
	const struct view view = { diagnosis->snapshot, diagnosis->cgroup };
	const char *unexamined[MAX_UNEXAMINED];
	const size_t nr_unexamined = list_unexamined(diagnosis, unexamined);
	struct json json = { .out = out };

	json_begin_report(&json, "diagnose", &view);
	json_folded(&json, view.snapshot,
		    folded_below(view.snapshot, view.root));
	json_next(&json, diagnosis, diagnosis->verdict, inquiry);
	json_bool(&json, "idle", diagnosis->idle);
	json_array(&json, "findings");
	for (size_t i = 0; i < diagnosis->nr_findings; i++) {
		const enum verdict cause = diagnosis->findings[i];

		json_object(&json, NULL);
		json_next(&json, diagnosis, cause, inquiry);
		json_double(&json, "mean_threads", diagnosis->held[cause]);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_array(&json, "not_examined");
	for (size_t i = 0; i < nr_unexamined; i++)
		json_string(&json, NULL, unexamined[i]);
	json_end_array(&json);

	json_u64(&json, "span_ns", diagnosis->span_ns);
	json_object(&json, "mean_threads");
	json_double(&json, "running", diagnosis->running);
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		json_double(&json, metric_names[i], diagnosis->threads[i]);
	json_end_object(&json);
	json_waiting(&json, diagnosis->snapshot, &diagnosis->samples);
	json_resources(&json, diagnosis);
	json_stacks(&json, diagnosis);
	json_end_object(&json);
}
