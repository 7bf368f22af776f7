// SPDX-License-Identifier: GPL-2.0
#include "tracer/host_clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/read/device.h"
#include "common/util.h"
#include "tracer/files.h"

/* The kernel's PROC_TIME_INIT_INO */
#define INITIAL_TIME_NAMESPACE 0xEFFFFFFAU

static int64_t own_offset_ns;

/* The first line is "monotonic SECONDS NANOSECONDS", and only SECONDS has a sign. */
static int64_t read_offset(const char *process)
{
	char path[48], line[80], *rest;
	int64_t seconds;
	struct stat st;

	/* The file is that of its children, which differs after an unshare(). */
	snprintf(path, sizeof(path), "/proc/%s/ns/time", process);
	if (stat(path, &st) || st.st_ino == INITIAL_TIME_NAMESPACE)
		return 0;
	snprintf(path, sizeof(path), "/proc/%s/timens_offsets", process);
	read_line(path, line, sizeof(line));
	seconds = strtoll(line + strcspn(line, " "), &rest, 10);
	return seconds * (int64_t)NSEC_PER_SEC + strtoll(rest, NULL, 10);
}

int64_t clock_offset_of(pid_t pid)
{
	char process[16];

	snprintf(process, sizeof(process), "%d", pid);
	return read_offset(process);
}

uint64_t host_monotonic_ns(void)
{
	return monotonic_ns() - (uint64_t)own_offset_ns;
}

int host_clock_init(struct snapshot *snapshot, enum extent extent)
{
	uint64_t before;

	own_offset_ns = read_offset("self");
	before = host_monotonic_ns();
	if (snapshot_take(snapshot, extent))
		return -1;
	if (snapshot->monotonic_ns < before ||
	    snapshot->monotonic_ns > host_monotonic_ns())
		return fail(
			"this process's CLOCK_MONOTONIC is not the module's, and /proc/self/timens_offsets does not say by how much; mount /proc, or record in the host's time namespace");
	return 0;
}
