// SPDX-License-Identifier: GPL-2.0
#include "reader/read/pools.h"

#include <elf.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/read/cgroupfs.h"
#include "common/read/fields.h"
#include "common/snapshot/paths.h"
#include "common/units.h"
#include "common/util.h"

/* A container's first ones may be an init, a shell and a supervisor. */
#define MAX_PROCESSES 16
#define PATIENCE_MS 2000

/* It maps no library, but even a stripped one keeps this section. */
static bool is_go(int process)
{
	const int fd = openat(process, "exe", O_RDONLY | O_CLOEXEC);
	char names[4096];
	Elf64_Shdr section;
	Elf64_Ehdr head;
	ssize_t len = 0;

	if (fd < 0)
		return false;
	if (read(fd, &head, sizeof(head)) == sizeof(head) &&
	    pread(fd, &section, sizeof(section),
		  (off_t)(head.e_shoff + head.e_shstrndx * sizeof(section))) ==
		    sizeof(section))
		len = pread(fd, names, min_u64(sizeof(names), section.sh_size),
			    (off_t)section.sh_offset);
	close(fd);
	return len > 0 &&
	       memmem(names, len, ".go.buildinfo", sizeof(".go.buildinfo"));
}

static const struct pool_setting *by_maps(uint64_t pid)
{
	const struct pool_setting *end = pool_settings + nr_pool_settings;
	const struct pool_setting *best = end;
	char name[48], *line = NULL;
	size_t size = 0;
	FILE *maps;

	snprintf(name, sizeof(name), "/proc/%" PRIu64 "/maps", pid);
	maps = fopen(name, "re");
	if (!maps)
		return NULL;
	while (getline(&line, &size, maps) > 0)
		for (const struct pool_setting *p = pool_settings; p < best;
		     p++)
			for (const char *const *file = p->files; *file; file++)
				if (strstr(line, *file))
					best = p;
	free(line);
	fclose(maps);
	return best == end ? NULL : best;
}

static int open_process(uint64_t pid)
{
	char name[32];

	snprintf(name, sizeof(name), "/proc/%" PRIu64, pid);
	return open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static uint64_t cpu_ticks(uint64_t pid)
{
	const int process = open_process(pid);
	uint64_t user = 0, system = 0;
	char text[1024];

	if (process < 0)
		return 0;
	if (read_small_file(process, "stat", text, sizeof(text))) {
		/* The name before it may hold anything. */
		const char *rest = strrchr(text, ')') ?: "";

		find_field(rest, "12", &user);
		find_field(rest, "13", &system);
	}
	close(process);
	return user + system;
}

/* Returns 0 if none is in sight. */
static uint64_t busiest_process(int cgroup)
{
	uint64_t pid, busiest = 0, most = 0;
	char text[4096] = "";
	const char *rest = text;

	read_small_file(cgroup, "cgroup.procs", text, sizeof(text));
	for (int i = 0;
	     i < MAX_PROCESSES && scan_u64(&rest, &pid) && *rest == '\n';
	     i++, rest++) {
		const uint64_t ticks = cpu_ticks(pid);

		if (ticks > most) {
			most = ticks;
			busiest = pid;
		}
	}
	return busiest;
}

static const struct pool_setting *identify(uint64_t pid)
{
	const int process = open_process(pid);
	bool go;

	if (process < 0)
		return NULL;
	go = is_go(process);
	close(process);
	return go ? pool_setting_find("go") : by_maps(pid);
}

struct answer {
	size_t index;
	const struct pool_setting *pool;
};

static bool is_wanted(const struct cgroup *cgroup,
		      const struct subtrees *subtrees)
{
	for (size_t i = 0;
	     cgroup->own.hists[LOCKSTAT_THROTTLE].count && i < subtrees->nr;
	     i++)
		if (path_below(cgroup->path, subtrees->roots[i]->path))
			return true;
	return false;
}

static _Noreturn void answer_all(int fd, const struct snapshot *window,
				 const struct subtrees *subtrees)
{
	const struct cgroup *top;
	struct cgroupfs cgroupfs;

	/* If it is left behind, it must not keep a pipeline open. */
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	cgroupfs_find(&cgroupfs);
	top = cgroupfs_identify(window, cgroupfs.mount);
	for (size_t i = 0; top && i < window->nr_cgroups; i++) {
		const struct cgroup *cgroup = &window->cgroups[i];
		const int dir = is_wanted(cgroup, subtrees) ?
					cgroupfs_open(&cgroupfs, top, cgroup) :
					-1;
		struct answer answer = { i };

		if (dir < 0)
			continue;
		answer.pool = identify(busiest_process(dir));
		close(dir);
		if (write(fd, &answer, sizeof(answer)) < 0)
			break;
	}
	_exit(EXIT_SUCCESS);
}

/* A program's file may be on a server that is down, so a child does the reading. */
void pools_identify(struct snapshot *window, const struct subtrees *subtrees)
{
	struct answer answer;
	bool answered;
	size_t i = 0;
	int ends[2];
	pid_t pid;

	while (i < window->nr_cgroups &&
	       !is_wanted(&window->cgroups[i], subtrees))
		i++;
	if (i == window->nr_cgroups || pipe(ends))
		return;
	pid = fork();
	if (!pid)
		answer_all(ends[1], window, subtrees);
	close(ends[1]);
	while ((answered = poll(&(struct pollfd){ ends[0], POLLIN }, 1,
				PATIENCE_MS) > 0) &&
	       read(ends[0], &answer, sizeof(answer)) == sizeof(answer))
		window->cgroups[answer.index].pool = answer.pool;
	close(ends[0]);
	if (pid < 0)
		return;
	kill(pid, SIGKILL);
	waitpid(pid, NULL, answered ? 0 : WNOHANG);
}
