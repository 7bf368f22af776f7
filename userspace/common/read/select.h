/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the cgroups that the user means. */
#ifndef LOCKSTAT_COMMON_READ_SELECT_H
#define LOCKSTAT_COMMON_READ_SELECT_H

#include "common/snapshot/snapshot.h"

enum selector_kind {
	SELECT_CGROUP,
	SELECT_UNIT,
	SELECT_POD,
	SELECT_CONTAINER,
	SELECT_CGROUP_OF,
	/* Its threads alone. select_cgroup() gives its cgroup. */
	SELECT_PROCESS
};

/* One way of naming a cgroup, as it was typed. */
struct selector {
	enum selector_kind kind;
	const char *text;
};

struct selection {
	struct selector *selectors;
	size_t nr;
};

/* A repeat adds nothing. */
void selection_add(struct selection *selection, enum selector_kind kind,
		   const char *text);
/* The only selector, or NULL if there is none. Exits, saying @why, at a second. */
const struct selector *selection_single(const struct selection *selection,
					const char *why);

/* @live: the snapshot is of this host. Returns NULL and keeps an error. */
const struct cgroup *select_cgroup(const struct snapshot *snapshot,
				   const struct selector *selector, bool live);

#endif
