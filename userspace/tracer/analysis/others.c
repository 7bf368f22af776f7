// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/others.h"

#include <stdlib.h>

#include "tracer/analysis/sites.h"

struct other_key {
	uint64_t meaning;
	const char *name;
	const struct symbol *site;
	char process[COMM_SIZE];
};

static struct other_sleeps *row_of(struct others *others,
				   const struct wait *wait,
				   const struct reading *site)
{
	struct other_key key = { site->meaning, site->name,
				 site->name ? NULL : site->frame };
	struct other_sleeps *row;

	memcpy(key.process, wait->thread.process, COMM_SIZE);
	row = MAP_GET(&others->rows, key, struct other_sleeps);
	if (row->name)
		return row;
	row->meaning = site->meaning;
	row->name = key.site ? symbol_exact_label(key.site) :
			       xstrdup(site->name ?: "[no call site]");
	memcpy(row->process, key.process, COMM_SIZE);
	return row;
}

void others_add(struct others *others, const struct wait *wait,
		const struct reading *site, const char *kind, double weight,
		bool estimated)
{
	struct wait_sum *sum = &others->idle;
	struct wait part = *wait;

	others->has_unknown |= site->meaning == MEANING_NONE;
	if (!weight)
		return;
	if (site->meaning != MEANING_IDLE) {
		struct other_sleeps *row = row_of(others, wait, site);

		if (!row->kind && (site->frame || site->name))
			row->kind = wait_is_futex(wait) ? "futex" : kind;
		sum = &row->waits;
	}
	/* Time is lost until the thread runs, but a sleep ends when it is woken. */
	if (!sleep_is_delay(wait, site->meaning)) {
		part.end_ns = part.runnable_ns;
		part.cue_ns = 0;
	}
	sum_add(sum, &part, weight);
	sum->estimated |= estimated;
}

static int compare_rows(const void *a, const void *b)
{
	const struct other_sleeps *x = a, *y = b;

	return compare_u64(sum_ns(&y->waits), sum_ns(&x->waits));
}

void others_finish(struct others *others)
{
	map_sort(&others->rows, compare_rows);
}

static void release_row(void *value)
{
	struct other_sleeps *row = value;

	free(row->name);
	sum_free(&row->waits);
}

void others_free(struct others *others)
{
	map_free(&others->rows, release_row);
	sum_free(&others->idle);
}
