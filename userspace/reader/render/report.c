// SPDX-License-Identifier: GPL-2.0
#include "reader/render/report.h"

#include <stdlib.h>

#include "common/snapshot/names.h"
#include "common/units.h"
#include "reader/render/common_json.h"
#include "reader/render/common_text.h"

#define MAX_INDENT 16

struct page {
	const struct view *view;
	const struct report_style *style;
	struct table *table;
	struct marks marks;
	bool used[NR_MEASURES];
};

static void add_bars(struct table *table, const struct hist *hist)
{
	uint64_t counts[NR_OCTAVES], most = 0;
	uint32_t first = UINT32_MAX, last = 0;

	for (uint32_t i = 0; i < ARRAY_SIZE(counts); i++) {
		counts[i] = hist_octave(hist, i);
		most = max_u64(most, counts[i]);
		if (counts[i]) {
			first = min_u64(first, i);
			last = i;
		}
	}
	for (uint32_t i = first; i <= last; i++) {
		char bar[BAR_WIDTH + 1] = "";

		if (counts[i])
			memset(bar, '#',
			       1 + (size_t)(ratio(counts[i], most) *
					    (BAR_WIDTH - 1)));
		table_note(table, "  %s %6s |%s", format_octave(i).text,
			   format_count(counts[i]).text, bar);
	}
}

static void add_metric(struct page *page, const char *label, size_t metric,
		       const struct hist *hist)
{
	table_text(page->table, label);
	table_text(page->table, metric_names[metric]);
	table_text(page->table, format_count(hist->count).text);
	table_text(page->table, format_duration(hist->sum_ns).text);
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		table_percentile(page->table, hist, percentiles[i].permille,
				 &page->marks);
	if (page->style->histograms)
		add_bars(page->table, hist);
	page->used[metric] = true;
}

/* The largest of the worst neighbour and the unnamed up to @last, if any. */
static const char *main_culprit(const struct samples *samples,
				enum unnamed last, struct blame *blame)
{
	const struct culprit *worst = samples_worst_culprit(samples, 0);
	const char *who = worst ? worst->path : NULL;

	*blame = worst ? worst->blame : (struct blame){ 0 };
	for (size_t i = 0; i <= last; i++) {
		if (i != BLAME_OTHERS && samples->unnamed[i].ns > blame->ns) {
			*blame = samples->unnamed[i];
			who = unnamed_words[i];
		}
	}
	return who;
}

/* The caller frees it. */
static char *describe_share(struct page *page, const struct entry *entry,
			    const char *who, struct blame blame)
{
	const uint64_t all = add_saturating(samples_blame_ns(&entry->samples),
					    entry->unlisted_ns);

	return xasprintf("%s %s",
			 format_blame_share(blame, all, &page->marks).text,
			 shown_at(page->view->snapshot, who));
}

static void add_main_culprit(struct page *page, const struct entry *entry)
{
	const struct blame others = entry->samples.unnamed[BLAME_OTHERS];
	char *one = NULL, *crowd = NULL;
	struct blame blame;
	const char *who = main_culprit(&entry->samples, NR_UNNAMED - 1, &blame);

	/* A crowd must not hide the one cgroup that the user can act on. */
	if (others.ns > blame.ns) {
		who = main_culprit(&entry->samples, BLAME_SELF, &blame);
		crowd = describe_share(page, entry, others_words(entry),
				       others);
	}
	if (who)
		one = describe_share(page, entry, who, blame);
	if (!one && !crowd)
		return;
	table_note(page->table, "blame: %s%s%s", one ?: "",
		   one && crowd ? ", and " : "", crowd ?: "");
	page->used[METRIC_BLAME] = true;
	free(one);
	free(crowd);
}

static void add_convoy(struct page *page, const struct samples *samples)
{
	for (enum convoy_cause i = 0; i < NR_CONVOY_CAUSES; i++) {
		if (!samples->convoy_ns[i])
			continue;
		table_note(
			page->table,
			"convoy: %s of lock_wait behind a %s thread",
			format_percent(samples_convoy_share(samples, i)).text,
			convoy_names[i]);
		page->used[METRIC_CONVOY] = true;
	}
}

static bool shows(const struct page *page, const struct entry *entry,
		  size_t metric)
{
	return page->style->metrics[metric] &&
	       page->view->snapshot->available[metric] &&
	       (metric >= LOCKSTAT_NR_METRICS ||
		entry->samples.hists[metric].count);
}

/* Young waits are in every busy cgroup's snapshot, and mean nothing. */
static bool shows_waiting(const struct page *page, const struct entry *entry,
			  enum waiting_state state)
{
	return shows(page, entry, METRIC_WAITING) &&
	       waiting_is_stuck(&entry->samples, state);
}

static void add_waiting(struct page *page, const char *label,
			const struct samples *samples, enum waiting_state state)
{
	char *words = describe_waiting(samples, state);

	/* A cgroup with nothing else to show has not been named yet. */
	if (*label)
		table_text(page->table, label);
	table_end_row(page->table);
	table_note(page->table, "waiting: %s", words);
	page->used[METRIC_WAITING] = true;
	free(words);
}

