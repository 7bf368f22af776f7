/* SPDX-License-Identifier: GPL-2.0 */
/* Which cgroups get series, and which of their culprits. */
#ifndef LOCKSTAT_READER_COMPUTE_SERIES_CGROUPS_H
#define LOCKSTAT_READER_COMPUTE_SERIES_CGROUPS_H

#include "reader/compute/series.h"

/*
 * @last is NULL for a lone export. @window is what has happened since @last,
 * with the rows of @expo's snapshot; NULL if that is not known.
 */
void build_cgroup_series(struct exposition *expo, struct exposition *last,
			 const struct snapshot *window);

#endif
