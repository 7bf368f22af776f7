/* SPDX-License-Identifier: GPL-2.0 */
/* Dividing a total of waits among call sites, when only some have a stack. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_SHARES_H
#define LOCKSTAT_TRACER_ANALYSIS_SHARES_H

#include "tracer/map.h"
#include "tracer/recording/model.h"

/* The waits that stacks stand for, beyond their own. */
struct unseen {
	double count, ns, variance;
};

struct tally {
	const struct symbol *site;
	/* Until shares_finish(), of the waits whose stack was taken. */
	uint64_t count, ns;
	uint64_t error_ns;
	struct unseen unseen;
};

/* Start with all zeroes. */
struct shares {
	/* Of struct tally; once finished, most time first. */
	struct map tallies;
	/* What is to be divided: the part of the total that has no stack. */
	double rest_count, rest_ns;
	/* Of all stacks, those that were lost or show no call site included. */
	struct unseen unseen;
	bool estimated;
	/* The total is an estimate itself. */
	bool weighted;
};

/*
 * The wait is in the total with @weight, and its stack has @site_weight, which
 * is 0 if none was taken. @site may be NULL.
 */
void shares_add(struct shares *shares, const struct symbol *site, uint64_t ns,
		double weight, double site_weight);
/* Evidence from waits that are not in the total, but stand for some that are. */
void shares_hint(struct shares *shares, const struct symbol *site,
		 uint64_t count, uint64_t ns, double site_weight);
void shares_finish(struct shares *shares);
void shares_free(struct shares *shares);

#endif
