/* SPDX-License-Identifier: GPL-2.0 */
/* Clearing up after a test that writes files. */
#ifndef LOCKSTAT_UNIT_FOLDER_H
#define LOCKSTAT_UNIT_FOLDER_H

#include <ftw.h>
#include <stdio.h>

#include "unit.h"

static inline int remove_entry(const char *path, const struct stat *status,
			       int type, struct FTW *place)
{
	return remove(path);
}

static inline void remove_tree(const char *path)
{
	assert_int_equal(nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

#endif
