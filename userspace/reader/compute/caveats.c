// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/caveats.h"

#include <math.h>
#include <stdlib.h>

#include "common/snapshot/folded.h"
#include "common/snapshot/names.h"
#include "common/units.h"
#include "reader/compute/limits.h"

/* Steal matters from this share of the time that the host's CPUs were wanted. */
#define STEAL_SHARE 0.1

static const char *drop_description(const char *reason)
{
#define DESCRIBE(id, name, description)                                        \
	if (streq(reason, #name))                                              \
		return description;
	LOCKSTAT_DROPS(DESCRIBE)
	return "A newer reader can say why";
}

static void remark_on_folding(struct texts *texts,
			      const struct snapshot *snapshot)
{
	const struct table_use *table = cgroup_table(snapshot);
	char *raw = describe_folded(snapshot);

	if (raw) {
		say(texts,
		    "A folded cgroup counts in its nearest ancestor's row: %s; " FOLDED_REMEDY
		    ".",
		    shown(raw));
		free(raw);
	}
	if (table->folded[FOLDED_WAITS])
		say(texts,
		    "%s of this host's waits for a CPU are counted elsewhere, because their cgroups had no row.",
		    format_count(table->folded[FOLDED_WAITS]).text);
	/* A module that folds needs that row only when cgroups come in a burst. */
	if (!samples_empty(&snapshot->overflow))
		say(texts, CATCH_ALL_NAME " holds the cgroups that %s.",
		    table->known[FOLDED_CGROUPS] ?
			    "ran before the module could make their rows" :
			    "did not fit the module's table; raise max_cgroups");
}

/* The same load books other lock waits with hints than without. */
static void remark_on_hints(struct texts *texts,
			    const struct snapshot *snapshot)
{
	const enum hinting hinting = snapshot_hinting(snapshot);

	if (hinting == HINTED_THROUGHOUT)
		say(texts,
		    "Hints from 'lockstat-trace serve' were used to tell locks from idle threads.");
	else if (hinting == HINTED_PARTLY)
		say(texts,
		    "Hints from 'lockstat-trace serve' cover only %s of this time; in the rest, some locks count as idle threads (parks).",
		    format_duration(snapshot->hinted_ns).text);
}

void list_caveats(struct texts *texts, const struct snapshot *snapshot)
{
	for (size_t i = 0; i < NR_MEASURES; i++) {
		const char *reason = snapshot->unavailable_reason[i];

		if (!snapshot->available[i])
			say(texts,
			    "%s is unavailable (%s): it is unknown, not zero.",
			    metric_names[i], shown(reason ?: "not measured"));
	}
	for (size_t i = 0; i < snapshot->nr_drops; i++) {
		const struct drop *drop = &snapshot->drops[i];

		if (drop->count)
			say(texts, "Dropped %s on this host (%s): %s.",
			    format_count(drop->count).text, shown(drop->reason),
			    drop_description(drop->reason));
	}
	remark_on_folding(texts, snapshot);
	remark_on_hints(texts, snapshot);
}

void remark_on_mount(struct texts *texts, const struct snapshot *snapshot)
{
	if (platform_lacks_mount(snapshot->platform))
		say(texts,
		    "Quotas, weights and CPU use are unknown%s, as %s of the host's cgroupfs was mounted; " MOUNT_REMEDY
		    ".",
		    snapshot->platform.mounted == MOUNTED_PART ?
			    " outside the reader's container" :
			    "",
		    snapshot->platform.mounted == MOUNTED_PART ? "only a part" :
								 "none");
}

static void remark_on_steal(struct texts *texts,
			    const struct snapshot *snapshot)
{
	const double stolen = snapshot->is_window ?
				      ratio(snapshot->platform.steal_ns,
					    snapshot_duration_ns(snapshot)) :
				      0;
	const double used = value_share(snapshot, snapshot->cgroups, CPU_USAGE);
	const double wanted = isnan(used) ? (double)snapshot->cpus :
					    used + stolen;

	if (stolen >= 5 * FEW_THREADS && stolen >= STEAL_SHARE * wanted)
		say(texts,
		    "The hypervisor took %s CPUs from this host on average (steal time). That lengthens waits, and counts as the time of whoever was running, or of an idle CPU.",
		    format_mean(stolen).text);
}

void remark_on_platform(struct texts *texts, const struct snapshot *snapshot)
{
	const struct platform *platform = &snapshot->platform;

	if (platform->sched_ext)
		say(texts,
		    "A sched_ext scheduler runs this host. Its throttling counts as queueing, a wait in its shared queues is blamed on one CPU's threads, and it may ignore weights and quotas.");
	if (platform->core_scheduled)
		say(texts,
		    "Core scheduling is in use for %s thread%s. It holds a CPU idle while its sibling runs an untrusted thread, so time that is blamed on an idle CPU may be a neighbour's.",
		    format_count(platform->core_scheduled).text,
		    platform->core_scheduled == 1 ? "" : "s");
	remark_on_steal(texts, snapshot);
}

void remark_on_quotas(struct texts *texts, const struct snapshot *snapshot)
{
	struct below *survey = limits_survey(snapshot);

	for (size_t i = 0; i < snapshot->nr_cgroups; i++) {
		const struct cgroup *limit = &snapshot->cgroups[i];

		if (!find_unseen(snapshot, survey, limit).kernel_ns)
			continue;
		say(texts,
		    "The module missed throttling that cpu.stat counts, as in %s. That time is blamed on an idle CPU, or on whoever ran; see 'lockstat throttle'.",
		    shown_name(limit));
		break;
	}
	free(survey);
}
