// SPDX-License-Identifier: GPL-2.0
#include "sandbox.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cgroup.h"
#include "util.h"

#define SYSFS_MODULE "/sys/module/lockstat"
#define MAX_OVERRIDES 16

/* Shared, because a test runs in one process and is cleaned up by another. */
static struct {
	char parameters[512];
	bool unloaded;
	unsigned int nr_overrides;
	struct {
		char path[128];
		char undo[64];
	} overrides[MAX_OVERRIDES];
} *saved;

void module_unload(void)
{
	saved->unloaded = true;
	if (!access(SYSFS_MODULE, F_OK))
		MUST(!status_of("rmmod lockstat"));
}

bool module_try_load(const char *parameters)
{
	return !status_of(format("modprobe lockstat %s", parameters));
}

void module_reload(const char *parameters)
{
	module_unload();
	MUST(module_try_load(parameters));
}

void module_restore(void)
{
	if (saved->unloaded)
		module_reload(saved->parameters);
	saved->unloaded = false;
}

static void save_parameters(void)
{
	FILE *out = fmemopen(saved->parameters, sizeof(saved->parameters), "w");
	glob_t files;

	MUST(out);
	if (glob(SYSFS_MODULE "/parameters/*", 0, NULL, &files))
		die("lockstat is not loaded; run 'modprobe lockstat'");
	for (size_t i = 0; i < files.gl_pathc; i++)
		fprintf(out, " %s=%s", basename(files.gl_pathv[i]),
			file_read(files.gl_pathv[i]));
	globfree(&files);
	MUST(!fclose(out));
}

bool sandbox_override(const char *path, const char *text, const char *undo)
{
	const unsigned int i = saved->nr_overrides;

	MUST(i < MAX_OVERRIDES);
	if (!file_try_write(path, text))
		return false;
	snprintf(saved->overrides[i].path, sizeof(saved->overrides[i].path),
		 "%s", path);
	snprintf(saved->overrides[i].undo, sizeof(saved->overrides[i].undo),
		 "%s", undo);
	saved->nr_overrides++;
	return true;
}

bool sandbox_stop_fair_server(int cpu)
{
	const char *runtime = format(
		"/sys/kernel/debug/sched/fair_server/cpu%d/runtime", cpu);

	if (access(runtime, F_OK))
		return false;
	MUST(sandbox_override(runtime, "0", file_read(runtime)));
	return true;
}

void sandbox_init(void)
{
	if (geteuid())
		die("these tests need root");
	/* Cleaning up takes two descriptors for each level of cgroups. */
	MUST(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 }));
	saved = shared_alloc(sizeof(*saved));
	save_parameters();
	/* A worker that had to read its code from disk would sleep for it. */
	MUST(!mlockall(MCL_CURRENT));
	MUST(!atexit(module_restore));
	/* A time-out kills the process that would have cleaned up. */
	MUST(!atexit(sandbox_leave));
}

void sandbox_enter(void)
{
	sandbox_leave();
	cgroup_setup();
}

void sandbox_leave(void)
{
	cgroup_cleanup();
	while (saved->nr_overrides) {
		const unsigned int i = --saved->nr_overrides;

		file_write(saved->overrides[i].path, saved->overrides[i].undo);
	}
}
