/* SPDX-License-Identifier: GPL-2.0 */
/* For how many waits a recorded one stands, when only some got a stack. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_WEIGHTS_H
#define LOCKSTAT_TRACER_ANALYSIS_WEIGHTS_H

#include "tracer/recording/reader.h"

static inline bool is_chosen_only(const struct recording *recording)
{
	return recording->head.flags & RECORDING_CHOSEN_ONLY;
}

/* Whether any wait was passed over for a stack, or may have been. */
static inline bool stacks_are_sampled(const struct recording *recording)
{
	return is_chosen_only(recording) || recording->has_unchosen;
}

/* In a sum that needs the wait's stack. No draw leaves out a wait under way. */
static inline double stack_weight(const struct wait *wait)
{
	return wait_is_unfinished(wait) ? 1 : chance_weight(wait->chance);
}

/* In a sum that needs no stack. */
static inline double plain_weight(const struct recording *recording,
				  const struct wait *wait)
{
	return is_chosen_only(recording) ? stack_weight(wait) : 1;
}

/* The waits that it stands for were not delayed by having a stack taken. */
static inline uint64_t less_cue(uint64_t ns, const struct wait *wait,
				double weight)
{
	return weight > 1 ? ns - wait->cue_ns : ns;
}

/* Saturates. A weight of 1 loses no digits. */
static inline uint64_t weigh_ns(uint64_t ns, double weight)
{
	return weight == 1 ? ns : round_u64(weight * (double)ns);
}

/* Of independent draws. Those of the module are systematic, and vary less. */
static inline double weight_variance(uint64_t ns, double weight)
{
	return weight * (weight - 1) * (double)ns * (double)ns;
}

/* How likely a group of waits was to get any stack. Start with all zeroes. */
struct odds {
	/* That of the chosen waits alone. */
	double chance;
	double weighted_ns, unchosen_ns;
	uint64_t nr_chosen;
};

void odds_add(struct odds *odds, const struct wait *wait);
/* For how many groups like it this one stands; 0 if it got no stack. */
double odds_weight(const struct odds *odds);

#endif
