// SPDX-License-Identifier: GPL-2.0
#include "reader/render/save.h"

#include "common/escape.h"
#include "common/util.h"

static void text(FILE *out, const char *before, const char *value)
{
	fputs(before, out);
	put_encoded(out, value);
}

static void number(FILE *out, const char *key, uint64_t value)
{
	fprintf(out, " %s=%" PRIu64, key, value);
}

/* Each line is ended by the start of the next. */
static void save_platform(FILE *out, const struct platform *platform)
{
	if (platform->counts_threads) {
		fputs("\nthreads", out);
		number(out, "core_scheduled", platform->core_scheduled);
	}
	if (!platform->mounted && !platform->steal_known &&
	    !platform->sched_ext)
		return;
	text(out, "\nplatform cgroupfs=", mounted_names[platform->mounted]);
	if (platform->steal_known)
		number(out, "steal_ns", platform->steal_ns);
	if (platform->sched_ext)
		number(out, "sched_ext", 1);
	if (platform->cpu_on_v1)
		number(out, "cpu_on_v1", 1);
}

static void save_head(FILE *out, const struct snapshot *snapshot)
{
	fprintf(out, "%s %d",
		snapshot->is_window ? WINDOW_MAGIC : LOCKSTAT_SNAPSHOT_MAGIC,
		LOCKSTAT_SNAPSHOT_VERSION);
	text(out, "\nmodule version=", snapshot->module_version);
	text(out, " instance=", snapshot->instance);
	number(out, "retain_seconds", snapshot->retain_seconds);
	text(out, "\nhost name=", snapshot->host);
	text(out, " kernel=", snapshot->kernel);
	number(out, "cpus", snapshot->cpus);
	number(out, "boot_time", snapshot->boot_time);
	fputs("\ntime", out);
	number(out, "realtime_ns", snapshot->realtime_ns);
	number(out, "monotonic_ns", snapshot->monotonic_ns);
	number(out, "loaded_ns", snapshot->loaded_ns);
	if (snapshot->host_lost_ns) {
		fputs("\nhistory", out);
		number(out, "lost_ns", snapshot->host_lost_ns);
	}
	if (snapshot->is_window) {
		fputs("\nwindow", out);
		number(out, "start_ns", snapshot->start_ns);
	}
	if (snapshot->hinted_known) {
		fputs("\nhints", out);
		number(out, "hinted_ns", snapshot->hinted_ns);
	}
	save_platform(out, &snapshot->platform);
	for (size_t i = 0; i < NR_MEASURES; i++) {
		text(out, "\nmetric name=", metric_names[i]);
		number(out, "available", snapshot->available[i]);
		if (snapshot->unavailable_reason[i])
			text(out, " reason=", snapshot->unavailable_reason[i]);
	}
	for (size_t i = 0; i < snapshot->nr_tables; i++) {
		const struct table_use *table = &snapshot->tables[i];

		text(out, "\ntable name=", table->name);
		number(out, "used", table->used);
		number(out, "size", table->size);
		for (size_t f = 0; f < NR_FOLDINGS; f++)
			if (table->known[f])
				number(out, folding_keys[f], table->folded[f]);
	}
	for (size_t i = 0; i < snapshot->nr_drops; i++) {
		text(out, "\ndrop reason=", snapshot->drops[i].reason);
		number(out, "count", snapshot->drops[i].count);
	}
	for (size_t i = 0; i < snapshot->nr_sources; i++) {
		fputs("\nsource", out);
		number(out, "load", snapshot->sources[i].load);
		number(out, "start_ns", snapshot->sources[i].start_ns);
		number(out, "end_ns", snapshot->sources[i].end_ns);
	}
}

static void save_hist(FILE *out, const char *metric, const struct hist *hist)
{
	const char *separator = " buckets=";

	if (!hist->count && !hist->sum_ns)
		return;
	text(out, "\nhist metric=", metric);
	number(out, "count", hist->count);
	number(out, "sum_ns", hist->sum_ns);
	for (uint32_t i = hist->first; i < hist->end; i++) {
		if (!hist_bucket(hist, i))
			continue;
		fprintf(out, "%s%" PRIu32 ":%" PRIu64, separator, i,
			hist_bucket(hist, i));
		separator = ",";
	}
}

