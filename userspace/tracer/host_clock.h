/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The host's CLOCK_MONOTONIC, which the module and perf stamp their records
 * with. In a time namespace, the one that a process reads has an offset.
 */
#ifndef LOCKSTAT_TRACER_HOST_CLOCK_H
#define LOCKSTAT_TRACER_HOST_CLOCK_H

#include <sys/types.h>

#include "common/snapshot/snapshot.h"

/* Learns our own offset, and checks it against @snapshot, which it takes. */
int host_clock_init(struct snapshot *snapshot, enum extent extent);
uint64_t host_monotonic_ns(void);
/* How far the clock of a process is ahead of the host's; 0 if not known. */
int64_t clock_offset_of(pid_t pid);

#endif
