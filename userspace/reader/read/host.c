// SPDX-License-Identifier: GPL-2.0
#include "reader/read/host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/read/cgroupfs.h"
#include "common/read/device.h"
#include "common/read/kubelet.h"
#include "common/units.h"
#include "common/util.h"

#define CLOCKS "/sys/devices/system/clocksource/clocksource0"
#define EFI_VARIABLES "/sys/firmware/efi/efivars"
#define SECURE_BOOT "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
/* A variable's value follows its attributes. */
#define EFI_VALUE 4

/* Without the blanks at its end. The rest of @text is zeroed. */
static void read_text(const char *folder, const char *name, char *text,
		      size_t size)
{
	char *path = xasprintf("%s/%s", folder, name);
	size_t len;

	memset(text, 0, size);
	read_small_file(AT_FDCWD, path, text, size);
	for (len = strlen(text); len && strchr(" \n", text[len - 1]);)
		text[--len] = '\0';
	free(path);
}

#define READ(folder, name, array) read_text(folder, name, array, sizeof(array))

static bool lists_cpu(const char *mount, const char *name)
{
	char text[256], *rest = text;
	const char *word;

	READ(mount, name, text);
	while ((word = strsep(&rest, " ")))
		if (streq(word, "cpu"))
			return true;
	return false;
}

static void read_signing(struct host *host)
{
	char text[64];
	const char *chosen;

	READ(EFI_VARIABLES, SECURE_BOOT, text);
	host->secure_boot = text[EFI_VALUE] == 1;
	READ("/sys/module/module/parameters", "sig_enforce", text);
	host->signatures_enforced = streq(text, "Y");
	/* "none [integrity] confidentiality" */
	READ("/sys/kernel/security", "lockdown", text);
	chosen = strchr(text, '[');
	if (chosen)
		snprintf(host->lockdown, sizeof(host->lockdown), "%.*s",
			 (int)strcspn(chosen + 1, "]"), chosen + 1);
}

static void read_cgroups(struct host *host)
{
	struct cgroupfs cgroupfs;

	cgroupfs_find(&cgroupfs);
	host->has_v2 = cgroupfs.mount[0];
	host->cpu_on_v1 = cgroupfs.cpu_on_v1;
	host->cpu_available = lists_cpu(cgroupfs.mount, "cgroup.controllers");
	host->cpu_enabled = lists_cpu(cgroupfs.mount, "cgroup.subtree_control");
}

/* Unlike its open files, a process's command line is there for any user to read. */
static void note_holder(struct host *host, unsigned int pid)
{
	char folder[32], text[4096];
	const char *command;

	snprintf(folder, sizeof(folder), "/proc/%u", pid);
	READ(folder, "comm", text);
	if (!streq(text, "lockstat-trace"))
		return;
	READ(folder, "cmdline", text);
	command = text + strnlen(text, sizeof(text) - 2) + 1;
	if (streq(command, "record") && !host->record_pid)
		host->record_pid = pid;
	if (streq(command, "serve") && !host->serve_is_service) {
		READ(folder, "cgroup", text);
		host->serve_is_service =
			strstr(text, "/lockstat-trace.service");
		host->serve_pid = host->serve_pid ?: pid;
	}
}

static void read_holders(struct host *host)
{
	const struct dirent *entry;
	uint64_t users, pid;
	char text[32];
	DIR *proc;

	READ("/sys/module/lockstat", "refcnt", text);
	proc = parse_u64(text, &users) && users ? opendir("/proc") : NULL;
	if (!proc)
		return;
	while ((entry = readdir(proc)))
		if (parse_u64(entry->d_name, &pid))
			note_holder(host, pid);
	closedir(proc);
}

void host_read(struct host *host, struct snapshot *snapshot)
{
	struct utsname system;
	char *makefile;

	*host = (struct host){ 0 };
	if (!uname(&system))
		snprintf(host->kernel, sizeof(host->kernel), "%s",
			 system.release);
	makefile = xasprintf("/lib/modules/%s/build/Makefile", host->kernel);
	host->has_headers = !access(makefile, F_OK);
	free(makefile);

	READ("/sys/module/lockstat", "version", host->module_version);
	READ(CLOCKS, "current_clocksource", host->clocksource);
	READ(CLOCKS, "available_clocksource", host->clocksources);
	read_holders(host);
	read_signing(host);
	read_cgroups(host);
	for (size_t i = 0; i < ARRAY_SIZE(host->logs); i++) {
		const char *folder = kubelet_folder(i);

		host->logs[i] =
			(struct log_folder){ folder,
					     access(folder, R_OK) ? errno : 0 };
	}
	host->device_error = access(LOCKSTAT_DEVICE, R_OK) ? errno : 0;

	if (snapshot_take(snapshot, NO_VALUES))
		host->failure = last_error();
	else
		host->snapshot = snapshot;
	host->loaded = host->snapshot || !access("/sys/module/lockstat", F_OK);
}
