/* SPDX-License-Identifier: GPL-2.0 */
/* Replacing a file so that its readers see the old one or the new, whole. */
#ifndef LOCKSTAT_COMMON_REPLACE_H
#define LOCKSTAT_COMMON_REPLACE_H

#include <stdio.h>

struct replacement {
	FILE *file;
	char *path, *temporary;
};

/*
 * Write to ->file, then call replace_finish(). The file gets mode 0644. If either
 * fails, it sets errno as well as the error.
 */
int replace_begin(struct replacement *replacement, const char *folder,
		  const char *name);
/* On failure the old file stays, and nothing else is left behind. */
int replace_finish(struct replacement *replacement);

#endif
