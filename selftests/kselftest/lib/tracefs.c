// SPDX-License-Identifier: GPL-2.0
#include "tracefs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "util.h"

#define INSTANCE TRACEFS "/instances/lockstat-test"

void tracefs_start(const char *event, const char *cgroup)
{
	rmdir(INSTANCE);
	MUST(!mkdir(INSTANCE, 0700));
	file_write(format(INSTANCE "/events/lockstat/%s/filter", event),
		   format("cgroup_id == %" PRIu64, cgroup_id(cgroup)));
	file_write(format(INSTANCE "/events/lockstat/%s/enable", event), "1");
}

char *tracefs_stop(void)
{
	char *text;

	file_write(INSTANCE "/tracing_on", "0");
	MUST(!shell("sed /^#/d " INSTANCE "/trace", &text));
	MUST(!rmdir(INSTANCE));
	return text;
}

char *next_line(char **rest)
{
	return **rest ? strsep(rest, "\n") : NULL;
}

pid_t thread_of(const char *line)
{
	const char *dash = memrchr(line, '-', strcspn(line, "["));

	MUST(dash);
	return (pid_t)strtol(dash + 1, NULL, 10);
}

uint64_t field(const char *line, const char *name)
{
	const char *key = format(" %s=", name), *at = strstr(line, key);

	if (!at)
		die("no %s in: %s", name, line);
	return strtoull(at + strlen(key), NULL, 0);
}
