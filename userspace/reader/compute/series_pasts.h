/* SPDX-License-Identifier: GPL-2.0 */
/* Series that carry on when their cgroup gets a new row. */
#ifndef LOCKSTAT_READER_COMPUTE_SERIES_PASTS_H
#define LOCKSTAT_READER_COMPUTE_SERIES_PASTS_H

#include "reader/compute/series.h"

/* @last must be of the same load, and its snapshot not yet freed. */
void keep_pasts(struct exposition *expo, struct exposition *last);

#endif
