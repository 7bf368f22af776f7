// SPDX-License-Identifier: GPL-2.0
#include "reader/render/throttle.h"

#include <math.h>
#include <stdlib.h>

#include "common/escape.h"
#include "common/snapshot/names.h"
#include "common/units.h"
#include "reader/render/common_json.h"
#include "reader/render/common_text.h"

/* Listing all of a chain's limits for each of its rows would be quadratic. */
#define MAX_HOLDERS 16

static struct figure format_usec(uint64_t usec)
{
	return format_duration(usec * NSEC_PER_USEC);
}

static void print_convoy(FILE *out, const struct convoy *convoy)
{
	char *label = entry_label(convoy->entry);

	putc('\n', out);
	print_wrapped(out, 0, "Lock convoy in %s", label);
	print_wrapped(
		out, 2,
		"A quota stops threads that hold locks: at least %s of its lock waits (%s) was spent behind a throttled thread, beyond any stalls above. Raise the limit before tuning the locks.",
		format_percent(convoy->share).text,
		format_duration(
			convoy->entry->samples.convoy_ns[CONVOY_THROTTLED])
			.text);
	free(label);
}

static void add_stalls(struct table *table, const struct throttling *throttling,
		       const struct entry *entry, struct marks *marks)
{
	const struct hist *hist = &entry->samples.hists[LOCKSTAT_THROTTLE];
	char *label = entry_label(entry);
	size_t nr = 0;

	table_text(table, label);
	table_text(table, format_count(hist->count).text);
	table_text(table, format_duration(hist->sum_ns).text);
	table_percentile(table, hist, 500, marks);
	table_percentile(table, hist, 990, marks);
	table_percentile(table, hist, 1000, marks);
	table_text(table,
		   format_percent(throttled_share(&entry->samples)).text);
	free(label);

	if (!throttling_limit(throttling, entry->cgroup))
		table_note(
			table,
			throttling->view.snapshot->platform.cpu_on_v1 ?
				"held by a limit in cgroup v1; see cpu.cfs_quota_us there" :
				"throttled by a limit that is gone, or whose cpu.stat was not read");
	for_each_limit(limit, throttling, entry->cgroup)
	{
		if (nr++ >= MAX_HOLDERS)
			continue;
		if (limit == entry->cgroup)
			table_note(table, "throttled by its own limit");
		else
			table_note(table, "throttled by the limit of %s",
				   shown_name(limit));
	}
	if (nr > MAX_HOLDERS)
		table_note(table, "and by %zu more above those",
			   nr - MAX_HOLDERS);
}

static void print_limit(FILE *out, const struct limit *limit)
{
	const struct cgroup *cgroup = limit->cgroup;
	const uint64_t *values = cgroup->values;

	putc('\n', out);
	print_wrapped(out, 0, "Limit of %s", shown_name(cgroup));
	if (cgroup->known[CPU_QUOTA])
		print_wrapped(out, 2,
			      "Quota: %s every %s (%.2f CPUs), burst %s.",
			      format_usec(values[CPU_QUOTA]).text,
			      format_usec(values[CPU_PERIOD]).text,
			      quota_cpus(cgroup),
			      !cgroup->known[CPU_BURST] ?
				      "unavailable" :
			      values[CPU_BURST] ?
				      format_usec(values[CPU_BURST]).text :
				      "none");
	print_wrapped(out, 2,
		      "Kernel: throttled in %" PRIu64 " of %" PRIu64
		      " periods, for %s summed over CPUs; %s of CPU time used.",
		      values[CPU_NR_THROTTLED], values[CPU_NR_PERIODS],
		      format_usec(values[CPU_THROTTLED]).text,
		      format_usec(values[CPU_USAGE]).text);
	print_texts(out, 2, &limit->advice.evidence);
	print_remedies(out, &limit->advice.remedies);
}

