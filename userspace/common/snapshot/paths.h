/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups' paths, as text. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_PATHS_H
#define LOCKSTAT_COMMON_SNAPSHOT_PATHS_H

#define CGROUP_USUAL_MOUNT "/sys/fs/cgroup"

/* What follows @ancestor in @path: "" or "/...". NULL if it is not below it. */
const char *path_below(const char *path, const char *ancestor);
/* One slash before each name, and none at the end. The caller frees it. */
char *tidy_path(const char *typed);

#endif
