// SPDX-License-Identifier: GPL-2.0
#include "reader/render/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "common/escape.h"
#include "common/snapshot/names.h"
#include "common/units.h"
#include "common/utf8.h"
#include "reader/render/common_json.h"
#include "reader/render/common_text.h"

struct page {
	const struct comparison *comparison;
	const struct comparison_style *style;
	const char *per;
	struct table *table;
	struct marks marks;
	bool has_bars;
};

static const struct side *last_side(const struct comparison *comparison)
{
	return &comparison->sides[comparison->nr_baselines];
}

static void print_sides(FILE *out, const struct comparison *comparison)
{
	for (size_t i = 0; i <= comparison->nr_baselines; i++) {
		const struct side *side = &comparison->sides[i];
		char *file = escape_name(side->file);
		char *window = describe_window(side->snapshot);

		print_wrapped(
			out, 0, "%s %s%s: %s",
			i < comparison->nr_baselines ? "before:" : "after: ",
			file, side->subtracted ? ", less the file above" : "",
			window);
		free(file);
		free(window);
	}
	putc('\n', out);
}

static struct figure format_statistic(enum statistic statistic, double value)
{
	return statistic == STAT_RATE ? format_mean(value) :
					format_duration(round_u64(value));
}

static struct figure format_change(const struct change *change)
{
	const double share = relative_change(change);
	struct figure figure = { "new" };

	if (change->lacks_after)
		figure = (struct figure){ "none" };
	else if (share < 9)
		snprintf(figure.text, sizeof(figure.text), "%+.1f%%",
			 100 * share);
	else if (isfinite(share))
		snprintf(figure.text, sizeof(figure.text), "x%.20s",
			 format_mean(share + 1).text);
	return figure;
}

static void start_row(struct page *page, const char *metric, const char *what)
{
	table_cell(page->table, "  %s", metric);
	table_text(page->table, what);
}

static void add_figures(struct page *page, const struct change *changes,
			const struct hist *hist, bool after)
{
	for (enum statistic i = 0; i < STAT_P50; i++)
		table_cell(page->table, "%s%s",
			   format_statistic(i, after ? changes[i].after :
						       changes[i].before)
				   .text,
			   page->per);
	for (enum statistic i = STAT_P50; i < NR_STATISTICS; i++)
		table_percentile(page->table, hist,
				 percentiles[i - STAT_P50].permille,
				 &page->marks);
}

static double octave_share(const struct hist *hist, uint32_t octave)
{
	return ratio(hist_octave(hist, octave), hist->count);
}

/* Shares, not counts, since the windows may differ in length. */
static void add_bars(struct page *page, const struct hist *const hists[2])
{
	uint32_t first = UINT32_MAX, last = 0;
	double most = 0;

	for (uint32_t i = 0; i < NR_OCTAVES; i++) {
		for (int side = 0; side < 2; side++) {
			const double share = octave_share(hists[side], i);

			if (!share)
				continue;
			most = share > most ? share : most;
			first = min_u64(first, i);
			last = i;
		}
	}
	for (uint32_t i = first; i <= last; i++) {
		char bar[BAR_WIDTH + 1] = "";
		double shares[2];
		size_t lens[2];

		for (int side = 0; side < 2; side++) {
			shares[side] = octave_share(hists[side], i);
			lens[side] =
				!!shares[side] +
				(size_t)(shares[side] / most * (BAR_WIDTH - 1));
		}
		memset(bar, lens[0] > lens[1] ? '-' : '+',
		       max_u64(lens[0], lens[1]));
		memset(bar, '#', min_u64(lens[0], lens[1]));
		table_note(page->table, "%s %6s %6s |%s", format_octave(i).text,
			   format_percent(shares[0]).text,
			   format_percent(shares[1]).text, bar);
	}
	page->has_bars = true;
}

static bool moved(const struct change *changes, enum statistic first)
{
	for (enum statistic i = first; i < NR_STATISTICS; i++)
		if (changes[i].direction)
			return true;
	return false;
}

static void add_metric(struct page *page, const struct pair *pair,
		       enum lockstat_metric metric)
{
	const struct change *changes = pair->changes[metric];
	const struct hist *const hists[] = { &pair->before.hists[metric],
					     &pair->after.hists[metric] };

	if (!page->style->metrics[metric] ||
	    !page->comparison->available[metric] ||
	    !(hists[0]->count || hists[1]->count))
		return;
	start_row(page, metric_names[metric], "before");
	add_figures(page, changes, hists[0], false);
	if (page->comparison->nr_baselines > 1) {
		start_row(page, "", "spread");
		for (enum statistic i = 0; i < NR_STATISTICS; i++)
			table_cell(page->table, "%s%s",
				   format_statistic(i, changes[i].spread).text,
				   i < STAT_P50 ? page->per : "");
	}
	start_row(page, "", "after");
	add_figures(page, changes, hists[1], true);
	start_row(page, "", "change");
	for (enum statistic i = 0; i < NR_STATISTICS; i++)
		table_text(page->table,
			   changes[i].direction ?
				   format_change(&changes[i]).text :
				   "noise");
	if (tail_traded(changes))
		table_note(page->table,
			   "The median is better, but the tail is worse.");
	if (page->style->histograms ||
	    (moved(changes, STAT_P50) && hists[0]->count && hists[1]->count))
		add_bars(page, hists);
}

