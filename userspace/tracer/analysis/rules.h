/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of a table of runtimes. docs/locks.md describes it. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_RULES_H
#define LOCKSTAT_TRACER_ANALYSIS_RULES_H

#include <stdio.h>

#include "tracer/map.h"
#include "tracer/recording/model.h"

enum meaning {
	MEANING_NONE,
	/* A lock whose futex word is part of it. */
	MEANING_MUTEX,
	/* Locks that only a call site tells apart. */
	MEANING_LOCK,
	MEANING_MONITOR,
	MEANING_GIL,
	MEANING_RESOURCE,
	MEANING_PAUSE,
	MEANING_IDLE,
	NR_MEANINGS
};

static inline bool means_lock(enum meaning meaning)
{
	return meaning >= MEANING_MUTEX && meaning <= MEANING_GIL;
}

struct pattern {
	/* For fnmatch(). With no @file, any will do. */
	char *file, *function;
	/* Which frames may lie between the previous pattern's and this one's. */
	enum gap {
		GAP_NONE,
		GAP_INSIDE,
		GAP_ANY
	} gap;
	/* The line that it is from. */
	enum pattern_role {
		ROLE_RULE,
		ROLE_INSIDE,
		ROLE_OUTSIDE,
		ROLE_SPIN,
		NR_ROLES
	} role;
};

struct rule {
	enum meaning meaning;
	/* Equal names are one pointer. */
	const char *name;
	/* Its patterns, innermost first. */
	size_t first, nr;
};

/* Start with all zeroes. */
struct rules {
	struct rule *list;
	struct pattern *patterns;
	size_t nr, nr_patterns;
	struct map names;
};

/* Appends those of @file. An error starts with @name and the line's number. */
int rules_parse(struct rules *rules, FILE *file, const char *name);
void rules_free(struct rules *rules);

bool pattern_fits(const struct pattern *pattern, const struct symbol *frame);

#endif
