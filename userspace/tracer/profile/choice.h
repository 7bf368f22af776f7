/* SPDX-License-Identifier: GPL-2.0 */
/* What a selection means among recorded cgroups and processes, live or gone. */
#ifndef LOCKSTAT_TRACER_PROFILE_CHOICE_H
#define LOCKSTAT_TRACER_PROFILE_CHOICE_H

#include "common/read/select.h"
#include "tracer/profile/catalog.h"

/* Start with all zeroes. */
struct choice {
	/* Sets: the paths at the top of the subtrees, and uint32_t. */
	struct map paths, pids;
};

/*
 * Looks among @catalog's cgroups, and the set @pids. Returns -1 and keeps an
 * error, which calls them @where.
 */
int choice_make(struct choice *choice, const struct selection *selection,
		const struct catalog *catalog, const struct map *pids,
		const char *where);
void choice_free(struct choice *choice);

struct wait_filter choice_filter(const struct choice *choice,
				 const struct recording *recording);
/*
 * Narrows the scope of @head, whose rows are those of the map @cgroups, and
 * returns its new text for the caller to free. NULL if no wait is left out.
 */
char *choice_narrow(const struct choice *choice, struct recording_head *head,
		    const struct map *cgroups);

/* All of the above, for one recording. */
int choice_restrict(struct recording *recording,
		    const struct selection *selection);

#endif
