/* SPDX-License-Identifier: GPL-2.0 */
/* What is being recorded: a cgroup, a process, or a command that we start. */
#ifndef LOCKSTAT_TRACER_CAPTURE_TARGET_H
#define LOCKSTAT_TRACER_CAPTURE_TARGET_H

#include <sys/types.h>

#include "common/read/select.h"
#include "tracer/recording/model.h"

struct target {
	/* The scope, or -1 if that is the process. */
	int cgroup_fd;
	/* The process or the command, if any. @pidfd is -1 otherwise. */
	pid_t pid;
	int pidfd;
	/* NULL unless the process is our child. */
	char **command;
	/* The child waits on this to start, and reports on it a failed exec. */
	int gate;
};

/* Describes the scope in @head. @command may be empty. Exits on errors. */
void target_find(struct target *target, struct recording_head *head,
		 const struct snapshot *snapshot, const struct selector *scope,
		 char **command);
/* Lets the command run, if there is one. */
int target_start(struct target *target);
bool target_exited(const struct target *target);
/* Collects a command that has exited, and says so if it failed. */
void target_reap(struct target *target, bool killed);

#endif
