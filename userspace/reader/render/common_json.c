// SPDX-License-Identifier: GPL-2.0
#include "reader/render/common_json.h"

#include <stdlib.h>

#include "common/snapshot/folded.h"
#include "common/snapshot/names.h"
#include "common/snapshot/percentiles_json.h"

void json_snapshot(struct json *json, const struct snapshot *snapshot)
{
	const struct table_use *table = cgroup_table(snapshot);
	const struct platform *platform = &snapshot->platform;

	json_object(json, "host");
	json_string(json, "name", snapshot->host);
	json_string(json, "kernel", snapshot->kernel);
	json_u64(json, "cpus", snapshot->cpus);
	json_string(json, "instance", snapshot->instance);
	if (snapshot->nr_sources)
		json_u64(json, "merged", snapshot->nr_sources);
	json_end_object(json);

	json_object(json, "platform");
	json_string(json, "cgroupfs",
		    platform->mounted ? mounted_names[platform->mounted] :
					NULL);
	json_u64_or_null(json, "steal_ns", platform->steal_known,
			 platform->steal_ns);
	json_bool(json, "sched_ext", platform->sched_ext);
	json_bool(json, "cpu_on_v1", platform->cpu_on_v1);
	json_u64_or_null(json, "core_scheduled_threads",
			 platform->counts_threads, platform->core_scheduled);
	json_end_object(json);

	json_object(json, "window");
	json_bool(json, "since_load", !snapshot->is_window);
	json_u64(json, "duration_ns", snapshot_duration_ns(snapshot));
	json_u64_or_null(json, "hinted_ns", snapshot->hinted_known,
			 snapshot->hinted_ns);
	json_string(json, "end", format_time(snapshot->realtime_ns).text);
	json_end_object(json);

	json_object(json, "unavailable");
	for (size_t i = 0; i < NR_MEASURES; i++)
		if (!snapshot->available[i])
			json_string(json, metric_names[i],
				    snapshot->unavailable_reason[i]);
	json_end_object(json);
	json_object(json, "drops");
	for (size_t i = 0; i < snapshot->nr_drops; i++)
		json_u64(json, snapshot->drops[i].reason,
			 snapshot->drops[i].count);
	json_end_object(json);
	for (size_t i = 0; i < NR_FOLDINGS; i++)
		json_u64_or_null(json, folding_keys[i], table->known[i],
				 table->folded[i]);
}

void json_folded(struct json *json, const struct snapshot *snapshot,
		 uint64_t nr)
{
	json_u64_or_null(json, "folded_descendants",
			 nr || cgroup_table(snapshot)->known[FOLDED_CGROUPS],
			 nr);
}

void json_texts(struct json *json, const char *key, const struct texts *texts)
{
	json_array(json, key);
	for (size_t i = 0; i < texts->nr; i++)
		json_text(json, NULL, texts->list[i].words);
	json_end_array(json);
}

void json_remedies(struct json *json, const struct remedies *remedies)
{
	json_array(json, "remedies");
	for (size_t i = 0; i < remedies->nr; i++) {
		const struct remedy *remedy = &remedies->list[i];

		json_object(json, NULL);
		json_string(json, "kind", remedy_names[remedy->kind]);
		json_string(json, "path", remedy->cgroup->path);
		json_text(json, "text", remedy->text.list->words);
		json_texts(json, "commands", &remedy->commands);
		json_end_object(json);
	}
	json_end_array(json);
}

void json_period(struct json *json, struct period period)
{
	json_string(json, "start", format_time(period.from_ns).text);
	json_string(json, "end", format_time(period.to_ns).text);
	json_u64(json, "duration_ns", period.to_ns - period.from_ns);
}

static void json_peak(struct json *json, struct peak peak)
{
	if (!peak.share) {
		json_null(json, "peak");
		return;
	}
	json_object(json, "peak");
	json_period(json, peak.period);
	json_double(json, "share", peak.share);
	json_double(json, "mean_threads", peak.threads);
	json_double(json, "other_mean_threads", peak.other_threads);
	json_end_object(json);
}

void json_begin_report(struct json *json, const char *report,
		       const struct view *view)
{
	json_begin_document(json, report);
	json_snapshot(json, view->snapshot);
	json_string(json, "root", view->root->path);
	json_array(json, "selected");
	for (size_t i = 0; i < view_nr_roots(view); i++)
		json_string(json, NULL, view_root(view, i)->path);
	json_end_array(json);
	json_peak(json, view->peak);
}

