// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/others.h"

#include "common/units.h"

static const struct section {
	enum meaning meaning;
	const char *title, *column, *key;
} sections[] = {
	{ MEANING_RESOURCE, "BOUNDED RESOURCE", ">LOST", "resources" },
	{ MEANING_PAUSE, "RUNTIME'S PAUSE", ">LOST", "pauses" },
	{ MEANING_NONE, "OTHER SLEEPS", ">ASLEEP", "other_sleeps" },
};

static void print_section(FILE *out, const struct others *others,
			  const struct section *section, size_t top,
			  struct sum_marks *marks)
{
	struct table *table = NULL;
	size_t nr = 0;

	for (size_t i = 0; i < others->rows.nr; i++) {
		const struct other_sleeps *row = others->rows.values[i];

		if (row->meaning != section->meaning || nr++ >= top)
			continue;
		if (!table)
			table = table_new((const char *[]){
				section->title, section->column, ">WAITS",
				">P99", "IN", "PROCESS", NULL });
		table_name(table, row->name);
		table_sum(table, &row->waits, marks);
		table_p99(table, &row->waits, marks);
		table_text(table, row->kind ?: "-");
		table_name(table, row->process);
		note_error(table, section->column + 1, &row->waits);
	}
	if (!table)
		return;
	putc('\n', out);
	table_print(table, out);
	print_left_out(out, nr, top);
	if (section->meaning == MEANING_NONE)
		print_wrapped(
			out, 0,
			"No rule explains these. If one is a lock or a pool, say so in " USER_RUNTIMES
			".");
}

void print_others(FILE *out, const struct others *others, size_t top,
		  struct sum_marks *marks)
{
	const struct wait_sum *idle = &others->idle;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		print_section(out, others, &sections[i], top, marks);
	if (sum_count(idle))
		fprintf(out, "\nIdle, by their stacks: %s%s.\n",
			estimate_mark(idle->estimated, marks),
			format_duration(sum_ns(idle)).text);
}

static void json_section(struct json *json, const struct others *others,
			 const struct section *section, size_t top)
{
	json_array(json, section->key);
	for (size_t i = 0, nr = 0; i < others->rows.nr && nr < top; i++) {
		const struct other_sleeps *row = others->rows.values[i];

		if (row->meaning != section->meaning)
			continue;
		json_object(json, NULL);
		json_string(json, "name", row->name);
		json_string(json, "sleep_kind", row->kind);
		json_string(json, "process", row->process);
		json_sum(json, "wait", &row->waits);
		json_end_object(json);
		nr++;
	}
	json_end_array(json);
}

void json_others_members(struct json *json, const struct others *others,
			 size_t top)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		json_section(json, others, &sections[i], top);
	json_sum(json, "idle", &others->idle);
}
