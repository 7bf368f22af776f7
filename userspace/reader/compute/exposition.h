/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which series an export has, and their values.
 *
 * Prometheus takes a counter that falls for a restart, and one that takes in
 * old samples for a burst. A cgroup's histograms do neither. But a subtree's
 * samples move to its parent when it retires, and a culprit's to "expired", so
 * a lone export leaves out what may have moved. A running one does better: it
 * counts subtrees and blame from its own start, and adds each window's samples
 * to exactly one series, where they stay.
 */
#ifndef LOCKSTAT_READER_COMPUTE_EXPOSITION_H
#define LOCKSTAT_READER_COMPUTE_EXPOSITION_H

#include "reader/compute/series.h"

/* For a lone export. */
void exposition_once(struct exposition *expo, const struct snapshot *totals);
/* For each of a running one. @earlier is the last call's @totals, or NULL. */
void exposition_advance(struct exposition *expo, const struct snapshot *earlier,
			const struct snapshot *totals);
void exposition_free(struct exposition *expo);

#endif
