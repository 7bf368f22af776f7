// SPDX-License-Identifier: GPL-2.0
#include "render/blame.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/units.h"
#include "compute/weights.h"
#include "render/parts.h"

#define MAX_NEIGHBOURS 8
/* A neighbour with less of the runnable time is not worth a change. */
#define ADVICE_SHARE 0.1

static size_t count_victims(const struct view *view)
{
	size_t nr = 0;

	while (nr < view->nr_entries && view->entries[nr].rank)
		nr++;
	return nr;
}

static uint64_t quota_ns(const struct samples *samples)
{
	return samples->hists[LOCKSTAT_THROTTLE].sum_ns;
}

/* Blame may be a few samples ahead of the histograms; shares still add up. */
static double share_of(const struct samples *samples, uint64_t ns)
{
	return ratio(ns, add_saturating(samples_blame_ns(samples),
					quota_ns(samples)));
}

static void add_cause(struct table *table, const struct samples *samples,
		      const char *cause, uint64_t ns,
		      const struct contest *contest)
{
	if (!ns)
		return;
	table_cell(table, "  %s", cause);
	table_text(table, format_duration(ns).text);
	table_text(table, format_percent(share_of(samples, ns)).text);
	if (contest && contest->victim_side &&
	    contest->victim_side->known[CPU_WEIGHT] &&
	    contest->culprit_side->known[CPU_WEIGHT])
		table_cell(table, "%" PRIu64 " : %" PRIu64,
			   contest->victim_side->values[CPU_WEIGHT],
			   contest->culprit_side->values[CPU_WEIGHT]);
	table_end_row(table);
}

static void add_victim(struct table *table, const struct snapshot *snapshot,
		       const struct entry *entry)
{
	const struct samples *samples = &entry->samples;
	char *label = entry_label(entry);
	uint64_t others = samples->unnamed[BLAME_OTHERS].ns;

	table_text(table, label);
	table_text(table, format_duration(samples_runnable_ns(samples)).text);
	table_end_row(table);
	free(label);

	add_cause(table, samples, "CPU quota", quota_ns(samples), NULL);
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit *culprit = &samples->culprits[i];
		struct contest contest;

		if (i >= MAX_NEIGHBOURS) {
			others += culprit->blame.ns;
			continue;
		}
		contest = weigh_contest(snapshot, entry->cgroup, culprit->path);
		label = path_label(snapshot, culprit->path);
		add_cause(table, samples, label, culprit->blame.ns, &contest);
		free(label);
	}
	add_cause(table, samples, "other neighbours", others, NULL);
	for (size_t i = 0; i < NR_UNNAMED; i++)
		if (i != BLAME_OTHERS)
			add_cause(table, samples, unnamed_words[i],
				  samples->unnamed[i].ns, NULL);
}

static void print_remedy(FILE *out, const struct contest *contest)
{
	const struct cgroup *side = contest->victim_side;
	char *ours = escape_name(side->path);
	char *theirs = escape_name(contest->culprit_side->path);

	if (contest->advised_weight)
		print_wrapped(
			out, 2,
			"Raise the cpu.weight (systemd: CPUWeight=; a pod: requests.cpu) of %s from %" PRIu64
			" to %" PRIu64 ", against %s's %" PRIu64 ".",
			ours, side->values[CPU_WEIGHT], contest->advised_weight,
			theirs, contest->culprit_side->values[CPU_WEIGHT]);
	else if (side->known[CPU_WEIGHT] &&
		 contest->culprit_side->known[CPU_WEIGHT])
		print_wrapped(
			out, 2,
			"Lower the cpu.weight of %s, or cap it with cpu.max.",
			theirs);
	else
		print_wrapped(
			out, 2,
			"No cpu.weight is known for %s or %s; they have one once \"+cpu\" is in their parent's cgroup.subtree_control.",
			ours, theirs);
	free(ours);
	free(theirs);
}

static void print_advice(FILE *out, const struct snapshot *snapshot,
			 const struct entry *entry)
{
	const struct samples *samples = &entry->samples;
	struct contest contest;
	char *victim, *culprit;

	if (!samples->nr_culprits ||
	    share_of(samples, samples->culprits->blame.ns) < ADVICE_SHARE ||
	    !entry->cgroup || entry->cgroup->removed ||
	    entry->kind == ENTRY_RETIRED)
		return;
	contest =
		weigh_contest(snapshot, entry->cgroup, samples->culprits->path);
	if (!contest.victim_side || contest.culprit_side->removed)
		return;
	victim = escape_name(entry->path);
	culprit = escape_name(samples->culprits->path);
	print_wrapped(out, 0, "For %s to wait less for %s:", victim, culprit);
	print_remedy(out, &contest);
	free(victim);
	free(culprit);
}

void blame_print(FILE *out, const struct view *view, size_t top)
{
	static const char *const titles[] = {
		"CGROUP, AND WHAT IT WAITED FOR", ">TIME", ">SHARE",
		">CPU.WEIGHT OURS : THEIRS",	  NULL,
	};
	const size_t nr = count_victims(view), shown = min_u64(nr, top);
	bool throttled = false;

	print_heading(out, view);
	if (shown) {
		struct table *table = table_new(titles);

		for (size_t i = 0; i < shown; i++)
			add_victim(table, view->snapshot, &view->entries[i]);
		table_print(table, out);
		print_left_out(out, nr, top);
		putc('\n', out);
	} else {
		fputs("No thread waited for a CPU.\n", out);
	}
	for (size_t i = 0; i < shown; i++) {
		print_advice(out, view->snapshot, &view->entries[i]);
		throttled |= !!quota_ns(&view->entries[i].samples);
	}
	if (throttled)
		fputs("'lockstat throttle' tells whose quota it was, and what to change.\n",
		      out);
	print_caveats(out, view->snapshot);
}

static void json_side(struct json *json, const char *key,
		      const struct cgroup *side)
{
	if (!side) {
		json_null(json, key);
		return;
	}
	json_object(json, key);
	json_string(json, "path", side->path);
	json_value(json, side, CPU_WEIGHT);
	json_end_object(json);
}

static void json_victim(struct json *json, const struct snapshot *snapshot,
			const struct entry *entry)
{
	const struct samples *samples = &entry->samples;

	json_begin_entry(json, snapshot, entry);
	json_u64(json, "runnable_ns", samples_runnable_ns(samples));
	json_u64_or_null(json, "quota_ns",
			 snapshot->available[LOCKSTAT_THROTTLE],
			 quota_ns(samples));
	json_unnamed(json, samples);
	json_array(json, "neighbours");
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit *culprit = &samples->culprits[i];
		const struct contest contest =
			weigh_contest(snapshot, entry->cgroup, culprit->path);

		json_object(json, NULL);
		json_string(json, "path", culprit->path);
		json_names(json, snapshot_find_path(snapshot, culprit->path));
		json_culprit_time(json, culprit);
		json_double(json, "share",
			    share_of(samples, culprit->blame.ns));
		json_side(json, "victim_side", contest.victim_side);
		json_side(json, "culprit_side", contest.culprit_side);
		json_u64_or_null(json, "advised_weight", contest.advised_weight,
				 contest.advised_weight);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void blame_json(FILE *out, const struct view *view, size_t top)
{
	const size_t nr = count_victims(view);
	struct json json = { .out = out };

	json_begin_report(&json, "blame", view);
	json_array(&json, "cgroups");
	for (size_t i = 0; i < nr && i < top; i++)
		json_victim(&json, view->snapshot, &view->entries[i]);
	json_end_array(&json);
	json_u64(&json, "left_out", sub_saturating(nr, top));
	json_end_object(&json);
}
