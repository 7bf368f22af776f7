// SPDX-License-Identifier: GPL-2.0
/* Series are written while still zero, or rate() would miss their first step. */
#include "reader/render/prometheus.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/snapshot/folded.h"
#include "common/snapshot/names.h"
#include "common/units.h"
#include "common/util.h"
#include "reader/compute/labels.h"

enum part {
	BUCKETS = 1,
	SUM = 2,
	COUNT = 4,
};

/* The cgroups, or the subtrees. */
struct page {
	FILE *out;
	const struct exposition *expo;
	const char *prefix;
	const struct series *series;
	/* For each series, as in {cgroup="/a" */
	char **labels;
	size_t nr;
	/* What follows that, up to a bucket's value. */
	char edges[NR_EDGES + 1][48];
};

#define for_each_series(i, page)                                               \
	for (size_t i = 0; (i) < (page)->nr; (i)++)                            \
		if (!(page)->series[i].limit_only)

static void put_label(FILE *out, const char *path, uint64_t row)
{
	char *label = label_of(path, row);

	put_quoted(out, label);
	free(label);
}

static void open_page(struct page *page, const char *key)
{
	page->labels = xcalloc(page->nr, sizeof(char *));
	for (size_t i = 0; i < page->nr; i++) {
		size_t size;
		FILE *label = open_memstream(&page->labels[i], &size);

		if (label) {
			fprintf(label, "{%s=", key);
			put_label(label, page->series[i].path,
				  page->series[i].row);
		}
		if (!label || fclose(label))
			out_of_memory();
	}
	for (size_t i = 0; i <= NR_EDGES; i++)
		snprintf(page->edges[i], sizeof(page->edges[i]), ",le=\"%s\"} ",
			 i < NR_EDGES ?
				 format_seconds(UINT64_C(1) << (FIRST_EDGE + i))
					 .text :
				 "+Inf");
}

static void close_page(struct page *page)
{
	for (size_t i = 0; i < page->nr; i++)
		free(page->labels[i]);
	free(page->labels);
}

static void family(FILE *out, const char *name, const char *type,
		   const char *help)
{
	fprintf(out, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name, type);
}

/* Most lines are written here, where printf() would take twice as long. */
static void put_sample(FILE *out, const char *name, const char *suffix,
		       const char *labels, const char *end, struct figure value)
{
	fputs_unlocked(name, out);
	fputs_unlocked(suffix, out);
	fputs_unlocked(labels, out);
	fputs_unlocked(end, out);
	fputs_unlocked(value.text, out);
	putc_unlocked('\n', out);
}

static const struct tally *shown_tally(const struct series *series)
{
	static const struct tally zero;

	return series->fresh ? &zero : &series->tally;
}

static void write_parts(const struct page *page, size_t i, size_t metric,
			const char *name, unsigned int parts)
{
	const struct coarse_hist *hist =
		&shown_tally(&page->series[i])->hists[metric];
	const char *labels = page->labels[i];

	for (size_t e = 0; (parts & BUCKETS) && e <= NR_EDGES; e++)
		put_sample(page->out, name, "_bucket", labels, page->edges[e],
			   format_exact(e < NR_EDGES ? hist->below[e] :
						       hist->count));
	if (parts & SUM)
		put_sample(page->out, name, "_sum", labels, "} ",
			   format_seconds(hist->sum_ns));
	if (parts & COUNT)
		put_sample(page->out, name, "_count", labels, "} ",
			   format_exact(hist->count));
}

/*
 * If this were one histogram, node_exporter would give each cgroup without
 * buckets a +Inf bucket, and percentiles of summed buckets would be wrong.
 */
static void write_mixed(const struct page *page, size_t metric,
			const char *name)
{
	static const char *const suffixes[] = { "bucket", "sum", "count" };

	for (size_t s = 0; s < ARRAY_SIZE(suffixes); s++) {
		char *full = xasprintf("%s_%s", name, suffixes[s]);
		const unsigned int part = 1U << s;

		family(page->out, full, "untyped", metric_descriptions[metric]);
		for_each_series(i, page)
		{
			if (part != BUCKETS || page->series[i].detailed)
				write_parts(page, i, metric, name, part);
		}
		free(full);
	}
}

