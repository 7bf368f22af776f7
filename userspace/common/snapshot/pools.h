/* SPDX-License-Identifier: GPL-2.0 */
/* How each runtime is told the number of its busy threads. */
#ifndef LOCKSTAT_COMMON_SNAPSHOT_POOLS_H
#define LOCKSTAT_COMMON_SNAPSHOT_POOLS_H

#include <stddef.h>

struct pool_setting {
	/* In saved files, and for people. */
	const char *key, *name;
	/* What the number follows. */
	const char *setting;
	/* The threads that it sizes; NULL for all. */
	const char *governs;
	/* Files of which it maps one, up to a NULL. */
	const char *files[5];
};

/* A program of several runtimes goes by the first. */
extern const struct pool_setting pool_settings[];
extern const size_t nr_pool_settings;

/* NULL for a runtime that a later release knows. */
const struct pool_setting *pool_setting_find(const char *key);

#endif
