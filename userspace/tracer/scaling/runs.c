// SPDX-License-Identifier: GPL-2.0
#include "tracer/scaling/runs.h"

#include <math.h>
#include <stdlib.h>

#include "common/units.h"
#include "common/util.h"

#define MAX_WORKERS 1000000
/* Squares of throughputs must stay within a double. */
#define MAX_THROUGHPUT 1e15
#define SLIGHT_GROWTH 0.1
/* A cause makes at least this share of the growth. */
#define LEAST_SHARE 0.25

int run_parse(struct run *run, const char *text)
{
	const char *rest = text;
	uint64_t workers;
	char *end = NULL;

	*run = (struct run){ 0 };
	for (size_t i = 0; i < NR_GROWING; i++)
		run->wait_ns[i] = NAN;
	if (scan_u64(&rest, &workers) && *rest == '=')
		run->trial = (struct trial){ (double)workers,
					     strtod(rest + 1, &end) };
	if (!end || end == rest + 1 ||
	    (*end == ':' ? !end[1] : end[strspn(end, BLANKS)] != '\0'))
		return fail(
			"'%s' is no run; write WORKERS=THROUGHPUT or WORKERS=THROUGHPUT:WINDOW with plain numbers, such as 8=5120.5:eight.txt",
			text);
	if (!workers || workers > MAX_WORKERS ||
	    !(run->trial.throughput > 1 / MAX_THROUGHPUT &&
	      run->trial.throughput < MAX_THROUGHPUT))
		return fail(
			"the run '%s' is out of range; give 1 to 1,000,000 workers, and operations a second above zero",
			text);
	run->window = *end == ':' ? end + 1 : NULL;
	return 0;
}

static double sum_ns(const struct snapshot *window, const struct samples *sum,
		     enum lockstat_metric metric)
{
	return window->available[metric] ? (double)sum->hists[metric].sum_ns :
					   NAN;
}

int run_measure(struct run *run, const struct snapshot *window,
		const struct cgroup *root)
{
	const double operations =
		run->trial.throughput *
		ratio(cgroup_span_ns(window, root), NSEC_PER_SEC);
	struct samples sum = { 0 };
	double *ns = run->wait_ns;
	bool *within;

	if (!window->is_window || !(operations > 0))
		return fail(
			"%s is not a window; save one during the run, with 'lockstat snapshot --interval 10s'",
			run->window);
	within = snapshot_subtree(window, root);
	for (size_t i = 0; i < window->nr_cgroups; i++) {
		if (!within[i])
			continue;
		samples_add(&sum, &window->cgroups[i].own);
		samples_add(&sum, &window->cgroups[i].retired);
	}
	/* A futex wait lasts until its thread runs, and that end is in the run queue too. */
	ns[GROWING_LOCK] = sum_ns(window, &sum, LOCKSTAT_LOCK_WAIT) -
			   sum_ns(window, &sum, LOCKSTAT_LOCK_HANDOFF);
	ns[GROWING_PARK] = sum_ns(window, &sum, LOCKSTAT_PARK_WAIT) -
			   sum_ns(window, &sum, LOCKSTAT_PARK_HANDOFF);
	ns[GROWING_KERNEL_LOCK] = sum_ns(window, &sum, LOCKSTAT_KERNEL_SPIN) +
				  sum_ns(window, &sum, LOCKSTAT_KERNEL_SLEEP);
	ns[GROWING_RUNQUEUE] = sum_ns(window, &sum, LOCKSTAT_WAKEUP) +
			       sum_ns(window, &sum, LOCKSTAT_PREEMPT);
	ns[GROWING_THROTTLED] = sum_ns(window, &sum, LOCKSTAT_THROTTLE);
	for (size_t i = 0; i < NR_GROWING; i++)
		ns[i] = (ns[i] < 0 ? 0 : ns[i]) / operations;
	samples_free(&sum);
	free(within);
	return 0;
}

/* Adds @sign times the mean of the runs of that size that have a window. */
static double add_size(struct growth *growth, const struct scaling *scaling,
		       double workers, double sign)
{
	double nr = 0, time_ns = 0, wait_ns[NR_GROWING] = { 0 };

	for (size_t r = 0; r < scaling->nr; r++) {
		const struct run *run = &scaling->runs[r];

		if (!run->window || run->trial.workers != workers)
			continue;
		nr++;
		time_ns += NSEC_PER_SEC * workers / run->trial.throughput;
		for (size_t i = 0; i < NR_GROWING; i++)
			wait_ns[i] += run->wait_ns[i];
	}
	growth->time_ns += sign * time_ns / nr;
	for (size_t i = 0; i < NR_GROWING; i++)
		growth->wait_ns[i] += sign * wait_ns[i] / nr;
	return time_ns / nr;
}

static void find_growth(struct growth *growth, const struct scaling *scaling)
{
	double from = 0, to = 0, most, before_ns;

	*growth = (struct growth){ .cause = NR_GROWING };
	for (size_t r = 0; r < scaling->nr; r++) {
		if (!scaling->runs[r].window)
			continue;
		to = scaling->runs[r].trial.workers;
		from = from ?: to;
	}
	if (from == to)
		return;
	growth->from_workers = from;
	growth->to_workers = to;
	before_ns = add_size(growth, scaling, from, -1);
	add_size(growth, scaling, to, 1);
	growth->is_slight = growth->time_ns < SLIGHT_GROWTH * before_ns;
	most = LEAST_SHARE * growth->time_ns;
	for (size_t i = 0; !growth->is_slight && i < NR_GROWING; i++) {
		if (growth->wait_ns[i] > most) {
			most = growth->wait_ns[i];
			growth->cause = i;
		}
	}
}

static int compare_runs(const void *a, const void *b)
{
	const struct trial *x = &((const struct run *)a)->trial;
	const struct trial *y = &((const struct run *)b)->trial;

	return compare_u64((uint64_t)x->workers, (uint64_t)y->workers) ?:
		       (x->throughput < y->throughput) -
			       (x->throughput > y->throughput);
}

int scaling_fit(struct scaling *scaling)
{
	struct trial *trials = xcalloc(scaling->nr, sizeof(*trials));
	int err;

	qsort(scaling->runs, scaling->nr, sizeof(struct run), compare_runs);
	for (size_t i = 0; i < scaling->nr; i++)
		trials[i] = scaling->runs[i].trial;
	err = law_fit(&scaling->law, trials, scaling->nr);
	free(trials);
	find_growth(&scaling->growth, scaling);
	return err;
}