static bool wanted(const struct exposition *expo, size_t metric)
{
	return expo->options->metrics[metric] &&
	       expo->snapshot->available[metric];
}

static void write_metric(const struct page *page, size_t metric)
{
	const int mode = page->expo->options->histograms;
	const bool subtrees = page->series == page->expo->subtrees;
	const bool buckets = mode != HISTOGRAMS_NONE &&
			     (subtrees || mode == HISTOGRAMS_ALL ||
			      metric == LOCKSTAT_WAKEUP ||
			      metric == LOCKSTAT_LOCK_HANDOFF);
	char *name =
		xasprintf("%s%s_seconds", page->prefix, metric_names[metric]);

	if (mode == HISTOGRAMS_MATCHING && !subtrees) {
		write_mixed(page, metric, name);
	} else {
		family(page->out, name, buckets ? "histogram" : "summary",
		       metric_descriptions[metric]);
		for_each_series(i, page)
		{
			write_parts(page, i, metric, name,
				    (buckets ? BUCKETS : 0) | SUM | COUNT);
		}
	}
	free(name);
}

static void write_convoys(const struct page *page)
{
	char *name = xasprintf("%sconvoy_seconds_total", page->prefix);

	family(page->out, name, "counter", metric_descriptions[METRIC_CONVOY]);
	for_each_series(i, page)
	{
		const uint64_t *ns = shown_tally(&page->series[i])->convoy_ns;

		for (size_t c = 0; c < NR_CONVOY_CAUSES; c++)
			fprintf(page->out, "%s%s,cause=\"%s\"} %s\n", name,
				page->labels[i], convoy_names[c],
				format_seconds(ns[c]).text);
	}
	free(name);
}

static void write_tallies(const struct page *page)
{
	for (size_t m = 0; m < LOCKSTAT_NR_METRICS; m++)
		if (wanted(page->expo, m))
			write_metric(page, m);
	if (wanted(page->expo, METRIC_CONVOY))
		write_convoys(page);
}

static void write_culprit(const struct page *page, size_t i,
			  const char *culprit, uint64_t ns)
{
	const struct cgroup *cgroup =
		snapshot_find_path(page->expo->snapshot, culprit);
	FILE *out = page->out;

	fprintf(out,
		"lockstat_blame_seconds_total%s,culprit=", page->labels[i]);
	put_label(out, culprit, cgroup ? cgroup->row : 0);
	fprintf(out, "} %s\n", format_seconds(ns).text);
}

static void write_blame(const struct page *page, size_t i)
{
	const struct series *series = &page->series[i];
	const struct blame_series *blame = &series->blame;

	write_culprit(page, i, series->path, blame->unnamed_ns[BLAME_SELF]);
	for (enum unnamed u = BLAME_IDLE; u <= BLAME_UNKNOWN; u++)
		write_culprit(page, i, unnamed_names[u], blame->unnamed_ns[u]);
	/* Most cgroups never have these. */
	for (enum unnamed u = BLAME_BUDGET; u <= BLAME_READER; u++)
		if (blame->unnamed_ns[u])
			write_culprit(page, i, unnamed_names[u],
				      blame->unnamed_ns[u]);
	for (size_t n = 0; n < blame->nr_named; n++)
		write_culprit(page, i, blame->named[n].path,
			      blame->named[n].ns);
	if (blame->has_other || blame->unnamed_ns[BLAME_OTHERS])
		write_culprit(page, i, OTHER_CULPRITS,
			      blame->unnamed_ns[BLAME_OTHERS]);
}

static void write_limits(const struct page *page, enum value value,
			 const char *name, const char *help)
{
	family(page->out, name, "gauge", help);
	for (size_t i = 0; i < page->nr; i++) {
		const struct cgroup *cgroup = page->series[i].cgroup;

		if (cgroup && cgroup->known[CPU_QUOTA] && cgroup->known[value])
			put_sample(page->out, name, "", page->labels[i], "} ",
				   format_seconds(cgroup->values[value] *
						  NSEC_PER_USEC));
	}
}

/* @cgroup is NULL for what is no cgroup. */
static void end_with_name(FILE *out, const char *key, const char *path,
			  const struct cgroup *cgroup)
{
	char *name = name_at(path, cgroup);

	fprintf(out, ",%s=", key);
	put_label(out, name, cgroup ? cgroup->row : 0);
	fputs("} 1\n", out);
	free(name);
}

