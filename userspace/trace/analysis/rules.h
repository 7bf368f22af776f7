/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of a table of runtimes. docs/runtimes.md describes it. */
#ifndef LOCKSTAT_TRACE_ANALYSIS_RULES_H
#define LOCKSTAT_TRACE_ANALYSIS_RULES_H

#include <stdio.h>

#include "trace/analysis/runtimes.h"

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
	enum role {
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
