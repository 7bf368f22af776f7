// SPDX-License-Identifier: GPL-2.0
#include "reader/compute/chart.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "reader/compute/caveats.h"
#include "reader/compute/doubts.h"

#define MINUTE (60 * NSEC_PER_SEC)
#define USUAL_ROWS 30

const char *const wait_kind_names[NR_WAIT_KINDS] = {
	[KIND_QUOTA] = "quota", [KIND_NEIGHBOURS] = "neighbours",
	[KIND_CPU] = "cpu",	[KIND_BUDGET] = "budget",
	[KIND_LOCKS] = "locks", [KIND_MEMORY] = "memory",
	[KIND_IO] = "io",
};

static const struct testimony no_stacks;

static uint64_t length_of(const struct interval *interval)
{
	return interval->period.to_ns - interval->period.from_ns;
}

static double all_threads(const struct interval *interval)
{
	double sum = 0;

	for (size_t i = 0; i < NR_WAIT_KINDS; i++)
		if (!isnan(interval->threads[i]))
			sum += interval->threads[i];
	return sum;
}

static bool is_known(const struct diagnosis *d, enum wait_kind kind)
{
	const struct snapshot *window = d->snapshot;

	switch (kind) {
	case KIND_QUOTA:
		return window->available[LOCKSTAT_THROTTLE] ||
		       !isnan(d->running);
	case KIND_BUDGET:
		return window->platform.counts_threads;
	case KIND_LOCKS:
		return window->available[LOCKSTAT_LOCK_WAIT];
	case KIND_MEMORY:
	case KIND_IO:
		return !isnan(
			value_growth(window, d->cgroup,
				     kind == KIND_IO ? IO_SOME : MEMORY_SOME));
	default:
		return true;
	}
}

/* Returns how many threads it added. */
static double add_subtree(struct interval *interval,
			  const struct snapshot *window,
			  const struct cgroup *root)
{
	static const enum verdict causes[NR_WAIT_KINDS] = {
		[KIND_QUOTA] = QUOTA_BOUND, [KIND_NEIGHBOURS] = NEIGHBOUR_BOUND,
		[KIND_CPU] = CPU_BOUND,	    [KIND_BUDGET] = BUDGET_BOUND,
		[KIND_LOCKS] = LOCK_BOUND,  [KIND_MEMORY] = MEMORY_PRESSURE,
		[KIND_IO] = IO_BOUND,
	};
	const double before = all_threads(interval);
	struct diagnosis d;
	double lived;

	diagnose(&d, window, &no_stacks, root);
	lived = ratio(d.span_ns, snapshot_duration_ns(window));
	d.held[LOCK_BOUND] += d.held[LOCK_CONVOY];
	for (enum wait_kind k = 0; k < NR_WAIT_KINDS; k++)
		if (is_known(&d, k))
			interval->threads[k] = lived * d.held[causes[k]] +
					       (isnan(interval->threads[k]) ?
							0 :
							interval->threads[k]);
	diagnosis_free(&d);
	return all_threads(interval) - before;
}

static void note_selected(struct texts *selected, const char *path)
{
	for (size_t i = 0; i < selected->nr; i++)
		if (streq(selected->list[i].words, shown(path)))
			return;
	say(selected, "%s", shown(path));
}

void chart_add(struct chart *chart, const struct snapshot *window,
	       const struct subtrees *subtrees)
{
	struct interval *interval = APPEND(chart->intervals, chart->nr);
	const struct cgroup *worst = NULL;
	double most = 0, rank;

	interval->period = (struct period){ snapshot_start_time(window),
					    window->realtime_ns };
	for (size_t k = 0; k < NR_WAIT_KINDS; k++)
		interval->threads[k] = NAN;
	chart->nr_dropping += has_notable_drops(window);
	chart->nr_without_throttle += !window->available[LOCKSTAT_THROTTLE];
	if (!chart->host) {
		chart->host = xstrdup(window->host);
		remark_on_mount(&chart->blind_spots, window);
	}
	for (size_t i = 0; i < subtrees->nr; i++) {
		const struct cgroup *root = subtrees->roots[i];
		const double threads = add_subtree(interval, window, root);

		note_selected(&chart->selected, root->path);
		if (threads > most) {
			most = threads;
			worst = root;
		}
	}

	/* The last interval may be seconds long, and must not win by a blip. */
	rank = all_threads(interval) *
	       ratio(min_u64(length_of(interval), MINUTE), MINUTE);
	if (!worst || rank < FEW_THREADS || rank <= chart->worst_rank)
		return;
	if (!worst->parent)
		worst = worst_cgroup(window, &no_stacks);
	free(chart->worst_path);
	chart->worst_path = xstrdup(worst->path);
	chart->worst_rank = rank;
	chart->worst_index = chart->nr - 1;
}

