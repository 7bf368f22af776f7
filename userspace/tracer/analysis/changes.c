// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/changes.h"

#include <math.h>
#include <stdlib.h>

static int compare_changes(const void *a, const void *b)
{
	const struct change *x = a, *y = b;
	const double dx = fabs(x->rates[1] - x->rates[0]);
	const double dy = fabs(y->rates[1] - y->rates[0]);

	return (dx < dy) - (dx > dy) ?: strcmp(x->name, y->name);
}

static const struct function_waits *
find_function(const struct lock_report *report, const char *name)
{
	return map_find(&report->functions, name, strlen(name));
}

static struct change change_of(const struct lock_report reports[2],
			       struct recording *const recordings[2],
			       const char *name)
{
	static const struct wait_sum none, none_seen = { .estimated = true };
	struct change change = { .name = name };

	for (size_t side = 0; side < 2; side++) {
		const struct function_waits *function =
			find_function(&reports[side], name);
		const struct wait_sum *waits =
			reports[side].sampled ? &none_seen : &none;
		const uint64_t ns = recording_ns(recordings[side]);
		const double period =
			(double)recordings[side]->head.sample_period;

		if (function)
			waits = &function->waits;
		change.waits[side] = waits;
		/* --sample leaves out none of the waits under way. */
		change.rates[side] = ratio(waits->lengths.sum_ns, ns) * period +
				     ratio(waits->unfinished_ns, ns);
		change.errors[side] = ratio(sum_error_ns(waits), ns) * period;
	}
	return change;
}

struct change *lock_reports_compare(const struct lock_report reports[2],
				    struct recording *const recordings[2],
				    size_t *nr)
{
	struct change *changes =
		xcalloc(reports[0].functions.nr + reports[1].functions.nr,
			sizeof(*changes));

	*nr = 0;
	for (size_t side = 0; side < 2; side++) {
		for (size_t i = 0; i < reports[side].functions.nr; i++) {
			const struct change change = change_of(
				reports, recordings,
				map_key(reports[side].functions.values[i]));

			if (!side || !find_function(&reports[0], change.name))
				changes[(*nr)++] = change;
		}
	}
	qsort(changes, *nr, sizeof(*changes), compare_changes);
	return changes;
}
