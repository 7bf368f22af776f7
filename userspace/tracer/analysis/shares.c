// SPDX-License-Identifier: GPL-2.0
/*
 * Weighted stacks alone would not add up to a total that is known exactly. So a
 * site gets the waits that were seen there, and the weights only divide the rest.
 */
#include "tracer/analysis/shares.h"

#include <math.h>

#include "tracer/analysis/weights.h"

static struct tally *tally_of(struct shares *shares, const struct symbol *site)
{
	struct tally *tally = map_get(&shares->tallies, &site, sizeof(void *),
				      sizeof(*tally));

	tally->site = site;
	return tally;
}

static void add_unseen(struct unseen *unseen, uint64_t count, uint64_t ns,
		       double weight)
{
	unseen->count += (weight - 1) * (double)count;
	unseen->ns += (weight - 1) * (double)ns;
	unseen->variance += weight_variance(ns, weight);
}

void shares_hint(struct shares *shares, const struct symbol *site,
		 uint64_t count, uint64_t ns, double site_weight)
{
	if (site_weight <= 1)
		return;
	add_unseen(&shares->unseen, count, ns, site_weight);
	if (site)
		add_unseen(&tally_of(shares, site)->unseen, count, ns,
			   site_weight);
}

void shares_add(struct shares *shares, const struct symbol *site, uint64_t ns,
		double weight, double site_weight)
{
	const double rest = site_weight ? weight - 1 : weight;
	struct tally *tally;

	shares->rest_count += rest;
	shares->rest_ns += rest * (double)ns;
	shares->estimated |= rest > 0;
	shares->weighted |= weight > 1;
	shares_hint(shares, site, 1, ns, site_weight);
	if (!site || !site_weight)
		return;
	tally = tally_of(shares, site);
	tally->count++;
	tally->ns = add_saturating(tally->ns, ns);
}

static uint64_t part_of(double rest, double part, double whole)
{
	return whole > 0 ? round_u64(rest * (part / whole)) : 0;
}

static double error_of(const struct shares *shares, const struct unseen *own)
{
	/* With nothing to divide it by, any site may have all the rest. */
	if (shares->unseen.ns <= 0)
		return shares->rest_ns;
	return shares->weighted ? sqrt(own->variance) :
				  fmin(sqrt(own->variance), shares->rest_ns);
}

static int compare_tallies(const void *a, const void *b)
{
	const struct tally *x = a, *y = b;

	return compare_u64(y->ns, x->ns);
}

void shares_finish(struct shares *shares)
{
	for (size_t i = 0; i < shares->tallies.nr; i++) {
		struct tally *tally = shares->tallies.values[i];
		const struct unseen *own = &tally->unseen;

		tally->count = add_saturating(
			tally->count, part_of(shares->rest_count, own->count,
					      shares->unseen.count));
		tally->ns = add_saturating(tally->ns,
					   part_of(shares->rest_ns, own->ns,
						   shares->unseen.ns));
		tally->error_ns = round_u64(error_of(shares, own));
	}
	map_sort(&shares->tallies, compare_tallies);
}

void shares_free(struct shares *shares)
{
	map_free(&shares->tallies, NULL);
}
