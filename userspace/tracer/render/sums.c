// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/sums.h"

#include "common/snapshot/percentiles_json.h"

#define P99 990
#define ROUGH_ERROR 0.1

const char *estimate_mark(bool estimated, struct sum_marks *marks)
{
	marks->estimate |= estimated;
	return estimated ? "*" : "";
}

void table_sum(struct table *table, const struct wait_sum *sum,
	       struct sum_marks *marks)
{
	const char *mark = estimate_mark(sum->estimated, marks);

	table_cell(table, "%s%s", mark, format_duration(sum_ns(sum)).text);
	table_cell(table, "%s%s", mark, format_count(sum_count(sum)).text);
}

void table_p99(struct table *table, const struct wait_sum *sum,
	       struct sum_marks *marks)
{
	const struct estimate p99 = sum_percentile(sum, P99);

	if (!sum->nr_samples) {
		table_text(table, "-");
		return;
	}
	table_cell(table, "%s%s%s%s", estimate_mark(sum->estimated, marks),
		   p99.few_samples ? "~" : "", p99.overflow ? ">" : "",
		   format_duration(p99.ns).text);
	marks->percentiles.few_samples |= p99.few_samples;
	marks->percentiles.overflow |= p99.overflow;
}

void note_error(struct table *table, const char *title,
		const struct wait_sum *sum)
{
	const double error = ratio(sum_error_ns(sum), sum_ns(sum));

	if (error > ROUGH_ERROR)
		table_note(table, "%s is rough: its standard error is up to %s",
			   title, format_percent(error).text);
}

void print_sum_marks(FILE *out, const struct sum_marks *marks)
{
	if (marks->estimate)
		fputs("* marks an estimate, since only some waits got a stack.\n",
		      out);
	print_marks(out, &marks->percentiles);
}

void json_sum(struct json *json, const char *key, const struct wait_sum *sum)
{
	struct estimate estimates[NR_PERCENTILES];

	json_object(json, key);
	json_u64(json, "count", sum_count(sum));
	json_u64(json, "total_ns", sum_ns(sum));
	for (size_t i = 0; i < NR_PERCENTILES; i++)
		estimates[i] = sum_percentile(sum, percentiles[i].permille);
	json_percentiles(json, estimates, sum->nr_samples);
	json_u64(json, "overflow_count", sum_overflow_count(sum));
	json_bool(json, "estimated", sum->estimated);
	json_u64_or_null(json, "error_ns", sum_has_error(sum),
			 sum_error_ns(sum));
	json_u64(json, "samples", sum->nr_samples);
	json_u64(json, "unfinished_count", sum->nr_unfinished);
	json_u64(json, "unfinished_ns", sum->unfinished_ns);
	json_end_object(json);
}
