// SPDX-License-Identifier: GPL-2.0
/* The report of "locks --diff". */
#include "tracer/render/locks.h"

#include <math.h>

#include "tracer/analysis/weights.h"
#include "tracer/render/heading.h"
#include "tracer/render/sums.h"

/* In standard errors. */
#define NOISE 2

static void table_rate(struct table *table, const char *mark, const char *sign,
		       double rate)
{
	const double ns = fmin(fabs(rate) * NSEC_PER_SEC, (double)INT64_MAX);

	table_cell(table, "%s%s%s/s", mark, sign,
		   format_duration((uint64_t)ns).text);
}

static void add_change(struct table *table, const struct change *change,
		       struct sum_marks *marks)
{
	const struct wait_sum *a = change->waits[0], *b = change->waits[1];
	const double rise = change->rates[1] - change->rates[0];

	table_name(table, change->name);
	table_rate(table, estimate_mark(a->estimated, marks), "",
		   change->rates[0]);
	table_rate(table, estimate_mark(b->estimated, marks), "",
		   change->rates[1]);
	table_rate(table, estimate_mark(a->estimated || b->estimated, marks),
		   rise < 0 ? "-" : "+", rise);
	table_p99(table, a, marks);
	table_p99(table, b, marks);
	if (fabs(rise) < NOISE * hypot(change->errors[0], change->errors[1]))
		table_note(table, "this change may be sampling noise");
}

void print_changes(FILE *out, struct recording *const recordings[2],
		   const struct change *changes, size_t nr, size_t top)
{
	struct sum_marks marks = { 0 };
	struct table *table;

	for (size_t side = 0; side < 2; side++) {
		fputs(side ? "B: " : "A: ", out);
		print_recording(out, recordings[side]);
		print_gaps(out, recordings[side]);
		print_stack_gaps(out, recordings[side]);
	}
	if (!nr) {
		fputs(stacks_are_sampled(recordings[0]) ||
				      stacks_are_sampled(recordings[1]) ?
			      "\nNone of the waits that have a stack was for a lock.\n" :
			      "\nNo thread waited for a lock.\n",
		      out);
		return;
	}

	table = table_new((const char *[]){ "CALL SITE", ">LOST A", ">LOST B",
					    ">CHANGE", ">P99 A", ">P99 B",
					    NULL });
	for (size_t i = 0; i < nr && i < top; i++)
		add_change(table, &changes[i], &marks);
	putc('\n', out);
	table_print(table, out);
	print_left_out(out, nr, top);
	fputs("\nTime lost is for each second of recording, scaled up for any sampling.\n",
	      out);
	print_sum_marks(out, &marks);
}

void json_changes(FILE *out, struct recording *const recordings[2],
		  const struct change *changes, size_t nr, size_t top)
{
	static const char *const sides[] = { "a", "b" };
	struct json json = { .out = out };

	json_begin_document(&json, "locks-diff");
	for (size_t side = 0; side < 2; side++)
		json_recording(&json, sides[side], recordings[side]);
	json_array(&json, "sites");
	for (size_t i = 0; i < nr && i < top; i++) {
		json_object(&json, NULL);
		json_string(&json, "site", changes[i].name);
		for (size_t side = 0; side < 2; side++) {
			json_object(&json, sides[side]);
			json_double(&json, "lost_per_second",
				    changes[i].rates[side]);
			json_double(&json, "error_per_second",
				    sum_has_error(changes[i].waits[side]) ?
					    changes[i].errors[side] :
					    NAN);
			json_sum(&json, "wait", changes[i].waits[side]);
			json_end_object(&json);
		}
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}
