// SPDX-License-Identifier: GPL-2.0
#include "common/read/device.h"

#include <errno.h>
#include <unistd.h>

#include "common/read/cgroupfs.h"
#include "common/read/kubelet.h"
#include "common/read/parse.h"
#include "common/read/platform.h"
#include "common/util.h"

#define ATTEMPTS 3

static int explain_open(int error)
{
	switch (error) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		if (access("/sys/module/lockstat", F_OK))
			return fail(
				"the lockstat module is not loaded; run 'sudo modprobe lockstat'");
		return fail("the module is loaded, but " LOCKSTAT_DEVICE
			    " is missing; in a container, pass the device in");
	case EACCES:
	case EPERM:
		return fail("no permission to read " LOCKSTAT_DEVICE
			    "; use sudo, or join the group 'lockstat'");
	case EBUSY:
		return fail(
			LOCKSTAT_DEVICE
			" has %d readers already; stop some ('fuser " LOCKSTAT_DEVICE
			"' lists them)",
			LOCKSTAT_MAX_READERS);
	default:
		return fail("cannot open " LOCKSTAT_DEVICE ": %s; see dmesg",
			    strerror(error));
	}
}

static int read_device(struct snapshot *snapshot)
{
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		FILE *file = fopen(LOCKSTAT_DEVICE, "re");
		bool stale;
		int err;

		if (!file)
			return explain_open(errno);
		err = snapshot_parse(snapshot, file, LOCKSTAT_DEVICE);
		stale = err && errno == ESTALE;
		fclose(file);
		if (!stale)
			return err;
	}
	return fail(
		"cgroups were discarded faster than they could be read; raise the module's max_cgroups");
}

int snapshot_take(struct snapshot *snapshot, enum extent extent)
{
	const uint64_t reader_ns = reader_cpu_ns();
	static bool warned;
	struct cgroupfs cgroupfs;
	struct cgroup *home;

	if (read_device(snapshot))
		return -1;
	cgroupfs_find(&cgroupfs);
	if (cgroupfs.has_v1 && !cgroupfs.mount[0]) {
		snapshot_free(snapshot);
		return fail(
			"this host uses cgroup v1, and lockstat needs v2; " CGROUP_V2_REMEDY);
	}
	if (cgroupfs.cpu_on_v1 && !warned) {
		warning("this is a hybrid host whose cpu controller is on cgroup v1, so quotas and weights are unknown; " CGROUP_V2_REMEDY);
		warned = true;
	}
	home = reader_cgroup(snapshot);
	if (home)
		home->reader_ns = reader_ns;
	cgroupfs_read_values(&cgroupfs, snapshot, extent);
	platform_read(snapshot, &cgroupfs);
	kubelet_read_names(snapshot);
	return 0;
}
