/* SPDX-License-Identifier: GPL-2.0 */
/* Which runtime a cgroup's program has. */
#ifndef LOCKSTAT_READER_READ_POOLS_H
#define LOCKSTAT_READER_READ_POOLS_H

#include "reader/compute/subtrees.h"

/* For the throttled cgroups in @subtrees of this host, by what runs there now. */
void pools_identify(struct snapshot *window, const struct subtrees *subtrees);

#endif
