// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/testimony.h"

#include <stdlib.h>

#include "common/util.h"

const char *const sleep_cause_names[NR_SLEEP_CAUSES] = {
	[SLEEP_LOCK] = "lock",	       [SLEEP_KERNEL_LOCK] = "kernel_lock",
	[SLEEP_RESOURCE] = "resource", [SLEEP_PAUSE] = "pause",
	[SLEEP_OTHER] = "other",
};

void testimony_free(struct testimony *testimony)
{
	for (size_t i = 0; i < testimony->nr; i++) {
		free(testimony->statements[i].name);
		free(testimony->statements[i].site);
		free(testimony->statements[i].process);
	}
	free(testimony->statements);
	free(testimony->go_rows);
	free(testimony->absence);
	*testimony = (struct testimony){ 0 };
}

static bool concerns(const struct testimony *testimony,
		     const struct snapshot *snapshot, const struct cgroup *root,
		     uint64_t row)
{
	const struct cgroup *cgroup = snapshot_find_row(snapshot, row);

	while (cgroup && cgroup != root)
		cgroup = cgroup->parent;
	return cgroup || testimony->scoped || !root->parent;
}

static int compare_things(const struct statement *x, const struct statement *y)
{
	return compare_u64(x->cause, y->cause)	      ?:
		       strcmp(x->process, y->process) ?:
							strcmp(x->name, y->name);
}

static int by_thing(const void *a, const void *b)
{
	const struct suspect *x = a, *y = b;

	return compare_things(x->main, y->main) ?:
		       compare_u64(y->main->ns, x->main->ns);
}

static int by_threads(const void *a, const void *b)
{
	const struct suspect *x = a, *y = b;

	return (y->threads > x->threads) - (y->threads < x->threads);
}

static void merge_suspects(struct evidence *evidence)
{
	struct suspect *list = evidence->suspects, *last = list;

	qsort(list, evidence->nr, sizeof(*list), by_thing);
	for (size_t i = 1; i < evidence->nr; i++) {
		if (compare_things(last->main, list[i].main)) {
			*++last = list[i];
			continue;
		}
		last->threads += list[i].threads;
		last->ended += list[i].ended;
		last->oldest_ns = max_u64(last->oldest_ns, list[i].oldest_ns);
	}
	evidence->nr = last - list + 1;
	qsort(list, evidence->nr, sizeof(*list), by_threads);
}

struct evidence evidence_on(const struct testimony *testimony,
			    const struct snapshot *snapshot,
			    const struct cgroup *root)
{
	const uint64_t lived_ns = cgroup_span_ns(snapshot, root);
	/* The testimony's window is not quite the snapshot's. */
	const uint64_t span_ns = lived_ns < snapshot_duration_ns(snapshot) ?
					 lived_ns :
					 testimony->duration_ns;
	struct evidence evidence = { 0 };

	for (size_t i = 0; i < testimony->nr; i++) {
		const struct statement *statement = &testimony->statements[i];
		const double threads = ratio(statement->ns, span_ns);

		if (!concerns(testimony, snapshot, root, statement->row))
			continue;
		evidence.threads[statement->cause] += threads;
		*APPEND(evidence.suspects, evidence.nr) =
			(struct suspect){ statement, threads, statement->ended,
					  statement->oldest_ns };
	}
	for (size_t i = 0; i < testimony->nr_go_rows; i++)
		evidence.has_go |= concerns(testimony, snapshot, root,
					    testimony->go_rows[i]);
	if (evidence.nr)
		merge_suspects(&evidence);
	return evidence;
}

const struct suspect *worst_suspect(const struct evidence *evidence,
				    enum sleep_cause cause)
{
	for (size_t i = 0; i < evidence->nr; i++)
		if (evidence->suspects[i].main->cause == cause)
			return &evidence->suspects[i];
	return NULL;
}
