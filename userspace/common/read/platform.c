// SPDX-License-Identifier: GPL-2.0
#include "common/read/platform.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "common/read/fields.h"
#include "common/read/select.h"
#include "common/units.h"
#include "common/util.h"

/* Its place in the first line of /proc/stat. */
#define STEAL_FIELD "9"

static pid_t helper;

void platform_read(struct snapshot *snapshot, const struct cgroupfs *cgroupfs)
{
	struct platform *platform = &snapshot->platform;
	char text[256] = "";
	uint64_t ticks;

	platform->mounted = !cgroupfs->mount[0] ? MOUNTED_NONE :
			    cgroupfs_identify(snapshot, cgroupfs->mount) ==
					    snapshot->cgroups ?
						  MOUNTED_WHOLE :
						  MOUNTED_PART;
	platform->cpu_on_v1 = cgroupfs->cpu_on_v1;

	platform->sched_ext = read_small_file(AT_FDCWD,
					      "/sys/kernel/sched_ext/state",
					      text, sizeof(text)) &&
			      !streq(text, "disabled\n");

	/* Only its start is wanted. */
	read_small_file(AT_FDCWD, "/proc/stat", text, sizeof(text));
	platform->steal_known = skip_prefix(text, "cpu  ") &&
				find_field(text, STEAL_FIELD, &ticks);
	if (platform->steal_known)
		platform->steal_ns =
			ticks * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

void reader_set_helper(pid_t pid)
{
	helper = pid;
}

static uint64_t cpu_ns_of(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return 0;
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

uint64_t reader_cpu_ns(void)
{
	struct rusage reaped;
	struct timeval sum;

	getrusage(RUSAGE_CHILDREN, &reaped);
	timeradd(&reaped.ru_utime, &reaped.ru_stime, &sum);
	return sum.tv_sec * NSEC_PER_SEC + sum.tv_usec * NSEC_PER_USEC +
	       cpu_ns_of(0) + (helper ? cpu_ns_of(helper) : 0);
}

/* In a cgroup namespace the search reads every cgroup, so it is made once. */
struct cgroup *reader_cgroup(const struct snapshot *snapshot)
{
	static bool searched;
	static uint64_t id;

	if (!searched) {
		const struct figure pid = format_exact(getpid());
		const struct cgroup *cgroup = select_cgroup(
			snapshot,
			&(struct selector){ SELECT_CGROUP_OF, pid.text }, true);

		id = cgroup ? cgroup->id : 0;
		searched = true;
	}
	return snapshot_find_id(snapshot, id);
}
