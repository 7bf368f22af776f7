// SPDX-License-Identifier: GPL-2.0
#include "reader/render/chart.h"

#include <math.h>

#include "common/table.h"
#include "common/units.h"
#include "reader/render/common_json.h"

/* What the columns of times take, with their gaps; and a figure before its bar. */
#define TIME_COLUMNS 28
#define FIGURE_COLUMNS 8
#define LONGEST_BAR 16

static const char *const kind_titles[NR_WAIT_KINDS] = {
	[KIND_QUOTA] = "QUOTA",	  [KIND_NEIGHBOURS] = "NEIGHBOURS",
	[KIND_CPU] = "CPU QUEUE", [KIND_BUDGET] = "BUDGET",
	[KIND_LOCKS] = "LOCKS",	  [KIND_MEMORY] = "MEMORY",
	[KIND_IO] = "I/O",
};

static const char *const kind_words[NR_WAIT_KINDS] = {
	[KIND_QUOTA] = "a CPU quota",
	[KIND_NEIGHBOURS] = "neighbours",
	[KIND_CPU] = "a CPU",
	[KIND_BUDGET] = "a real-time budget",
	[KIND_LOCKS] = "locks",
	[KIND_MEMORY] = "memory",
	[KIND_IO] = "I/O",
};

static struct period period_of(const struct chart *chart)
{
	return (struct period){ chart->intervals->period.from_ns,
				chart->intervals[chart->nr - 1].period.to_ns };
}

static void add_bar(struct table *table, double threads, double most,
		    size_t width)
{
	static const char bar[LONGEST_BAR + 1] = "################";

	if (isnan(threads) || threads < 0.0005)
		table_cell(table, "%5s", isnan(threads) ? "?" : "-");
	else
		table_cell(table, "%5s %.*s", format_mean(threads).text,
			   (int)round_u64(threads / most * (double)width), bar);
}

static void print_table(FILE *out, const struct chart *chart)
{
	const char *titles[2 + NR_WAIT_KINDS + 1] = { "  FROM", ">LENGTH" };
	struct table *table;
	size_t nr = 0, width;

	for (size_t k = 0; k < NR_WAIT_KINDS; k++)
		if (chart->shows[k])
			titles[2 + nr++] = kind_titles[k];
	width = min_u64((PAGE_COLUMNS - TIME_COLUMNS) / max_u64(nr, 1) -
				FIGURE_COLUMNS,
			LONGEST_BAR);
	table = table_new(titles);
	for (size_t i = 0; i < chart->nr; i++) {
		const struct interval *row = &chart->intervals[i];

		if (row->after_gap)
			table_note(table, "no snapshots for %s",
				   format_duration(row->period.from_ns -
						   row[-1].period.to_ns)
					   .text);
		table_cell(table, "%c %s", row->is_worst ? '*' : ' ',
			   format_local(row->period.from_ns, "%b %d %T").text);
		table_text(table, format_duration(row->period.to_ns -
						  row->period.from_ns)
					  .text);
		for (size_t k = 0; k < NR_WAIT_KINDS; k++)
			if (chart->shows[k])
				add_bar(table, row->threads[k], chart->most,
					width);
	}
	table_print(table, out);
}

void chart_print(FILE *out, const struct chart *chart)
{
	const struct interval *worst = chart->worst;
	struct texts heading = { 0 };

	say(&heading, "%s, from %s to %s: average number of waiting threads",
	    shown(chart->host), format_moment(period_of(chart).from_ns).text,
	    format_moment(period_of(chart).to_ns).text);
	for (size_t i = 0; i < chart->selected.nr; i++)
		if (!streq(chart->selected.list[i].words, "/"))
			say_more(&heading, "%s%s", i ? " and " : ", under ",
				 chart->selected.list[i].words);
	print_texts(out, 0, &heading);
	texts_free(&heading);
	putc('\n', out);
	print_table(out, chart);
	putc('\n', out);
	if (worst) {
		print_wrapped(
			out, 0,
			"* Worst: the %s from %s, when %s threads waited on average, most of all for %s.",
			format_duration(worst->period.to_ns -
					worst->period.from_ns)
				.text,
			format_moment(worst->period.from_ns).text,
			format_mean(chart->worst_threads).text,
			kind_words[chart->worst_kind]);
		fprintf(out, "  Next: %s\n", chart->command);
	} else {
		fputs("No wait that was measured took much of any interval.\n",
		      out);
	}
	print_texts(out, 0, &chart->blind_spots);
}

static void json_interval(struct json *json, const struct interval *interval)
{
	json_period(json, interval->period);
	json_object(json, "mean_threads");
	for (size_t k = 0; k < NR_WAIT_KINDS; k++)
		json_double(json, wait_kind_names[k], interval->threads[k]);
	json_end_object(json);
}

void chart_json(FILE *out, const struct chart *chart)
{
	struct json json = { .out = out };

	json_begin_document(&json, "history");
	json_object(&json, "host");
	json_string(&json, "name", chart->host);
	json_end_object(&json);
	json_texts(&json, "selected", &chart->selected);
	json_array(&json, "intervals");
	for (size_t i = 0; i < chart->nr; i++) {
		json_object(&json, NULL);
		json_interval(&json, &chart->intervals[i]);
		json_end_object(&json);
	}
	json_end_array(&json);
	if (chart->worst) {
		json_object(&json, "worst");
		json_interval(&json, chart->worst);
		json_string(&json, "kind", wait_kind_names[chart->worst_kind]);
		json_string(&json, "path", chart->worst_path);
		json_text(&json, "next_command", chart->command);
		json_end_object(&json);
	} else {
		json_null(&json, "worst");
	}
	json_texts(&json, "blind_spots", &chart->blind_spots);
	json_end_object(&json);
}
