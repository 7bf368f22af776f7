/* SPDX-License-Identifier: GPL-2.0 */
/* Time blamed on one culprit, some of it estimated from random samples. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_BLAME_H
#define LOCKSTAT_COMMON_SNAPSHOT_BLAME_H

#include <stdbool.h>
#include <stdint.h>

struct blame {
	uint64_t ns;
	/* A variance, so it adds and subtracts as @ns does. 0 if @ns is exact. */
	uint64_t squares;
};

void blame_add(struct blame *sum, struct blame part);
/* Stops at zero. */
void blame_subtract(struct blame *blame, struct blame part);
/* An upper estimate of the standard error. */
uint64_t blame_error_ns(struct blame blame);
/* Is the error over a tenth of the time, as it is with under 100 samples? */
bool blame_is_rough(struct blame blame);

#endif