static bool shows_any(const struct page *page, const struct entry *entry)
{
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		if (shows(page, entry, i))
			return true;
	for (size_t i = 0; i < NR_WAITING; i++)
		if (shows_waiting(page, entry, i))
			return true;
	return false;
}

static void add_entry(struct page *page, const struct entry *entry)
{
	const int indent = page->view->tree ?
				   2 * (int)min_u64(entry->depth, MAX_INDENT) :
				   0;
	char *name = entry_label(entry);
	char *label = xasprintf("%*s%s", indent, "", name);

	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++) {
		if (!shows(page, entry, i))
			continue;
		add_metric(page, label, i, &entry->samples.hists[i]);
		label[0] = '\0';
	}
	for (size_t i = 0; i < NR_WAITING; i++) {
		if (!shows_waiting(page, entry, i))
			continue;
		add_waiting(page, label, &entry->samples, i);
		label[0] = '\0';
	}
	if (shows(page, entry, METRIC_BLAME))
		add_main_culprit(page, entry);
	if (shows(page, entry, METRIC_CONVOY))
		add_convoy(page, &entry->samples);
	free(label);
	free(name);
}

static void print_legend(FILE *out, const struct page *page, bool subtrees)
{
	for (size_t i = 0; i < NR_MEASURES; i++)
		if (page->used[i])
			fprintf(out, "%-13s %s\n", metric_names[i],
				metric_descriptions[i]);
	fputs("TOTAL adds up all threads, so it can exceed the window.\n", out);
	if (subtrees)
		fputs(page->view->tree ?
			      "Each row includes the cgroup's descendants.\n" :
			      "Rows at the last --depth include their descendants.\n",
		      out);
	print_marks(out, &page->marks);
}

void report_print(FILE *out, const struct view *view,
		  const struct report_style *style)
{
	static const char *const titles[] = {
		"CGROUP", "WAIT",   ">COUNT", ">TOTAL", ">P50",
		">P99",	  ">P99.9", ">MAX",   NULL,
	};
	struct page page = { .view = view, .style = style };
	bool subtrees = false;
	size_t nr = 0;

	print_heading(out, view);
	for (size_t i = 0; i < view->nr_entries; i++) {
		const struct entry *entry = &view->entries[i];

		if (!shows_any(&page, entry) || nr++ >= style->top)
			continue;
		if (!page.table)
			page.table = table_new(titles);
		add_entry(&page, entry);
		subtrees |= entry->kind == ENTRY_SUBTREE;
	}
	if (page.table) {
		table_print(page.table, out);
		print_left_out(out, nr, style->top);
		putc('\n', out);
		print_legend(out, &page, subtrees);
	} else {
		fputs("No such waits ended in this time.\n", out);
	}
	print_texts(out, 0, &style->blind_spots);
	print_caveats(out, view->snapshot);
}

static void json_blame(struct json *json, const struct entry *entry)
{
	const struct samples *samples = &entry->samples;

	json_object(json, "blame");
	json_unnamed(json, samples);
	json_u64(json, "unlisted_ns", entry->unlisted_ns);
	json_array(json, "neighbours");
	for (size_t i = 0; i < samples->nr_culprits; i++) {
		json_object(json, NULL);
		json_string(json, "path", samples->culprits[i].path);
		json_culprit_time(json, &samples->culprits[i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void report_json(FILE *out, const struct view *view,
		 const struct report_style *style)
{
	const bool *available = view->snapshot->available;
	struct json json = { .out = out };

	json_begin_report(&json, "report", view);
	json_array(&json, "cgroups");
	for (size_t i = 0; i < view->nr_entries && i < style->top; i++) {
		const struct entry *entry = &view->entries[i];

		json_begin_entry(&json, view->snapshot, entry);
		json_u64(&json, "depth", entry->depth);
		json_u64(&json, "runnable_ns",
			 samples_runnable_ns(&entry->samples));
		json_object(&json, "metrics");
		for (size_t m = 0; m < LOCKSTAT_NR_METRICS; m++) {
			if (style->metrics[m] && available[m])
				json_hist(&json, metric_names[m],
					  &entry->samples.hists[m],
					  style->histograms);
			else if (style->metrics[m])
				json_null(&json, metric_names[m]);
		}
		json_end_object(&json);
		if (style->metrics[METRIC_BLAME] && available[METRIC_BLAME])
			json_blame(&json, entry);
		else if (style->metrics[METRIC_BLAME])
			json_null(&json, "blame");
		if (style->metrics[METRIC_CONVOY])
			json_convoy(&json, view->snapshot, &entry->samples);
		if (style->metrics[METRIC_WAITING])
			json_waiting(&json, view->snapshot, &entry->samples);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_u64(&json, "left_out",
		 sub_saturating(view->nr_entries, style->top));
	json_texts(&json, "blind_spots", &style->blind_spots);
	json_end_object(&json);
}
