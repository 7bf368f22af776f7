/* SPDX-License-Identifier: GPL-2.0 */
/* Having lockstat-trace take stacks while the reader measures a window. */
#ifndef LOCKSTAT_READER_READ_WITNESS_H
#define LOCKSTAT_READER_READ_WITNESS_H

#include <stdio.h>
#include <sys/types.h>

#include "common/snapshot/testimony.h"

struct witness {
	/* Its --runtimes, or NULL. */
	const char *runtimes;
	/* 0 unless it runs. */
	pid_t pid;
	FILE *channel;
};

/*
 * Returns once it is taking the stacks of @cgroup, or with NULL of the host.
 * Neither of these fails: they leave the reason in @testimony.
 */
void witness_call(struct witness *witness, struct testimony *testimony,
		  const char *cgroup);
void witness_hear(struct witness *witness, struct testimony *testimony);

#endif
