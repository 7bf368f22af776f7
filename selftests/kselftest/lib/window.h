/* SPDX-License-Identifier: GPL-2.0 */
/* What was booked between two snapshots. cgroups are named as in cgroup.h. */
#ifndef KSELFTEST_WINDOW_H
#define KSELFTEST_WINDOW_H

#include "snapshot.h"

/* A test has one window. Opening it again forgets the last one. */
void window_open(void);
void window_close(void);

struct hist booked(const char *cgroup, enum lockstat_metric metric);
/* wakeup and preempt together: the samples, and their time. */
uint64_t booked_switches(const char *cgroup);
uint64_t booked_queued_ns(const char *cgroup);
/* The same time, and throttle too. */
uint64_t booked_runnable_ns(const char *cgroup);

/* @culprit is a cgroup_path(), a word such as "self", or NULL for everyone. */
uint64_t blamed_ns(const char *victim, const char *culprit);
uint64_t blamed_squares(const char *victim, const char *culprit);
uint64_t convoy_ns(const char *cgroup, const char *cause);
uint64_t dropped(const char *reason);

/* The middle of the bucket that holds the sample at that rank. */
uint64_t hist_percentile(const struct hist *hist, unsigned int percent);

#endif /* KSELFTEST_WINDOW_H */
