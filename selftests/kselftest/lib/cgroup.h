/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each test has a cgroup of its own, with the cpu controller enabled for its
 * children. Helpers name cgroups relative to it: "" is that cgroup itself. A
 * name that starts with a slash is relative to the hierarchy's root instead.
 */
#ifndef KSELFTEST_CGROUP_H
#define KSELFTEST_CGROUP_H

#include <stdint.h>
#include <sys/types.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* As /proc/PID/cgroup shows it. Both results last as format()'s does. */
const char *cgroup_path(const char *name);
const char *cgroup_file(const char *name, const char *file);

/* Creates missing ancestors too; the cgroup may exist already. */
void cgroup_create(const char *name);
void cgroup_remove(const char *name);
void cgroup_write(const char *name, const char *file, const char *text);
void cgroup_move(const char *name, pid_t pid);
uint64_t cgroup_id(const char *name);

/* Creates the cgroup, and enables the cpu controller for its children. */
void cgroup_delegate(const char *name);
/* Creates the cgroup and gives it a quota. */
void cgroup_limit(const char *name, uint64_t quota_ns, uint64_t period_ns);

/* From cpu.stat. */
uint64_t cgroup_throttled_ns(const char *name);
uint64_t cgroup_usage_ns(const char *name);
/* From cgroup.stat: descendants that are removed, but not yet freed. */
uint64_t cgroup_nr_dying(const char *name);

void cgroup_setup(void);
/* Kills and removes all that any test has left. */
void cgroup_cleanup(void);

#endif /* KSELFTEST_CGROUP_H */
