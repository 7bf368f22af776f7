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

struct page {
	struct table *table;
	struct marks marks;
};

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
static uint64_t whole_ns(const struct samples *samples)
{
	return add_saturating(samples_blame_ns(samples), quota_ns(samples));
}

static void add_cause(struct page *page, const struct samples *samples,
		      const char *cause, struct blame blame,
		      const struct contest *contest)
{
	struct table *table = page->table;

	if (!blame.ns)
		return;
	table_cell(table, "  %s", cause);
	table_text(table, format_duration(blame.ns).text);
	table_text(
		table,
		format_blame_share(blame, whole_ns(samples), &page->marks).text);
	if (contest && contest->victim_side &&
	    contest->victim_side->known[CPU_WEIGHT] &&
	    contest->culprit_side->known[CPU_WEIGHT])
		table_cell(table, "%" PRIu64 " : %" PRIu64,
			   contest->victim_side->values[CPU_WEIGHT],
			   contest->culprit_side->values[CPU_WEIGHT]);
	table_end_row(table);
}

static void add_victim(struct page *page, const struct snapshot *snapshot,
		       const struct entry *entry)
{
	const struct samples *samples = &entry->samples;
	char *label = entry_label(entry);
	struct blame others = samples->unnamed[BLAME_OTHERS], rest = { 0 };
	struct table *table = page->table;

	table_text(table, label);
	table_text(table, format_duration(samples_runnable_ns(samples)).text);
	table_end_row(table);
	free(label);

	add_cause(page, samples, "CPU quota",
		  (struct blame){ quota_ns(samples) }, NULL);
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit *culprit = &samples->culprits[i];
		struct contest contest;

		if (i >= MAX_NEIGHBOURS) {
			blame_add(&rest, culprit->blame);
			continue;
		}
		contest = weigh_contest(snapshot, entry->cgroup, culprit->path);
		label = path_label(snapshot, culprit->path);
		add_cause(page, samples, label, culprit->blame, &contest);
		free(label);
	}
	if (streq(others_words(entry), unnamed_words[BLAME_OTHERS]))
		blame_add(&others, rest);
	else
		add_cause(page, samples, unnamed_words[BLAME_OTHERS], rest,
			  NULL);
	add_cause(page, samples, others_words(entry), others, NULL);
	for (size_t i = 0; i < NR_UNNAMED; i++)
		if (i != BLAME_OTHERS)
			add_cause(page, samples, unnamed_words[i],
				  samples->unnamed[i], NULL);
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
	const uint64_t least_ns =
		round_u64(ADVICE_SHARE * (double)whole_ns(samples));
	const struct culprit *sure = samples_worst_culprit(samples, least_ns);
	const struct culprit *worst = sure ?: samples->culprits;
	struct contest contest;
	char *victim, *culprit;

	if (!samples->nr_culprits || worst->blame.ns < least_ns ||
	    !entry->cgroup || entry->cgroup->removed ||
	    entry->kind == ENTRY_RETIRED)
		return;
	contest = weigh_contest(snapshot, entry->cgroup, worst->path);
	if (!contest.victim_side || contest.culprit_side->removed)
		return;
	victim = escape_name(entry->path);
	culprit = escape_name(worst->path);
	if (sure) {
		print_wrapped(out, 0, "For %s to wait less for %s:", victim,
			      culprit);
		print_remedy(out, &contest);
	} else {
		print_wrapped(
			out, 0,
			"Too few samples to tell whether %s delays %s enough to change a weight.",
			culprit, victim);
	}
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
	struct page page = { 0 };
	bool throttled = false;

	print_heading(out, view);
	if (shown) {
		page.table = table_new(titles);
		for (size_t i = 0; i < shown; i++)
			add_victim(&page, view->snapshot, &view->entries[i]);
		table_print(page.table, out);
		print_left_out(out, nr, top);
		print_marks(out, &page.marks);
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
			    ratio(culprit->blame.ns, whole_ns(samples)));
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
