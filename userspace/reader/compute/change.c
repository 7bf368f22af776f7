// SPDX-License-Identifier: GPL-2.0
/*
 * Each test asks whether a difference is over three standard errors, taking the
 * waits to be independent. They compare squares, so as not to need libm.
 */
#include "reader/compute/change.h"

#include <math.h>

#include "common/util.h"

#define STANDARD_ERRORS 3
/* The normal approximation is no good for fewer. */
#define MIN_TAIL_SAMPLES 5

const char *const statistic_names[NR_STATISTICS] = {
	"rate", "total", "p50", "p99", "p99.9",
};

static double statistic_of(const struct observation *window,
			   enum statistic statistic)
{
	const struct hist *hist = &window->hist;

	if (statistic == STAT_RATE)
		return hist->count / window->exposure;
	if (statistic == STAT_TOTAL)
		return hist->sum_ns / window->exposure;
	return hist_percentile(hist, percentiles[statistic - STAT_P50].permille)
		.ns;
}

static bool stands_out(double difference, double variance)
{
	return difference * difference >
	       STANDARD_ERRORS * STANDARD_ERRORS * variance;
}

/* The variance of a Poisson sum is the sum of its terms' squares. */
static double variance_of(const struct hist *hist, enum statistic statistic)
{
	double squares = 0;

	if (statistic == STAT_RATE)
		return hist->count;
	for (uint32_t i = hist->first; i < hist->end; i++) {
		/* No wait in the bucket is longer. */
		const double ns =
			i == LOCKSTAT_OVERFLOW_BUCKET ?
				ratio(hist->sum_ns, hist_bucket(hist, i)) :
				(double)lockstat_bucket_floor(i + 1);

		squares += ns * ns * hist_bucket(hist, i);
	}
	return squares;
}

static bool sums_differ(const struct observation *a,
			const struct observation *b, enum statistic statistic)
{
	const double difference =
		statistic_of(b, statistic) - statistic_of(a, statistic);
	const double va = variance_of(&a->hist, statistic);
	const double vb = variance_of(&b->hist, statistic);

	/* With windows of unequal length, either estimate alone can be too low. */
	return stands_out(difference,
			  (va + vb) / (a->exposure * b->exposure)) &&
	       stands_out(difference, va / (a->exposure * a->exposure) +
					      vb / (b->exposure * b->exposure));
}

/*
 * Does @high have a larger share of its waits beyond @low's percentile? One more
 * bucket is left out, so that values astride an edge do not count as apart.
 */
static bool tail_is_heavier(const struct hist *high, double high_ns,
			    const struct hist *low, double low_ns)
{
	const uint32_t cut = lockstat_bucket(round_u64(low_ns)) + 2;
	const double in_high = hist_count_between(high, cut, UINT32_MAX);
	const double in_low = hist_count_between(low, cut, UINT32_MAX);
	const double share =
		(in_high + in_low) / ((double)high->count + low->count);
	const double scale = ratio(1, high->count) + ratio(1, low->count);
	/* Less half a sample on each side, for continuity. */
	const double excess =
		in_high / high->count - in_low / low->count - scale / 2;

	return lockstat_bucket(round_u64(high_ns)) >= cut &&
	       in_high >= MIN_TAIL_SAMPLES && excess > 0 &&
	       stands_out(excess, share * (1 - share) * scale);
}

static bool is_supported(const struct observation *before,
			 const struct observation *after,
			 enum statistic statistic, const struct change *change)
{
	if (statistic < STAT_P50)
		return sums_differ(before, after, statistic);
	if (!before->hist.count || !after->hist.count)
		return sums_differ(before, after, STAT_RATE);
	if (change->after > change->before)
		return tail_is_heavier(&after->hist, change->after,
				       &before->hist, change->before);
	return tail_is_heavier(&before->hist, change->before, &after->hist,
			       change->after);
}

static bool lacks(const struct observation *window, enum statistic statistic)
{
	return statistic >= STAT_P50 && !window->hist.count;
}

static double spread_of(const struct observation *windows, size_t nr,
			enum statistic statistic)
{
	double least = INFINITY, most = 0;

	for (size_t i = 0; i < nr; i++) {
		const double value = statistic_of(&windows[i], statistic);

		if (lacks(&windows[i], statistic))
			continue;
		least = value < least ? value : least;
		most = value > most ? value : most;
	}
	return most > least ? most - least : 0;
}

void measure_changes(struct change changes[NR_STATISTICS],
		     const struct observation *windows, size_t nr_baselines)
{
	const struct observation *after = &windows[nr_baselines];
	struct observation before = { 0 };

	for (size_t i = 0; i < nr_baselines; i++) {
		hist_add(&before.hist, &windows[i].hist);
		before.exposure += windows[i].exposure;
	}
	for (enum statistic i = 0; i < NR_STATISTICS; i++) {
		struct change *change = &changes[i];
		double rise;

		*change =
			(struct change){ statistic_of(&before, i),
					 statistic_of(after, i),
					 lacks(&before, i), lacks(after, i),
					 spread_of(windows, nr_baselines, i) };
		rise = change->after - change->before;
		if ((rise > change->spread || -rise > change->spread) &&
		    is_supported(&before, after, i, change))
			change->direction = rise > 0 ? 1 : -1;
	}
	hist_free(&before.hist);
}

double relative_change(const struct change *change)
{
	if (!change->before)
		return change->after ? INFINITY : 0;
	return change->after / change->before - 1;
}

bool tail_traded(const struct change changes[NR_STATISTICS])
{
	return changes[STAT_P50].direction < 0 &&
	       (changes[STAT_P99].direction > 0 ||
		changes[STAT_P999].direction > 0);
}