static char *pair_label(const struct comparison *comparison,
			const struct pair *pair)
{
	const char *after =
		shown_at(last_side(comparison)->snapshot, pair->after_path);

	if (streq(pair->before_path, pair->after_path))
		return xstrdup(after);
	return xasprintf("%s // against %s", after,
			 shown_at(comparison->sides->snapshot,
				  pair->before_path));
}

static void add_pair(struct page *page, const struct pair *pair)
{
	char *label = pair_label(page->comparison, pair);

	table_text(page->table, label);
	table_end_row(page->table);
	free(label);
	if (pair->lacking) {
		char *file = escape_name(pair->lacking->file);

		table_note(page->table, "not compared: it %s %s",
			   pair->missing ? "is missing from" : "did not run in",
			   file);
		free(file);
		if (pair->folded_into)
			table_note(page->table,
				   "it may be folded into %s there",
				   shown_name(pair->folded_into));
		return;
	}
	if (pair->folded)
		table_note(page->table,
			   "with up to %" PRIu64 " folded; its report says why",
			   pair->folded);
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		add_metric(page, pair, i);
	for (size_t i = 0; i < NR_WAITING; i++) {
		char *words = describe_waiting(&pair->after, i);

		if (waiting_is_stuck(&pair->after, i))
			table_note(page->table, "after: %s", words);
		free(words);
	}
}

static void print_outcome(FILE *out, const struct page *page,
			  const struct gate *gate, const struct pair *pair,
			  enum outcome outcome)
{
	const enum statistic statistic = gate->statistic;
	const struct change *change = &pair->changes[gate->metric][statistic];
	const char *per = statistic < STAT_P50 ? page->per : "";
	char *label = pair_label(page->comparison, pair);

	if (outcome == GATE_STUCK)
		print_wrapped(out, 2, "%s: a wait of this kind is stuck.",
			      label);
	else
		print_wrapped(
			out, 2, "%s: from %s%s to %s%s (%s)%s.", label,
			change->lacks_before ?
				"no waits" :
				format_statistic(statistic, change->before).text,
			per,
			change->lacks_after ?
				"no waits" :
				format_statistic(statistic, change->after).text,
			per, format_change(change).text,
			outcome != GATE_UNDECIDED ?
				"" :
			gate->kind == GATE_LEVEL ?
				", within a bucket's width of the limit" :
				", which may be noise; measure for longer");
	free(label);
}

static const char *outcome_name(const struct comparison *comparison,
				const struct gate *gate)
{
	static const char *const names[] = {
		[GATE_PASSED] = "passed",
		[GATE_UNDECIDED] = "undecided",
		[GATE_FAILED] = "failed",
		[GATE_STUCK] = "failed",
	};

	return names[gate_judge_all(gate, comparison)];
}

static void print_gate(FILE *out, const struct page *page,
		       const struct gate *gate)
{
	const struct comparison *comparison = page->comparison;
	char text[ESCAPED_SIZE(GATE_MAX_TEXT)];

	utf8_escape(text, gate->text, true);
	print_wrapped(out, 0, "Gate '%s': %s", text,
		      outcome_name(comparison, gate));
	for (size_t i = 0; i < comparison->nr_pairs; i++) {
		const struct pair *pair = &comparison->pairs[i];
		const enum outcome outcome = gate_judge(gate, pair);

		if (outcome != GATE_PASSED || comparison->nr_pairs == 1)
			print_outcome(out, page, gate, pair, outcome);
	}
}

static uint64_t count_drops(const struct snapshot *snapshot)
{
	uint64_t count = 0;

	for (size_t i = 0; i < snapshot->nr_drops; i++)
		count = add_saturating(count, snapshot->drops[i].count);
	return count;
}

static void print_legend(FILE *out, const struct page *page)
{
	const struct comparison *comparison = page->comparison;

	fputs("\nnoise: the difference is too small for this many samples, or for the baselines' spread.\n",
	      out);
	if (page->has_bars)
		fputs("Bars give each side's share of waits: # in both, - only before, + only after.\n",
		      out);
	print_marks(out, &page->marks);
	for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++)
		if (page->style->metrics[i] && !comparison->available[i])
			fprintf(out,
				"%s is unavailable in some of the files, and is not compared.\n",
				metric_names[i]);
	for (size_t i = 0; i <= comparison->nr_baselines; i++) {
		const struct side *side = &comparison->sides[i];
		char *file = escape_name(side->file);

		if (count_drops(side->snapshot))
			print_wrapped(
				out, 0,
				"%s lacks %s dropped waits; its report says why.",
				file,
				format_count(count_drops(side->snapshot)).text);
		free(file);
	}
}

