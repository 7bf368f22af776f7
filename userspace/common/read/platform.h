/* SPDX-License-Identifier: GPL-2.0 */
/* What a snapshot needs of /proc and /sys, beside cgroupfs. */
#ifndef LOCKSTAT_COMMON_READ_PLATFORM_H
#define LOCKSTAT_COMMON_READ_PLATFORM_H

#include <sys/types.h>

#include "common/read/cgroupfs.h"

void platform_read(struct snapshot *snapshot, const struct cgroupfs *cgroupfs);

/* The CPU time of this process and its helpers so far. */
uint64_t reader_cpu_ns(void);
/* A child that has yet to be reaped, or 0. */
void reader_set_helper(pid_t pid);
/* The cgroup that this process is in, or NULL. */
struct cgroup *reader_cgroup(const struct snapshot *snapshot);

#endif
