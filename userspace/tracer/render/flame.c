// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/flame.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/table.h"
#include "tracer/analysis/sites.h"
#include "tracer/render/heading.h"

/* A semicolon would start another frame. */
void flame_put_name(FILE *out, char *name)
{
	char *text = escape_name(name);

	for (const char *c = text; *c; c++)
		if (*c == ';')
			fputs("%3B", out);
		else
			putc(*c, out);
	free(text);
	free(name);
}

void flame_put_stack(FILE *out, const struct stack *stack)
{
	if (stack->cut)
		fprintf(out, ";%s", stack_cut_label(stack->cut));
	for (size_t i = stack->nr_frames; i--;) {
		putc(';', out);
		flame_put_name(out, symbol_label(stack->frames[i]));
	}
}

static void put_leaf(FILE *out, const void *key)
{
	const struct leaf_key *leaf = key;

	flame_put_name(out,
		       xstrdup(*leaf->process ? leaf->process : "[unknown]"));
	if (leaf->stack)
		flame_put_stack(out, leaf->stack);
	else
		fputs(";[no stack]", out);
	if (leaf->sleep_kind)
		fprintf(out, ";[%s]", leaf->sleep_kind);
	fprintf(out, ";[%s%s", leaf->reason, leaf->lock ? " " : "");
	if (leaf->lock)
		flame_put_name(out, place_label(leaf->lock));
	putc(']', out);
}

/* Stacks that differ only in offsets, or by cgroup, make one line. */
void flame_fold(struct map *lines, void (*put)(FILE *out, const void *what),
		const void *what, uint64_t ns)
{
	char *text = NULL;
	size_t size = 0;
	FILE *line = open_memstream(&text, &size);
	uint64_t *total;

	if (line)
		put(line, what);
	if (!line || fclose(line))
		out_of_memory();
	total = map_get(lines, text, size, sizeof(*total));
	*total = add_saturating(*total, ns);
	free(text);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(map_key(a), map_key(b));
}

void flame_finish(FILE *out, struct map *lines)
{
	map_sort(lines, compare_lines);
	for (size_t i = 0; i < lines->nr; i++) {
		const uint64_t *ns = lines->values[i];
		const uint64_t us = add_saturating(*ns, 500) / 1000;

		if (us)
			fprintf(out, "%s %" PRIu64 "\n",
				(const char *)map_key(ns), us);
	}
	map_free(lines, NULL);
}

void print_flame(FILE *out, const struct leaves *leaves)
{
	struct map lines = { 0 };

	for (size_t i = 0; i < leaves->map.nr; i++) {
		const struct leaf *leaf = leaves->map.values[i];

		flame_fold(&lines, put_leaf, leaf->key, leaf->ns);
	}
	flame_finish(out, &lines);
}

void print_flame_caveats(FILE *out, const struct recording *recording,
			 const struct leaves *leaves)
{
	print_gaps(out, recording);
	print_stack_gaps(out, recording);
	if (leaves->estimated)
		print_wrapped(
			out, 0,
			"The figures are estimates, from the waits that were chosen for a stack.");
}
