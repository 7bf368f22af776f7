/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One copy of each cgroup, symbol and stack of several recordings, told apart
 * by content. Start with all zeroes. The copies outlive the recordings.
 */
#ifndef LOCKSTAT_TRACER_PROFILE_CATALOG_H
#define LOCKSTAT_TRACER_PROFILE_CATALOG_H

#include "tracer/recording/reader.h"

struct catalog {
	/* Of struct recorded_cgroup, by path, in order of their rows from 1. */
	struct map cgroups;
	struct map texts, symbols, stacks;
	/* The copies of the current recording's symbols and stacks, by address. */
	struct map copies;
	/* The new row of each of its rows. */
	struct map rows;
};

/* Makes @recording the current one, and adds its cgroups. */
void catalog_enter(struct catalog *catalog, const struct recording *recording);
/* Makes a wait of the current recording refer to the catalog alone. */
void catalog_adopt(struct catalog *catalog, struct wait *wait);
void catalog_free(struct catalog *catalog);

#endif