void comparison_print(FILE *out, const struct comparison *comparison,
		      const struct comparison_style *style)
{
	static const char *const titles[] = {
		"CGROUP AND WAIT", "",	 ">RATE", ">TOTAL", ">P50", ">P99",
		">P99.9",	   NULL,
	};
	struct page page = { comparison, style,
			     comparison->sides->operations ? "/op" : "/s",
			     table_new(titles) };

	print_sides(out, comparison);
	for (size_t i = 0; i < comparison->nr_pairs && i < style->top; i++)
		add_pair(&page, &comparison->pairs[i]);
	table_print(page.table, out);
	print_left_out(out, comparison->nr_pairs, style->top);
	print_legend(out, &page);
	if (style->nr_gates)
		putc('\n', out);
	for (size_t i = 0; i < style->nr_gates; i++)
		print_gate(out, &page, &style->gates[i]);
}

static void json_side(struct json *json, const char *key,
		      const struct side *side)
{
	json_object(json, key);
	json_string(json, "file", side->file);
	json_bool(json, "subtracted", side->subtracted);
	json_u64_or_null(json, "operations", side->operations,
			 side->operations);
	json_snapshot(json, side->snapshot);
	json_end_object(json);
}

static void json_figures(struct json *json, const struct change *change)
{
	json_double(json, "before",
		    change->lacks_before ? NAN : change->before);
	json_double(json, "after", change->lacks_after ? NAN : change->after);
	json_double(json, "spread",
		    change->lacks_before ? NAN : change->spread);
	json_double(json, "relative",
		    change->lacks_before || change->lacks_after ?
			    NAN :
			    relative_change(change));
}

static void json_metric(struct json *json, const struct pair *pair,
			enum lockstat_metric metric, bool buckets)
{
	static const char *const keys[NR_STATISTICS] = {
		"rate", "total_ns", "p50_ns", "p99_ns", "p999_ns",
	};
	const struct change *changes = pair->changes[metric];

	json_object(json, metric_names[metric]);
	for (size_t i = 0; i < NR_STATISTICS; i++) {
		json_object(json, keys[i]);
		json_figures(json, &changes[i]);
		json_string(json, "change",
			    !changes[i].direction    ? "noise" :
			    changes[i].direction > 0 ? "rose" :
						       "fell");
		json_end_object(json);
	}
	json_bool(json, "better_median_worse_tail", tail_traded(changes));
	json_hist(json, "before", &pair->before.hists[metric], buckets);
	json_hist(json, "after", &pair->after.hists[metric], buckets);
	json_end_object(json);
}

static void json_pair(struct json *json, const struct comparison *comparison,
		      const struct pair *pair,
		      const struct comparison_style *style)
{
	json_object(json, NULL);
	json_string(json, "path", pair->after_path);
	json_string(json, "baseline_path", pair->before_path);
	if (pair->lacking) {
		json_string(json, pair->missing ? "missing_from" : "idle_in",
			    pair->lacking->file);
		json_string(json, "folded_into",
			    pair->folded_into ? pair->folded_into->path : NULL);
		json_null(json, "metrics");
	} else {
		json_folded(json, last_side(comparison)->snapshot,
			    pair->folded);
		json_object(json, "metrics");
		for (size_t i = 0; i < LOCKSTAT_NR_METRICS; i++) {
			if (style->metrics[i] && comparison->available[i])
				json_metric(json, pair, i, style->histograms);
			else if (style->metrics[i])
				json_null(json, metric_names[i]);
		}
		json_end_object(json);
		json_waiting(json, last_side(comparison)->snapshot,
			     &pair->after);
	}
	json_end_object(json);
}

static void json_gate(struct json *json, const struct comparison *comparison,
		      const struct gate *gate)
{
	json_object(json, NULL);
	json_string(json, "metric", metric_names[gate->metric]);
	json_string(json, "figure", statistic_names[gate->statistic]);
	json_string(json, "outcome", outcome_name(comparison, gate));
	json_array(json, "failed_in");
	for (size_t i = 0; i < comparison->nr_pairs; i++)
		if (gate_judge(gate, &comparison->pairs[i]) >= GATE_FAILED)
			json_string(json, NULL,
				    comparison->pairs[i].after_path);
	json_end_array(json);
	json_end_object(json);
}

void comparison_json(FILE *out, const struct comparison *comparison,
		     const struct comparison_style *style)
{
	struct json json = { .out = out };

	json_begin_document(&json, "diff");
	json_array(&json, "before");
	for (size_t i = 0; i < comparison->nr_baselines; i++)
		json_side(&json, NULL, &comparison->sides[i]);
	json_end_array(&json);
	json_side(&json, "after", last_side(comparison));
	json_string(&json, "per",
		    comparison->sides->operations ? "operation" : "second");
	json_array(&json, "cgroups");
	for (size_t i = 0; i < comparison->nr_pairs && i < style->top; i++)
		json_pair(&json, comparison, &comparison->pairs[i], style);
	json_end_array(&json);
	json_u64(&json, "left_out",
		 sub_saturating(comparison->nr_pairs, style->top));
	json_array(&json, "gates");
	for (size_t i = 0; i < style->nr_gates; i++)
		json_gate(&json, comparison, &style->gates[i]);
	json_end_array(&json);
	json_end_object(&json);
}
