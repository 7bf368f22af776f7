// SPDX-License-Identifier: GPL-2.0
#include "reader/render/blame.h"

#include <stdlib.h>

#include "common/snapshot/names.h"
#include "reader/render/common_json.h"
#include "reader/render/common_text.h"

#define MAX_NEIGHBOURS 8

struct page {
	struct table *table;
	struct marks marks;
};

static uint64_t throttled_ns(const struct samples *samples)
{
	return samples->hists[LOCKSTAT_THROTTLE].sum_ns;
}

static struct figure format_weight(const struct cgroup *side)
{
	return side->values[CPU_IDLE] ? (struct figure){ "idle" } :
					format_exact(side->values[CPU_WEIGHT]);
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
	table_text(table, format_blame_share(blame, blame_whole_ns(samples),
					     &page->marks)
				  .text);
	if (contest && contest->victim_side &&
	    contest->victim_side->known[CPU_WEIGHT] &&
	    contest->culprit_side->known[CPU_WEIGHT])
		table_cell(table, "%s : %s",
			   format_weight(contest->victim_side).text,
			   format_weight(contest->culprit_side).text);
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
		  (struct blame){ throttled_ns(samples) }, NULL);
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit *culprit = &samples->culprits[i];
		struct contest contest;

		if (i >= MAX_NEIGHBOURS) {
			blame_add(&rest, culprit->blame);
			continue;
		}
		contest = find_contest(snapshot, entry->cgroup, culprit->path);
		add_cause(page, samples, shown_at(snapshot, culprit->path),
			  culprit->blame, &contest);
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

static void print_advice(FILE *out, const struct contest_advice *advice)
{
	if (!advice->culprit)
		return;
	print_wrapped(out, 0,
		      "For %s to wait less for %s:", shown_name(advice->victim),
		      shown_name(advice->culprit));
	print_texts(out, 2, &advice->remarks);
	print_remedies(out, &advice->remedies);
}

void blame_print(FILE *out, const struct blaming *blaming)
{
	static const char *const titles[] = {
		"CGROUP, AND WHAT IT WAITED FOR", ">TIME", ">SHARE",
		">CPU.WEIGHT OURS : THEIRS",	  NULL,
	};
	const struct view *view = &blaming->view;
	struct page page = { 0 };

	print_heading(out, view);
	if (blaming->nr_shown) {
		page.table = table_new(titles);
		for (size_t i = 0; i < blaming->nr_shown; i++)
			add_victim(&page, view->snapshot, &view->entries[i]);
		table_print(page.table, out);
		print_left_out(out, blaming->nr_victims, blaming->nr_shown);
		print_marks(out, &page.marks);
		putc('\n', out);
	} else {
		fputs("No thread waited for a CPU.\n", out);
	}
	for (size_t i = 0; i < blaming->nr_shown; i++)
		print_advice(out, &blaming->advice[i]);
	if (blaming->throttled)
		fputs("'lockstat throttle' tells whose quota it was, and what to change.\n",
		      out);
	print_texts(out, 0, &blaming->blind_spots);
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
			const struct entry *entry,
			const struct contest_advice *advice)
{
	const struct samples *samples = &entry->samples;

	json_begin_entry(json, snapshot, entry);
	json_u64(json, "runnable_ns", samples_runnable_ns(samples));
	json_u64_or_null(json, "throttled_ns",
			 snapshot->available[LOCKSTAT_THROTTLE],
			 throttled_ns(samples));
	/* The same, under the key that the first release gave it. */
	json_u64_or_null(json, "quota_ns",
			 snapshot->available[LOCKSTAT_THROTTLE],
			 throttled_ns(samples));
	json_unnamed(json, samples);
	json_array(json, "neighbours");
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		const struct culprit *culprit = &samples->culprits[i];
		const struct contest contest =
			find_contest(snapshot, entry->cgroup, culprit->path);

		json_object(json, NULL);
		json_string(json, "path", culprit->path);
		json_names(json, snapshot_find_path(snapshot, culprit->path));
		json_culprit_time(json, culprit);
		json_double(json, "share",
			    ratio(culprit->blame.ns, blame_whole_ns(samples)));
		json_side(json, "victim_side", contest.victim_side);
		json_side(json, "culprit_side", contest.culprit_side);
		json_u64_or_null(json, "advised_weight",
				 advice->weight && streq(advice->culprit->path,
							 culprit->path),
				 advice->weight);
		json_end_object(json);
	}
	json_end_array(json);
	json_string(json, "advised_against",
		    advice->culprit ? advice->culprit->path : NULL);
	json_texts(json, "remarks", &advice->remarks);
	json_remedies(json, &advice->remedies);
	json_end_object(json);
}

void blame_json(FILE *out, const struct blaming *blaming)
{
	const struct view *view = &blaming->view;
	struct json json = { .out = out };

	json_begin_report(&json, "blame", view);
	json_array(&json, "cgroups");
	for (size_t i = 0; i < blaming->nr_shown; i++)
		json_victim(&json, view->snapshot, &view->entries[i],
			    &blaming->advice[i]);
	json_end_array(&json);
	json_u64(&json, "left_out", blaming->nr_victims - blaming->nr_shown);
	json_texts(&json, "blind_spots", &blaming->blind_spots);
	json_end_object(&json);
}