void throttle_print(FILE *out, const struct throttling *throttling)
{
	static const char *const titles[] = {
		"CGROUP",   ">STALLS",		 ">TOTAL", ">P50", ">P99",
		">LONGEST", ">OF RUNNABLE TIME", NULL,
	};
	const struct view *view = &throttling->view;
	struct marks marks = { 0 };

	print_heading(out, view);
	if (throttling->nr_shown) {
		struct table *table = table_new(titles);

		for (size_t i = 0; i < throttling->nr_shown; i++)
			add_stalls(table, throttling, &view->entries[i],
				   &marks);
		table_print(table, out);
		print_left_out(out, throttling->nr_held, throttling->nr_shown);
	} else if (view->snapshot->available[LOCKSTAT_THROTTLE] &&
		   !throttling->nr_limits) {
		fputs("No thread was throttled by a CPU quota.\n", out);
	}
	for (size_t i = 0; i < throttling->nr_convoys; i++)
		print_convoy(out, &throttling->convoys[i]);
	for (size_t i = 0; i < throttling->nr_limits; i++)
		print_limit(out, &throttling->limits[i]);
	if (throttling->nr_shown || throttling->nr_limits)
		putc('\n', out);
	print_marks(out, &marks);
	print_texts(out, 0, &throttling->blind_spots);
	print_caveats(out, view->snapshot);
}

static void json_advice(struct json *json, const struct limit *limit)
{
	const struct quota_advice *advice = &limit->advice;
	char cpu_max[48];

	if (!advice->quota_usec) {
		json_null(json, "advice");
		return;
	}
	snprintf(cpu_max, sizeof(cpu_max), "%" PRIu64 " %" PRIu64,
		 advice->quota_usec, limit->cgroup->values[CPU_PERIOD]);
	json_object(json, "advice");
	json_string(json, "cpu_max", cpu_max);
	json_u64(json, "quota_usec", advice->quota_usec);
	json_u64(json, "cpu_quota_percent", advice->percent);
	json_u64(json, "millicores", advice->millicores);
	json_bool(json, "lower_bound", advice->verdict == QUOTA_STEADY);
	json_u64_or_null(json, "max_burst_usec", advice->burst_usec,
			 advice->burst_usec);
	json_u64_or_null(json, "max_threads", advice->max_threads,
			 advice->max_threads);
	json_end_object(json);
}

static void json_limit(struct json *json, const struct limit *limit)
{
	const struct quota_advice *advice = &limit->advice;

	json_object(json, NULL);
	json_string(json, "path", limit->cgroup->path);
	for (enum value i = CPU_QUOTA; i <= CPU_THROTTLED; i++)
		json_value(json, limit->cgroup, i);
	json_double(json, "used_cpus",
		    advice->quota_usec ? advice->used_cpus : NAN);
	json_double(json, "wanted_cpus",
		    advice->quota_usec ? advice->wanted_cpus : NAN);
	json_string(json, "verdict", quota_verdict_names[advice->verdict]);
	json_bool(json, "unseen", advice->unseen.kernel_ns);
	json_texts(json, "evidence", &advice->evidence);
	json_advice(json, limit);
	json_remedies(json, &advice->remedies);
	json_end_object(json);
}

void throttle_json(FILE *out, const struct throttling *throttling)
{
	struct json json = { .out = out };

	json_begin_report(&json, "throttle", &throttling->view);
	json_array(&json, "cgroups");
	for (size_t i = 0; i < throttling->nr_shown; i++) {
		const struct entry *entry = &throttling->view.entries[i];
		size_t nr = 0;

		json_begin_entry(&json, throttling->view.snapshot, entry);
		json_hist(&json, "throttle",
			  &entry->samples.hists[LOCKSTAT_THROTTLE], false);
		json_u64(&json, "runnable_ns",
			 samples_runnable_ns(&entry->samples));
		json_double(&json, "share", throttled_share(&entry->samples));
		json_convoy(&json, throttling->view.snapshot, &entry->samples);
		json_array(&json, "held_by");
		for_each_limit(limit, throttling, entry->cgroup)
		{
			if (nr++ < MAX_HOLDERS)
				json_string(&json, NULL, limit->path);
		}
		json_end_array(&json);
		json_u64(&json, "held_by_left_out",
			 sub_saturating(nr, MAX_HOLDERS));
		json_end_object(&json);
	}
	json_end_array(&json);
	json_u64(&json, "left_out", throttling->nr_held - throttling->nr_shown);
	json_array(&json, "limits");
	for (size_t i = 0; i < throttling->nr_limits; i++)
		json_limit(&json, &throttling->limits[i]);
	json_end_array(&json);
	json_array(&json, "convoys");
	for (size_t i = 0; i < throttling->nr_convoys; i++)
		json_string(&json, NULL, throttling->convoys[i].entry->path);
	json_end_array(&json);
	json_texts(&json, "blind_spots", &throttling->blind_spots);
	json_end_object(&json);
}
