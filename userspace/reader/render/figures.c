// SPDX-License-Identifier: GPL-2.0
#include "reader/render/figures.h"

#include <math.h>
#include <stdlib.h>

#include "reader/render/common_text.h"

#define UNKNOWN "unknown"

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

static void pressure_cell(struct table *table, struct pressure pressure)
{
	if (isnan(pressure.some) || isnan(pressure.full))
		table_text(table, UNKNOWN);
	else
		table_cell(table, "stalled %s, fully %s",
			   format_percent(pressure.some).text,
			   format_percent(pressure.full).text);
}

static void add_cpu(struct table *table, const struct diagnosis *d,
		    const struct resources *r)
{
	table_text(table, "CPU");
	if (isnan(r->cpu_utilization))
		table_text(table, UNKNOWN);
	else
		table_cell(table, "%s of %" PRIu64 " CPU%s",
			   format_percent(r->cpu_utilization).text, d->cpus,
			   d->cpus == 1 ? "" : "s");
	mean_cell(table, r->queued_threads, " threads queued");
	stuck_cell(table, d, WAITING_RUNNABLE, "starved");
}

static void add_quota(struct table *table, const struct resources *r)
{
	table_text(table, "quota");
	if (isnan(r->quota_utilization))
		table_text(table, r->unlimited ? "no limit" : UNKNOWN);
	else
		table_cell(table, "%s of %s CPUs",
			   format_percent(r->quota_utilization).text,
			   format_mean(r->quota_cpus).text);
	mean_cell(table, r->throttled_threads, " threads throttled");
	if (isnan(r->nr_throttled + r->nr_periods))
		table_text(table, r->unlimited ? "none" : UNKNOWN);
	else
		table_cell(table, "%s of %s periods throttled",
			   format_count(round_u64(r->nr_throttled)).text,
			   format_count(round_u64(r->nr_periods)).text);
}

static void add_locks(struct table *table, const struct diagnosis *d,
		      const struct resources *r)
{
	table_text(table, "locks");
	mean_cell(table, r->lock_waits_a_second,
		  has_stacks(d) ? " waits/s counted" : " waits/s");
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

static void add_memory(struct table *table, const struct diagnosis *d,
		       const struct resources *r)
{
	table_text(table, "memory");
	if (!isnan(r->memory_utilization))
		table_cell(table, "%s of %s",
			   format_percent(r->memory_utilization).text,
			   format_bytes(r->memory_limit).text);
	else if (d->cgroup->known[MEMORY_CURRENT])
		table_text(
			table,
			format_bytes(d->cgroup->values[MEMORY_CURRENT]).text);
	else
		table_text(table, UNKNOWN);
	pressure_cell(table, r->memory);
	if (isnan(r->oom_kills + r->limit_hits))
		table_text(table, UNKNOWN);
	else
		table_cell(table, "%.0f limit hits, %.0f OOM kills",
			   r->limit_hits, r->oom_kills);
}

static void add_io(struct table *table, const struct resources *r)
{
	table_text(table, "I/O");
	if (isnan(r->io_operations_a_second + r->io_bytes_a_second))
		table_text(table, UNKNOWN);
	else
		table_cell(table, "%s ops/s, %s/s",
			   format_mean(r->io_operations_a_second).text,
			   format_bytes(round_u64(r->io_bytes_a_second)).text);
	pressure_cell(table, r->io);
	table_text(table, "see dmesg");
}

struct table *tabulate_resources(const struct conclusion *conclusion)
{
	static const char *const titles[] = { "RESOURCE", "UTILIZATION",
					      "SATURATION", "ERRORS", NULL };
	const struct resources *r = &conclusion->resources;
	const struct diagnosis *d = conclusion->diagnosis;
	struct table *table = table_new(titles);

	add_cpu(table, d, r);
	add_quota(table, r);
	add_locks(table, d, r);
	add_memory(table, d, r);
	add_io(table, r);
	return table;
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

struct table *tabulate_waits(const struct conclusion *conclusion,
			     struct marks *marks)
{
	static const char *const titles[] = {
		"STATE", ">MEAN THREADS", ">COUNT", ">P50", ">P99", NULL,
	};
	const struct resources *r = &conclusion->resources;
	const struct diagnosis *d = conclusion->diagnosis;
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
	add_state(table, "CPU stall", r->cpu_stalled, ">=");
	add_state(table, "memory stall", r->memory.some, ">=");
	add_state(table, "I/O stall", r->io.some, ">=");
	return table;
}

struct texts list_waiting(const struct diagnosis *diagnosis)
{
	struct texts texts = { 0 };

	for (size_t i = 0; i < NR_WAITING; i++) {
		char *words = describe_waiting(&diagnosis->samples, i);

		if (diagnosis->samples.waiting[i].threads)
			say(&texts, "At the end: %s.", words);
		free(words);
	}
	return texts;
}

char *finding_title(const struct conclusion *conclusion, size_t i)
{
	const struct finding *finding = &conclusion->findings[i];

	if (finding->verdict == TOO_LITTLE_DATA)
		return xstrdup("No verdict: too little data");
	return xasprintf(finding->confidence ? "%s: %s (%s confidence)" :
					       "%s: %s",
			 !i			  ? "Verdict" :
			 i < conclusion->nr_major ? "Also" :
						    "Minor",
			 verdict_names[finding->verdict],
			 confidence_names[finding->confidence]);
}
