/* SPDX-License-Identifier: GPL-2.0 */
/* The series that total a subtree. */
#ifndef LOCKSTAT_READER_COMPUTE_SERIES_SUBTREES_H
#define LOCKSTAT_READER_COMPUTE_SERIES_SUBTREES_H

#include "reader/compute/series.h"

/* @last and @window are as for build_cgroup_series(). */
void build_subtree_series(struct exposition *expo, struct exposition *last,
			  const struct snapshot *window);

#endif
