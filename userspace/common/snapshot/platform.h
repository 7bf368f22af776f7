/* SPDX-License-Identifier: GPL-2.0 */
/* What else, about the host as a whole, bears on a snapshot's figures. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_PLATFORM_H
#define LOCKSTAT_COMMON_SNAPSHOT_PLATFORM_H

#include <stdbool.h>
#include <stdint.h>

/* How much of the host's tree of cgroups the reader had mounted. */
enum mounted {
	MOUNTED_UNKNOWN,
	MOUNTED_WHOLE,
	MOUNTED_PART,
	MOUNTED_NONE,
	NR_MOUNTED
};

extern const char *const mounted_names[NR_MOUNTED];

#define CGROUP_V2_REMEDY "boot with systemd.unified_cgroup_hierarchy=1"
#define MOUNT_REMEDY                                                           \
	"mount the host's /sys/fs/cgroup in this container, at any path, as with '-v /sys/fs/cgroup:/host/cgroup:ro'"

/* Older modules and readers tell none of it, and it is then zero. */
struct platform {
	/* The module counts threads, their halts, and real-time threads' CPU time. */
	bool counts_threads;
	uint64_t core_scheduled;
	/* The hypervisor's, summed over CPUs. A window has its growth. */
	bool steal_known;
	uint64_t steal_ns;
	bool sched_ext;
	/* Its quotas and weights are then in none of the files that we read. */
	bool cpu_on_v1;
	enum mounted mounted;
};

struct platform platform_subtract(struct platform earlier,
				  struct platform later);
/* Adds another time, or another host. */
void platform_add(struct platform *sum, struct platform part);

static inline bool platform_lacks_mount(struct platform platform)
{
	return platform.mounted > MOUNTED_WHOLE;
}

#endif
