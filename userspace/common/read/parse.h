/* SPDX-License-Identifier: GPL-2.0 */
/* The snapshot format's parser. */
#ifndef LOCKSTAT_COMMON_READ_PARSE_H
#define LOCKSTAT_COMMON_READ_PARSE_H

#include <stdio.h>

#include "common/snapshot/snapshot.h"

/*
 * @name is for messages. On failure @snapshot is left empty, and errno is that
 * of the read that failed, or 0 if the text is at fault.
 */
int snapshot_parse(struct snapshot *snapshot, FILE *file, const char *name);
/* "-" is standard input. */
int snapshot_load(struct snapshot *snapshot, const char *path);
/* The same, but a window is an error. */
int totals_load(struct snapshot *totals, const char *path);

#endif
