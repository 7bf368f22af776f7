// SPDX-License-Identifier: GPL-2.0
/*
 * The module is one compilation unit, as the scheduler is. Nearly all of the
 * time to compile each file goes into the same kernel headers, and DKMS spends
 * that time on every host, at every kernel upgrade. It also lets a function that
 * is defined __always_inline be inlined into another file's probe.
 *
 * Each file must still compile alone, which "make lint" checks.
 */
#include <linux/mm.h>

#include "audience.c"
#include "blame.c"
#include "budget.c"
#include "buffer.c"
#include "carry.c"
#include "cgroups.c"
#include "choice.c"
#include "chores.c"
#include "clocks.c"
#include "convoy.c"
#include "debugfs.c"
#include "device.c"
#include "drops.c"
#include "events.c"
#include "futex.c"
#include "hints.c"
#include "kernel_locks.c"
#include "legs.c"
#include "loopback.c"
#include "main.c"
#include "now.c"
#include "ongoing.c"
#include "owner.c"
#include "paths.c"
#include "peek.c"
#include "queries.c"
#include "ring.c"
#include "rows.c"
#include "runs.c"
#include "sampler.c"
#include "scan.c"
#include "scope.c"
#include "seats.c"
#include "shares.c"
#include "slots.c"
#include "snapshot.c"
#include "stream.c"
#include "tally.c"
#include "threads.c"
#include "throttle.c"
#include "throttle_probe.c"
#include "totals.c"
#include "trace.c"
#include "tracepoints.c"
#include "unlock.c"
#include "waits.c"