static void save_blame(FILE *out, struct blame blame)
{
	number(out, "ns", blame.ns);
	if (blame.squares)
		number(out, "squares", blame.squares);
}

static void save_samples(FILE *out, const struct samples *samples)
{
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		save_hist(out, metric_names[i], &samples->hists[i]);
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		text(out, "\nblame culprit=", samples->culprits[i].path);
		number(out, "seat", samples->culprits[i].seat);
		save_blame(out, samples->culprits[i].blame);
	}
	for (size_t i = 0; i < NR_UNNAMED; i++) {
		if (!samples->unnamed[i].ns)
			continue;
		text(out, "\nblame culprit=", unnamed_names[i]);
		save_blame(out, samples->unnamed[i]);
	}
	for (size_t i = 0; i < NR_CONVOY_CAUSES; i++) {
		if (!samples->convoy_ns[i])
			continue;
		text(out, "\nconvoy cause=", convoy_names[i]);
		number(out, "ns", samples->convoy_ns[i]);
	}
	if (samples->realtime_ns) {
		fputs("\nrealtime", out);
		number(out, "ns", samples->realtime_ns);
	}
	for (size_t i = 0; i < NR_WAITING; i++) {
		if (!samples->waiting[i].threads)
			continue;
		text(out, "\nwaiting state=", waiting_names[i]);
		number(out, "threads", samples->waiting[i].threads);
		number(out, "oldest_ns", samples->waiting[i].oldest_ns);
	}
}

static void save_values(FILE *out, const struct cgroup *cgroup)
{
	const char *start = "\ncgroupfs";

	for (size_t i = 0; i < NR_VALUES; i++) {
		if (!cgroup->known[i])
			continue;
		fputs(start, out);
		start = "";
		number(out, value_sources[i].key, cgroup->values[i]);
	}
	if (cgroup->limit_changed)
		fprintf(out, "%s limit_changed=1", start);
}

static void save_names(FILE *out, const struct cgroup *cgroup)
{
	if (!cgroup->k8s[K8S_POD])
		return;
	fputs("\nk8s", out);
	for (size_t i = 0; i < NR_K8S_NAMES && cgroup->k8s[i]; i++) {
		fprintf(out, " %s", k8s_keys[i]);
		text(out, "=", cgroup->k8s[i]);
	}
}

/* Returns the number of rows written. */
static unsigned int save_cgroup(FILE *out, const struct snapshot *snapshot,
				const struct cgroup *cgroup)
{
	text(out, "\ncgroup path=", cgroup->path);
	number(out, "row", cgroup->row);
	number(out, "parent", cgroup->parent_row);
	number(out, "id", cgroup->id);
	text(out, " state=", cgroup->removed ? "removed" : "live");
	number(out, "created_ns", cgroup->created_ns);
	if (cgroup->removed)
		number(out, "removed_ns", cgroup->removed_ns);
	if (cgroup->lost_row)
		number(out, "lost_row_ns", cgroup->removed_ns);
	if (cgroup->folded)
		number(out, "folded", cgroup->folded);
	if (cgroup->threads)
		number(out, "threads", cgroup->threads);
	if (cgroup->reader_ns)
		number(out, "reader_ns", cgroup->reader_ns);
	if (cgroup->pool)
		text(out, " pool=", cgroup->pool->key);
	if (snapshot->nr_sources)
		number(out, "span_ns", cgroup->span_ns);
	save_values(out, cgroup);
	save_names(out, cgroup);
	save_samples(out, &cgroup->own);
	if (samples_empty(&cgroup->retired))
		return 1;
	text(out, "\nretired path=", cgroup->path);
	number(out, "row", cgroup->row);
	save_samples(out, &cgroup->retired);
	return 2;
}

void snapshot_save(FILE *out, const struct snapshot *snapshot)
{
	size_t nr_rows = 1;

	save_head(out, snapshot);
	fputs("\noverflow", out);
	save_samples(out, &snapshot->overflow);
	for (size_t i = 0; i < snapshot->nr_cgroups; i++)
		nr_rows += save_cgroup(out, snapshot, &snapshot->cgroups[i]);
	fprintf(out, "\nend rows=%zu\n", nr_rows);
}
