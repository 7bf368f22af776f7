/* SPDX-License-Identifier: GPL-2.0 */
/* Making one window of two that follow each other. */
#ifndef LOCKSTAT_READER_COMPUTE_JOIN_H
#define LOCKSTAT_READER_COMPUTE_JOIN_H

#include "common/snapshot/snapshot.h"

/* Add to @window the one that ends where it starts. No cgroup loses its row. */
void window_add_earlier(struct snapshot *window,
			const struct snapshot *earlier);

#endif