void json_begin_entry(struct json *json, const struct snapshot *snapshot,
		      const struct entry *entry)
{
	char *name = name_at(entry->path, entry->cgroup);

	json_object(json, NULL);
	json_string(json, "path", entry->path);
	json_string(json, "name", name);
	free(name);
	json_string(json, "kind", entry_kind_names[entry->kind]);
	json_bool(json, "removed", entry->cgroup && entry->cgroup->removed);
	json_bool(json, "lost_row", entry->cgroup && entry->cgroup->lost_row);
	json_folded(json, snapshot, entry->folded);
	json_names(json, entry->cgroup);
}

static void json_buckets(struct json *json, const struct hist *hist)
{
	json_array(json, "buckets");
	for (uint32_t i = hist->first; i < hist->end; i++) {
		if (!hist_bucket(hist, i))
			continue;
		json_object(json, NULL);
		json_u64(json, "from_ns", lockstat_bucket_floor(i));
		json_u64_or_null(json, "to_ns", i != LOCKSTAT_OVERFLOW_BUCKET,
				 lockstat_bucket_floor(i + 1));
		json_u64(json, "count", hist_bucket(hist, i));
		json_end_object(json);
	}
	json_end_array(json);
}

void json_hist(struct json *json, const char *key, const struct hist *hist,
	       bool buckets)
{
	struct estimate estimates[NR_PERCENTILES];

	json_object(json, key);
	json_u64(json, "count", hist->count);
	json_u64(json, "total_ns", hist->sum_ns);
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		estimates[i] = hist_percentile(hist, percentiles[i].permille);
	json_percentiles(json, estimates, hist->count);
	json_u64(json, "overflow_count",
		 hist_bucket(hist, LOCKSTAT_OVERFLOW_BUCKET));
	if (buckets)
		json_buckets(json, hist);
	json_end_object(json);
}

void json_value(struct json *json, const struct cgroup *cgroup,
		enum value value)
{
	const bool known = cgroup && cgroup->known[value];

	json_u64_or_null(json, value_sources[value].key, known,
			 known ? cgroup->values[value] : 0);
}

void json_culprit_time(struct json *json, const struct culprit *culprit)
{
	json_u64(json, "ns", culprit->blame.ns);
	json_u64(json, "error_ns", blame_error_ns(culprit->blame));
}

void json_unnamed(struct json *json, const struct samples *samples)
{
	for (size_t i = 0; i < NR_UNNAMED; i++) {
		char key[32];

		snprintf(key, sizeof(key), "%s_ns", unnamed_names[i]);
		json_u64(json, key, samples->unnamed[i].ns);
		snprintf(key, sizeof(key), "%s_error_ns", unnamed_names[i]);
		json_u64(json, key, blame_error_ns(samples->unnamed[i]));
	}
}

void json_convoy(struct json *json, const struct snapshot *snapshot,
		 const struct samples *samples)
{
	if (!snapshot->available[METRIC_CONVOY]) {
		json_null(json, "convoy");
		return;
	}
	json_object(json, "convoy");
	json_u64(json, "throttled_ns", samples->convoy_ns[CONVOY_THROTTLED]);
	json_u64(json, "preempted_ns", samples->convoy_ns[CONVOY_PREEMPTED]);
	json_u64(json, "lock_wait_ns",
		 samples->hists[LOCKSTAT_LOCK_WAIT].sum_ns);
	json_end_object(json);
}

void json_waiting(struct json *json, const struct snapshot *snapshot,
		  const struct samples *samples)
{
	if (!snapshot->available[METRIC_WAITING]) {
		json_null(json, "waiting");
		return;
	}
	json_object(json, "waiting");
	for (size_t i = 0; i < NR_WAITING; i++) {
		const struct waiting *waiting = &samples->waiting[i];

		if (i > WAITING_LOCK && !snapshot->platform.counts_threads) {
			json_null(json, waiting_names[i]);
			continue;
		}
		json_object(json, waiting_names[i]);
		json_u64(json, "threads", waiting->threads);
		json_u64_or_null(json, "oldest_ns", waiting->threads,
				 waiting->oldest_ns);
		json_end_object(json);
	}
	json_end_object(json);
}

void json_names(struct json *json, const struct cgroup *cgroup)
{
	struct cgroup_names names;

	json_object(json, "names");
	if (cgroup)
		names_of(&names, cgroup);
	for (size_t i = 0; cgroup && i < NR_NAMES; i++)
		if (*names.values[i])
			json_string(json, name_keys[i], names.values[i]);
	json_end_object(json);
}