/* For the culprits that have no series of their own, and so no lockstat_cgroup_info. */
static void write_culprit_names(const struct page *page)
{
	const struct snapshot *snapshot = page->expo->snapshot;
	bool *written = xcalloc(snapshot->nr_cgroups, sizeof(*written));

	for (size_t i = 0; i < page->nr; i++)
		if (page->series[i].cgroup)
			written[cgroup_index(snapshot, page->series[i].cgroup)] =
				true;
	family(page->out, "lockstat_culprit_info", "gauge",
	       "The short name of a culprit that has no lockstat_cgroup_info");
	fputs("lockstat_culprit_info{culprit=\"" OTHER_CULPRITS
	      "\",culprit_name=\"" CATCH_ALL_NAME "\"} 1\n",
	      page->out);
	for_each_series(i, page)
	{
		const struct blame_series *blame = &page->series[i].blame;

		for (size_t n = 0; n < blame->nr_named; n++) {
			const struct cgroup *cgroup = snapshot_find_path(
				snapshot, blame->named[n].path);

			if (!cgroup || written[cgroup_index(snapshot, cgroup)])
				continue;
			written[cgroup_index(snapshot, cgroup)] = true;
			fputs("lockstat_culprit_info{culprit=", page->out);
			put_label(page->out, cgroup->path, cgroup->row);
			end_with_name(page->out, "culprit_name", cgroup->path,
				      cgroup);
		}
	}
	free(written);
}

/* Every series has one, so that a join with it loses none. */
static void write_info(const struct page *page)
{
	family(page->out, "lockstat_cgroup_info", "gauge",
	       "The cgroup's unit, container and pod");
	for (size_t i = 0; i < page->nr; i++) {
		const struct cgroup *cgroup = page->series[i].cgroup;
		struct cgroup_names names;

		if (cgroup)
			names_of(&names, cgroup);
		fprintf(page->out, "lockstat_cgroup_info%s", page->labels[i]);
		for (size_t n = 0; n < NR_NAMES; n++) {
			fprintf(page->out, ",%s=", name_keys[n]);
			put_label(page->out, cgroup ? names.values[n] : "",
				  page->series[i].row);
		}
		end_with_name(page->out, "name", page->series[i].path, cgroup);
	}
}

static void gauge(FILE *out, const char *name, const char *help, uint64_t value)
{
	family(out, name, "gauge", help);
	put_sample(out, name, "", "", " ", format_exact(value));
}

static void write_up(FILE *out, bool up, uint64_t time_ns)
{
	gauge(out, "lockstat_up", "Whether the module could be read", up);
	gauge(out, "lockstat_export_timestamp_seconds",
	      "When this was measured, in seconds since 1970",
	      time_ns / NSEC_PER_SEC);
}

static void write_tables(FILE *out, const struct snapshot *snapshot, bool used)
{
	const char *name = used ? "lockstat_table_used" : "lockstat_table_size";

	family(out, name, "gauge",
	       used ? "Entries in the module's table" :
		      "The most entries that the module's table may have");
	for (size_t i = 0; i < snapshot->nr_tables; i++) {
		const struct table_use *table = &snapshot->tables[i];

		fprintf(out, "%s{table=", name);
		put_quoted(out, table->name);
		fprintf(out, "} %" PRIu64 "\n",
			used ? table->used : table->size);
	}
}

/* What the module does not report has no series: it is unknown, not zero. */
static void write_folded(FILE *out, const struct exposition *expo)
{
	static const char waits[] = "lockstat_folded_waits_total";
	const struct table_use *table = cgroup_table(expo->snapshot);

	family(out, "lockstat_folded_cgroups", "gauge",
	       "Live descendants that have no row, and count in this cgroup's");
	for (size_t i = 0; i < expo->nr_folded; i++) {
		const struct cgroup *cgroup = expo->folded[i];

		fputs("lockstat_folded_cgroups{cgroup=", out);
		put_label(out, cgroup->path, cgroup->row);
		fprintf(out, "} %" PRIu64 "\n", cgroup->folded);
	}
	if (table->known[FOLDED_CGROUPS] || expo->nr_folded)
		gauge(out, "lockstat_omitted_folded_cgroups",
		      "Cgroups that have no row and are not in lockstat_folded_cgroups",
		      expo->omitted_folded);
	if (!table->known[FOLDED_WAITS])
		return;
	family(out, waits, "counter",
	       "Waits for a CPU of threads whose cgroup had no row");
	put_sample(out, waits, "", "", " ",
		   format_exact(table->folded[FOLDED_WAITS]));
}

