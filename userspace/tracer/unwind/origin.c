// SPDX-License-Identifier: GPL-2.0
#include "tracer/unwind/origin.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/files.h"

#define VDSO_MAX_BYTES (1 << 16)

/* Closes @found, unless it is the file that the region maps. */
static int if_mapped(int found, const struct region *region)
{
	struct stat st;

	/* Not the device: btrfs and overlayfs give stat() another one. */
	if (found < 0 || (!fstat(found, &st) && st.st_ino == region->inode))
		return found;
	close(found);
	return -1;
}

/* This works for a file that has been deleted or replaced since, too. */
static int find_through_proc(const struct region *region, uint32_t pid)
{
	char name[80], target[PATH_MAX] = "";
	int found;

	snprintf(name, sizeof(name), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
		 pid, region->start, region->end);
	found = open(name, O_PATH | O_CLOEXEC);
	if (readlink(name, target, sizeof(target) - 1) > 0 &&
	    streq(target, region->path))
		return found;
	return if_mapped(found, region);
}

static int open_file(const struct region *region, uint32_t pid,
		     uint32_t parent_pid)
{
	const uint32_t roots[] = { pid, parent_pid, 0 };
	int found = find_through_proc(region, pid);

	for (size_t i = 0; found < 0 && i < ARRAY_SIZE(roots); i++)
		found = if_mapped(find_in_root(roots[i], region->path), region);
	return open_regular(found);
}

/* The vDSO is no file, so make one of the process's copy. */
static int open_vdso(const struct region *region, uint32_t pid)
{
	const ssize_t size =
		min_u64(region->end - region->start, VDSO_MAX_BYTES);
	char *name = xasprintf("/proc/%u/mem", pid), *bytes = xcalloc(1, size);
	const int memory = open(name, O_RDONLY | O_CLOEXEC);
	int fd = -1;

	if (memory >= 0) {
		if (pread(memory, bytes, size, (off_t)region->start) == size)
			fd = memfd_create("vdso", MFD_CLOEXEC);
		close(memory);
	}
	if (fd >= 0 && write(fd, bytes, size) != size) {
		close(fd);
		fd = -1;
	}
	free(bytes);
	free(name);
	return fd;
}

int origin_open(struct origin origin)
{
	if (region_is_vdso(origin.region))
		return open_vdso(origin.region, origin.pid);
	return open_file(origin.region, origin.pid, origin.parent_pid);
}
