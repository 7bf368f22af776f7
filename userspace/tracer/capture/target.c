// SPDX-License-Identifier: GPL-2.0
#include "tracer/capture/target.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/read/cgroupfs.h"
#include "common/snapshot/paths.h"
#include "common/units.h"
#include "tracer/capture/tracker.h"
#include "tracer/files.h"
#include "tracer/host_clock.h"

/* The child is held until the recording runs. If we die first, so does it. */
static void spawn(struct target *target)
{
	int ends[2], error;
	char go;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
	    (target->pid = fork()) < 0)
		die("cannot start a process: %s; raise the limit on processes",
		    strerror(errno));
	if (target->pid) {
		close(ends[1]);
		target->gate = ends[0];
		return;
	}

	close(ends[0]);
	if (read(ends[1], &go, 1) == 1) {
		execvp(target->command[0], target->command);
		error = errno;
		send(ends[1], &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(127);
}

int target_start(struct target *target)
{
	int error = 0;

	if (!target->command)
		return 0;
	if (send(target->gate, "", 1, MSG_NOSIGNAL) != 1 ||
	    read(target->gate, &error, sizeof(error)) < 0)
		error = errno;
	close(target->gate);
	return error ? fail("cannot run '%s': %s; check the command",
			    target->command[0], strerror(error)) :
		       0;
}

/* The caller frees it. NULL if the cgroup is out of our sight. */
static char *directory_of(const struct snapshot *snapshot,
			  const struct cgroup *cgroup)
{
	const struct cgroup *top;
	struct cgroupfs cgroupfs;
	const char *below;

	cgroupfs_find(&cgroupfs);
	top = cgroupfs_identify(snapshot, cgroupfs.mount);
	below = top ? path_below(cgroup->path, top->path) : NULL;
	return below ? xasprintf("%s%s", cgroupfs.mount, below) : NULL;
}

/* "0-3,8" */
static uint64_t count_cpu_list(const char *list)
{
	uint64_t nr = 0, first, last;

	while (scan_u64(&list, &first)) {
		last = first;
		if (*list == '-') {
			list++;
			scan_u64(&list, &last);
		}
		nr += last - first + 1;
		list += *list == ',';
	}
	return nr;
}

/* Without the controller, a cgroup has the CPUs of its nearest ancestor with it. */
static uint64_t read_cpuset(const struct snapshot *snapshot,
			    const struct cgroup *cgroup)
{
	char list[4096] = "";

	for (; cgroup && !*list; cgroup = cgroup->parent) {
		char *directory = directory_of(snapshot, cgroup), *path;

		if (!directory)
			break;
		path = xasprintf("%s/cpuset.cpus.effective", directory);
		read_line(path, list, sizeof(list));
		free(path);
		free(directory);
	}
	return count_cpu_list(list) ?: snapshot->cpus;
}

static int open_cgroup(const struct snapshot *snapshot,
		       const struct cgroup *cgroup)
{
	char *directory = directory_of(snapshot, cgroup);
	const int fd = directory ? open(directory,
					O_RDONLY | O_DIRECTORY | O_CLOEXEC) :
				   -1;

	free(directory);
	if (fd < 0)
		die("the cgroup %s %s", cgroup->path,
		    cgroup->removed ?
			    "has been removed; name one that exists" :
			    "is not in any mount of cgroup v2 here; record on the host");
	return fd;
}

static void move_to_cgroup(const struct target *target, const char *path)
{
	const int fd =
		openat(target->cgroup_fd, "cgroup.procs", O_WRONLY | O_CLOEXEC);

	if (fd < 0 || dprintf(fd, "%d", target->pid) < 0)
		die("cannot run the command in %s: %s; name a cgroup that has no children",
		    path, strerror(errno));
	close(fd);
}

static void watch_process(struct target *target)
{
	target->pidfd = (int)syscall(SYS_pidfd_open, target->pid, 0);
	if (target->pidfd < 0 && (errno == EINVAL || errno == ENOENT))
		die("%d is a thread, not a process; give the Tgid from /proc/%d/status",
		    target->pid, target->pid);
	if (target->pidfd < 0)
		die("cannot watch process %d: %s; check the number with ps",
		    target->pid, strerror(errno));
}

void target_find(struct target *target, struct recording_head *head,
		 const struct snapshot *snapshot, const struct selector *scope,
		 char **command)
{
	const struct cgroup *cgroup =
		scope ? select_cgroup(snapshot, scope, true) :
			snapshot->cgroups;
	uint64_t pid;

	if (!cgroup)
		die("%s", last_error());
	*target = (struct target){ .cgroup_fd = -1, .pidfd = -1 };
	if (scope && scope->kind == SELECT_PROCESS &&
	    parse_u64(scope->text, &pid)) {
		target->pid = (pid_t)pid;
		head->scope_kind = SCOPE_PROCESS;
		head->scope = scope->text;
	} else if (*command && !scope) {
		char self[16];

		snprintf(self, sizeof(self), "%d", getpid());
		cgroup = select_cgroup(
			snapshot, &(struct selector){ SELECT_CGROUP_OF, self },
			true);
		head->scope_kind = SCOPE_COMMAND;
		head->scope = *command;
	} else {
		target->cgroup_fd = open_cgroup(snapshot, cgroup);
		head->scope_kind = SCOPE_CGROUP;
		head->scope = cgroup->path;
	}

	if (*command) {
		target->command = command;
		spawn(target);
		if (target->cgroup_fd >= 0)
			move_to_cgroup(target, head->scope);
	}
	if (target->pid)
		watch_process(target);
	head->scope_row = cgroup ? cgroup->row : 0;
	head->clock_offset_ns = clock_offset_of(target->pid ?: getpid());
	head->host_cpus = snapshot->cpus;
	head->usable_cpus = target->pid ? allowed_cpus(target->pid) :
					  read_cpuset(snapshot, cgroup);
}

bool target_exited(const struct target *target)
{
	struct pollfd fd = { .fd = target->pidfd, .events = POLLIN };

	return poll(&fd, 1, 0) > 0;
}

void target_reap(struct target *target, bool killed)
{
	int status;

	if (waitpid(target->pid, &status, 0) < 0 || killed)
		return;
	if (WIFSIGNALED(status))
		warning("the command was ended by a signal: %s",
			strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		warning("the command exited with status %d",
			WEXITSTATUS(status));
}
