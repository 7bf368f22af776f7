/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots of the running host. */
#ifndef LOCKSTAT_COMMON_READ_DEVICE_H
#define LOCKSTAT_COMMON_READ_DEVICE_H

#include "common/snapshot/snapshot.h"

/*
 * Read the totals, and add cgroupfs's values and the kubelet's names. The
 * device is closed at once, so that the module can be unloaded between snapshots.
 */
int snapshot_take(struct snapshot *snapshot, enum extent extent);

#endif
