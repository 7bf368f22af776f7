// SPDX-License-Identifier: GPL-2.0
/*
 * The module is one compilation unit, as the scheduler is. Nearly all of the
 * time to compile each file goes into the same kernel headers, and DKMS spends
 * that time on every host, at every kernel upgrade.
 */
#include <linux/mm.h>

#include "blame.c"
#include "buffer.c"
#include "carry.c"
#include "census.c"
#include "cgroups.c"
#include "chores.c"
#include "clocks.c"
#include "convoy.c"
#include "debugfs.c"
#include "device.c"
#include "drops.c"
#include "events.c"
#include "futex.c"
#include "kernel_locks.c"
#include "legs.c"
#include "main.c"
#include "now.c"
#include "paths.c"
#include "ring.c"
#include "rows.c"
#include "runs.c"
#include "scan.c"
#include "scope.c"
#include "shares.c"
#include "slots.c"
#include "snapshot.c"
#include "stream.c"
#include "tally.c"
#include "threads.c"
#include "throttle.c"
#include "throttle_probe.c"
#include "totals.c"
#include "tracepoints.c"
#include "waits.c"
