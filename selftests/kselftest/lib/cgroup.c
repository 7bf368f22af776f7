// SPDX-License-Identifier: GPL-2.0
#include "cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox.h"
#include "util.h"

#define PREFIX "lockstat-test."

static char home[64];

const char *cgroup_path(const char *name)
{
	if (name[0] == '/')
		return name;
	return name[0] ? format("%s/%s", home, name) : home;
}

const char *cgroup_file(const char *name, const char *file)
{
	return format(CGROUP_MOUNT "%s/%s", cgroup_path(name), file);
}

void cgroup_create(const char *name)
{
	char *path = strdup(cgroup_file(name, ""));

	MUST(path);
	for (char *slash = path + strlen(CGROUP_MOUNT) + strlen(home); slash;
	     slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, 0755) && errno != EEXIST)
			die("cannot create %s: %m", path);
		*slash = '/';
	}
	free(path);
}

void cgroup_remove(const char *name)
{
	/* Some kernels let a reaped task keep its cgroup busy for a moment. */
	MUST(EVENTUALLY(!rmdir(cgroup_file(name, ""))));
}

void cgroup_write(const char *name, const char *file, const char *text)
{
	file_write(cgroup_file(name, file), text);
}

void cgroup_move(const char *name, pid_t pid)
{
	cgroup_write(name, "cgroup.procs", format("%d", pid));
}

uint64_t cgroup_id(const char *name)
{
	struct stat status;

	MUST(!stat(cgroup_file(name, ""), &status));
	return status.st_ino;
}

void cgroup_delegate(const char *name)
{
	cgroup_create(name);
	cgroup_write(name, "cgroup.subtree_control", "+cpu");
}

void cgroup_limit(const char *name, uint64_t quota_ns, uint64_t period_ns)
{
	cgroup_create(name);
	cgroup_write(name, "cpu.max",
		     format("%" PRIu64 " %" PRIu64, quota_ns / USEC,
			    period_ns / USEC));
}

static uint64_t cpu_stat_ns(const char *name, const char *key)
{
	return keyed_number(file_read(cgroup_file(name, "cpu.stat")), key) *
	       USEC;
}

uint64_t cgroup_throttled_ns(const char *name)
{
	return cpu_stat_ns(name, "throttled_usec");
}

uint64_t cgroup_usage_ns(const char *name)
{
	return cpu_stat_ns(name, "usage_usec");
}

uint64_t cgroup_nr_dying(const char *name)
{
	return keyed_number(file_read(cgroup_file(name, "cgroup.stat")),
			    "nr_dying_descendants");
}

static bool root_delegates_cpu(void)
{
	const char *enabled = file_read(CGROUP_MOUNT "/cgroup.subtree_control");

	return strstr(format(" %s ", enabled), " cpu ");
}

void cgroup_setup(void)
{
	/* A path that was used before would carry on its old counters. */
	snprintf(home, sizeof(home), "/" PREFIX "%" PRIu64, now_ns());
	if (!root_delegates_cpu())
		MUST(sandbox_override(CGROUP_MOUNT "/cgroup.subtree_control",
				      "+cpu", "-cpu"));
	cgroup_delegate("");
}

static void kill_members(int dir)
{
	FILE *procs = fopen(format("/proc/self/fd/%d/cgroup.procs", dir), "r");
	char line[32];

	MUST(procs);
	while (fgets(line, sizeof(line), procs)) {
		const pid_t pid = (pid_t)strtol(line, NULL, 10);

		if (pid > 0)
			kill(pid, SIGKILL);
	}
	fclose(procs);
}

static bool try_remove(int parent, const char *name, int dir)
{
	if (!unlinkat(parent, name, AT_REMOVEDIR))
		return true;
	kill_members(dir);
	return false;
}

/* Goes by descriptors, since some tests make paths longer than PATH_MAX. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void remove_children(int parent, const char *prefix)
{
	DIR *list = parent < 0 ? NULL : fdopendir(parent);
	const struct dirent *entry;

	MUST(list);
	while ((entry = readdir(list))) {
		const char *name = entry->d_name;
		int dir;

		if (entry->d_type != DT_DIR || !strcmp(name, ".") ||
		    !strcmp(name, "..") ||
		    strncmp(name, prefix, strlen(prefix)) != 0)
			continue;
		dir = openat(parent, name, O_RDONLY | O_DIRECTORY);
		MUST(dir >= 0);
		/* A task has to run in order to die. */
		file_try_write(format("/proc/self/fd/%d/cpu.max", dir), "max");
		remove_children(dup(dir), "");
		MUST(EVENTUALLY(try_remove(parent, name, dir)));
		close(dir);
	}
	closedir(list);
}

void cgroup_cleanup(void)
{
	const int root = open(CGROUP_MOUNT, O_RDONLY | O_DIRECTORY);

	MUST(root >= 0);
	remove_children(root, PREFIX);
}