static void write_hinted(FILE *out, const struct snapshot *snapshot)
{
	static const char name[] = "lockstat_hinted_seconds_total";

	if (!snapshot->hinted_known)
		return;
	family(out, name, "counter",
	       "Time for which hints from stacks told locks from parks");
	put_sample(out, name, "", "", " ", format_seconds(snapshot->hinted_ns));
}

static void write_health(FILE *out, const struct exposition *expo)
{
	const struct snapshot *snapshot = expo->snapshot;
	const char *reason = snapshot->unavailable_reason[LOCKSTAT_THROTTLE];

	write_up(out, true, snapshot->realtime_ns);
	family(out, "lockstat_metric_available", "gauge",
	       "Whether this kernel lets the metric be measured");
	for (size_t i = 0; i < NR_MEASURES; i++)
		fprintf(out, "lockstat_metric_available{metric=\"%s\"} %d\n",
			metric_names[i], snapshot->available[i]);
	gauge(out, "lockstat_kprobes_disarmed",
	      "Whether throttling goes unseen, because kprobes are turned off",
	      reason && streq(reason, KPROBES_DISARMED));

	family(out, "lockstat_dropped_samples_total", "counter",
	       "Waits that could not be counted");
	for (size_t i = 0; i < snapshot->nr_drops; i++) {
		fputs("lockstat_dropped_samples_total{reason=", out);
		put_quoted(out, snapshot->drops[i].reason);
		fprintf(out, "} %" PRIu64 "\n", snapshot->drops[i].count);
	}

	write_tables(out, snapshot, true);
	write_tables(out, snapshot, false);
	write_folded(out, expo);
	write_hinted(out, snapshot);

	family(out, "lockstat_omitted_cgroups", "gauge",
	       "Cgroups that have no series of their own");
	for (size_t i = 0; i < NR_OMISSIONS; i++)
		fprintf(out,
			"lockstat_omitted_cgroups{reason=\"%s\"} %" PRIu64 "\n",
			omission_names[i], expo->omitted_cgroups[i]);
	gauge(out, "lockstat_omitted_culprits",
	      "Pairs of cgroup and culprit beyond --max-culprits",
	      expo->omitted_culprits);
	gauge(out, "lockstat_omitted_subtrees",
	      "Subtrees beyond --max-subtrees", expo->omitted_subtrees);
	gauge(out, "lockstat_shortened_paths",
	      "Cgroups whose paths are too long to be labels in full",
	      expo->shortened_paths);
}

void prometheus_write(FILE *out, const struct exposition *expo)
{
	struct page page = { out, expo, "lockstat_", expo->cgroups,
			     .nr = expo->nr_cgroups };

	write_health(out, expo);

	open_page(&page, "cgroup");
	write_tallies(&page);
	if (wanted(expo, METRIC_BLAME)) {
		family(out, "lockstat_blame_seconds_total", "counter",
		       metric_descriptions[METRIC_BLAME]);
		for_each_series(i, &page)
		{
			write_blame(&page, i);
		}
		write_culprit_names(&page);
	}
	write_limits(
		&page, CPU_QUOTA, "lockstat_cpu_quota_seconds",
		"CPU time that the cgroup's own limit allows in each period");
	write_limits(&page, CPU_PERIOD, "lockstat_cpu_period_seconds",
		     "Period of the cgroup's own CPU limit");
	write_info(&page);
	close_page(&page);

	page = (struct page){ out, expo, "lockstat_subtree_", expo->subtrees,
			      .nr = expo->nr_subtrees };
	open_page(&page, "subtree");
	write_tallies(&page);
	close_page(&page);
}

void prometheus_write_down(FILE *out, uint64_t time_ns)
{
	write_up(out, false, time_ns);
}
