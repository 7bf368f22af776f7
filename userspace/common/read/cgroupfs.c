// SPDX-License-Identifier: GPL-2.0
/*
 * A snapshot has the host's paths, but in a cgroup namespace the mount shows
 * only a subtree. A directory's inode number is its cgroup's id, which tells
 * where in the host's tree the mount begins.
 */
#include "common/read/cgroupfs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/read/fields.h"
#include "common/snapshot/paths.h"
#include "common/util.h"

/* Room for an io.stat of several hundred devices. */
#define MAX_FILE_SIZE 65536

static bool cgroup_id_of(const char *path, uint64_t *id)
{
	struct statfs fs;
	struct stat st;

	if (statfs(path, &fs) || fs.f_type != CGROUP2_SUPER_MAGIC ||
	    stat(path, &st))
		return false;
	*id = st.st_ino;
	return true;
}

void cgroupfs_find(struct cgroupfs *cgroupfs)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	uint64_t id, oldest = UINT64_MAX;
	const struct mntent *entry;

	*cgroupfs = (struct cgroupfs){ 0 };
	while (mounts && (entry = getmntent(mounts))) {
		if (streq(entry->mnt_type, "cgroup")) {
			cgroupfs->has_v1 = true;
			cgroupfs->cpu_on_v1 |= !!hasmntopt(entry, "cpu");
		}
		/* An ancestor has a lower id, and its mount shows more. */
		if (streq(entry->mnt_type, "cgroup2") &&
		    cgroup_id_of(entry->mnt_dir, &id) && id < oldest) {
			snprintf(cgroupfs->mount, sizeof(cgroupfs->mount), "%s",
				 entry->mnt_dir);
			oldest = id;
		}
	}
	if (mounts)
		endmntent(mounts);
}

const struct cgroup *cgroupfs_identify(const struct snapshot *snapshot,
				       const char *path)
{
	uint64_t id;

	return cgroup_id_of(path, &id) ? snapshot_find_id(snapshot, id) : NULL;
}

int cgroupfs_open(const struct cgroupfs *cgroupfs, const struct cgroup *top,
		  const struct cgroup *cgroup)
{
	const char *below = path_below(cgroup->path, top->path);
	struct stat st;
	char *path;
	int dir;

	if (!below || cgroup->removed)
		return -1;
	path = xasprintf("%s%s", cgroupfs->mount, below);
	dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	free(path);
	/* The path may have been made again since the snapshot. */
	if (dir >= 0 && (fstat(dir, &st) || st.st_ino != cgroup->id)) {
		close(dir);
		return -1;
	}
	return dir;
}

bool read_small_file(int dir, const char *name, char *text, size_t size)
{
	const int fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
	size_t len = 0;
	ssize_t got;

	if (fd < 0)
		return false;
	/* cgroupfs gives a page for each read. */
	while ((got = read(fd, text + len, size - 1 - len)) > 0)
		len += got;
	text[len] = '\0';
	close(fd);
	return !got && len < size - 1;
}

static void read_values(struct cgroup *cgroup, int dir, enum extent extent)
{
	char text[MAX_FILE_SIZE];
	bool whole = false;

	for (size_t v = 0; v < extent; v++) {
		const struct value_source *source = &value_sources[v];

		if (!v || !streq(source->file, source[-1].file))
			whole = read_small_file(dir, source->file, text,
						sizeof(text));
		cgroup->known[v] = whole && find_field(text, source->field,
						       &cgroup->values[v]);
	}
}

/* These tell how much of its cgroup's CPU time was the reader's. */
static bool is_near_reader(const struct cgroup *cgroup)
{
	return cgroup->reader_ns ||
	       (cgroup->parent && cgroup->parent->reader_ns);
}

void cgroupfs_read_values(const struct cgroupfs *cgroupfs,
			  struct snapshot *snapshot, enum extent extent)
{
	const struct cgroup *top = cgroupfs_identify(snapshot, cgroupfs->mount);

	for (size_t i = 0; top && i < snapshot->nr_cgroups; i++) {
		struct cgroup *cgroup = &snapshot->cgroups[i];
		int dir;

		if (!extent && !is_near_reader(cgroup))
			continue;
		dir = cgroupfs_open(cgroupfs, top, cgroup);
		if (dir < 0)
			continue;
		read_values(cgroup, dir, extent ?: CPU_VALUES);
		close(dir);
	}
}

static bool lists_thread(int dir, uint64_t pid)
{
	const int fd = openat(dir, "cgroup.threads", O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	bool found = false;
	char line[32];

	if (!file) {
		if (fd >= 0)
			close(fd);
		return false;
	}
	while (!found && fgets(line, sizeof(line), file))
		found = strtoull(line, NULL, 10) == pid;
	fclose(file);
	return found;
}

const struct cgroup *cgroupfs_search(const struct cgroupfs *cgroupfs,
				     const struct snapshot *snapshot,
				     uint64_t pid)
{
	const struct cgroup *top = cgroupfs_identify(snapshot, cgroupfs->mount);

	for (size_t i = 0; top && i < snapshot->nr_cgroups; i++) {
		const int dir =
			cgroupfs_open(cgroupfs, top, &snapshot->cgroups[i]);
		bool found;

		if (dir < 0)
			continue;
		found = lists_thread(dir, pid);
		close(dir);
		if (found)
			return &snapshot->cgroups[i];
	}
	return NULL;
}
