// SPDX-License-Identifier: GPL-2.0
#include "tracer/analysis/weights.h"

#include <math.h>

void odds_add(struct odds *odds, const struct wait *wait)
{
	const double weight = stack_weight(wait), ns = (double)wait_ns(wait);

	if (!weight) {
		odds->unchosen_ns += ns;
		return;
	}
	odds->chance += (1 - odds->chance) / weight;
	odds->weighted_ns += weight * ns;
	odds->nr_chosen++;
}

/*
 * The chance of a wait that was passed over is not recorded. But chances are in
 * proportion to length, and the chosen waits tell by what factor.
 */
double odds_weight(const struct odds *odds)
{
	double expected = 0;

	if (!odds->nr_chosen)
		return 0;
	if (odds->weighted_ns > 0)
		expected = odds->unchosen_ns * (double)odds->nr_chosen /
			   odds->weighted_ns;
	return 1 / (1 - (1 - odds->chance) * exp(-expected));
}