uint64_t chart_usual_step(const struct chart *chart)
{
	static const uint64_t minutes[] = { 5, 15, 30, 60, 120, 360, 720, 1440 };
	uint64_t span_ns = 0;
	size_t i = 0;

	if (chart->nr <= USUAL_ROWS)
		return 0;
	for (size_t j = 0; j < chart->nr; j++)
		span_ns = add_saturating(span_ns,
					 length_of(&chart->intervals[j]));
	while (i + 1 < ARRAY_SIZE(minutes) &&
	       span_ns / MINUTE > USUAL_ROWS * minutes[i])
		i++;
	return minutes[i] * MINUTE;
}

/* Which step of the local clock its middle is in. */
static uint64_t step_of(const struct interval *interval, uint64_t step_ns)
{
	const uint64_t middle =
		interval->period.from_ns + length_of(interval) / 2;
	const time_t time = (time_t)(middle / NSEC_PER_SEC);
	struct tm tm = { 0 };

	localtime_r(&time, &tm);
	return (middle + (uint64_t)tm.tm_gmtoff * NSEC_PER_SEC) / step_ns;
}

static void join(struct interval *sum, const struct interval *next)
{
	const double share =
		ratio(length_of(next), length_of(sum) + length_of(next));

	/* A row has the mean of those of its intervals that are known. */
	for (size_t i = 0; i < NR_WAIT_KINDS; i++)
		if (isnan(sum->threads[i]))
			sum->threads[i] = next->threads[i];
		else if (!isnan(next->threads[i]))
			sum->threads[i] +=
				share * (next->threads[i] - sum->threads[i]);
	sum->period.to_ns = next->period.to_ns;
}

static void arrange(struct chart *chart, uint64_t step_ns)
{
	struct interval *rows = xcalloc(chart->nr, sizeof(*rows));
	size_t nr = 0;

	for (size_t i = chart->nr; i--;) {
		struct interval *next = &chart->intervals[i];
		struct interval *last = nr ? &rows[nr - 1] : NULL;

		next->is_worst = chart->worst_path && i == chart->worst_index;
		next->after_gap = last &&
				  next->period.from_ns >
					  last->period.to_ns + NSEC_PER_SEC;
		if (last && step_ns && !next->after_gap && !next->is_worst &&
		    !last->is_worst &&
		    step_of(next, step_ns) == step_of(next + 1, step_ns))
			join(last, next);
		else
			rows[nr++] = *next;
		if (next->is_worst)
			chart->worst = &rows[nr - 1];
	}
	free(chart->intervals);
	chart->intervals = rows;
	chart->nr = nr;
}

void chart_finish(struct chart *chart, uint64_t step_ns, const char *folder)
{
	arrange(chart, step_ns);
	for (size_t i = 0; i < chart->nr; i++) {
		for (size_t k = 0; k < NR_WAIT_KINDS; k++) {
			const double threads = chart->intervals[i].threads[k];

			chart->shows[k] |= threads >= FEW_THREADS / 2 ||
					   k == KIND_QUOTA || k == KIND_CPU ||
					   k == KIND_LOCKS;
			if (threads > chart->most)
				chart->most = threads;
		}
	}
	/* A quiet history is not to be drawn as a storm. */
	if (chart->most < 10 * FEW_THREADS)
		chart->most = 10 * FEW_THREADS;
	if (chart->nr_without_throttle)
		say(&chart->blind_spots,
		    "In %zu of the intervals the module could not measure throttling, so that is unknown or estimated from cpu.stat.",
		    chart->nr_without_throttle);
	if (chart->nr_dropping)
		say(&chart->blind_spots,
		    "In %zu of the intervals the module dropped enough waits for the figures to read low.",
		    chart->nr_dropping);
	say(&chart->blind_spots,
	    "A wait counts in the interval in which it ends. The locks of JVMs, Python and databases count only while 'lockstat-trace serve' runs.");
	if (!chart->worst)
		return;

	chart->worst_threads = all_threads(chart->worst);
	for (enum wait_kind k = 0; k < NR_WAIT_KINDS; k++)
		if (isnan(chart->worst->threads[chart->worst_kind]) ||
		    chart->worst->threads[k] >
			    chart->worst->threads[chart->worst_kind])
			chart->worst_kind = k;
	chart->command = diagnose_command_for(chart->worst->period,
					      chart->worst_path, folder);
}

void chart_free(struct chart *chart)
{
	free(chart->intervals);
	free(chart->host);
	free(chart->worst_path);
	free(chart->command);
	texts_free(&chart->selected);
	texts_free(&chart->blind_spots);
}
