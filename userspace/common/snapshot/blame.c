// SPDX-License-Identifier: GPL-2.0
#include "common/snapshot/blame.h"

#include "common/util.h"
#include "uapi/lockstat.h"

void blame_add(struct blame *sum, struct blame part)
{
	sum->ns = add_saturating(sum->ns, part.ns);
	sum->squares = add_saturating(sum->squares, part.squares);
}

void blame_subtract(struct blame *blame, struct blame part)
{
	blame->ns = sub_saturating(blame->ns, part.ns);
	blame->squares = sub_saturating(blame->squares, part.squares);
}

/* By Newton's method, from above: sqrt() would need libm. */
uint64_t blame_error_ns(struct blame blame)
{
	const double variance =
		(double)blame.squares * (1 << LOCKSTAT_SQUARES_SHIFT);
	double root = variance, last;

	if (!blame.squares)
		return 0;
	do {
		last = root;
		root = (root + variance / root) / 2;
	} while (root < last);
	return round_u64(root);
}

bool blame_is_rough(struct blame blame)
{
	return blame_error_ns(blame) > blame.ns / 10;
}
