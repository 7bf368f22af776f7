/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroup file system, wherever it is mounted and whatever part it shows. */
#ifndef LOCKSTAT_COMMON_READ_CGROUPFS_H
#define LOCKSTAT_COMMON_READ_CGROUPFS_H

#include <limits.h>

#include "common/snapshot/snapshot.h"

struct cgroupfs {
	/* Empty if cgroup v2 is not mounted. */
	char mount[PATH_MAX];
	bool has_v1, cpu_on_v1;
};

void cgroupfs_find(struct cgroupfs *cgroupfs);
/* Values that cannot be read, as outside a cgroup namespace, stay unknown. */
void cgroupfs_read_values(const struct cgroupfs *cgroupfs,
			  struct snapshot *snapshot, enum extent extent);
/* The cgroup whose directory @path is, or NULL. */
const struct cgroup *cgroupfs_identify(const struct snapshot *snapshot,
				       const char *path);
/* @top is the cgroup at the mount. Returns a directory's descriptor, or -1. */
int cgroupfs_open(const struct cgroupfs *cgroupfs, const struct cgroup *top,
		  const struct cgroup *cgroup);
/* The cgroup that lists @pid as a thread, or NULL. Reads every cgroup. */
const struct cgroup *cgroupfs_search(const struct cgroupfs *cgroupfs,
				     const struct snapshot *snapshot,
				     uint64_t pid);
/* A file of cgroupfs or sysfs. False if it cannot be read whole. */
bool read_small_file(int dir, const char *name, char *text, size_t size);

#endif
