/* SPDX-License-Identifier: GPL-2.0 */
/* The table of runtimes: rules that say what a sleep's stack means. */
#ifndef LOCKSTAT_TRACER_ANALYSIS_RUNTIMES_H
#define LOCKSTAT_TRACER_ANALYSIS_RUNTIMES_H

#include "tracer/analysis/rules.h"

#define USER_RUNTIMES "/etc/lockstat/runtimes"

struct reading {
	enum meaning meaning;
	/* With MEANING_NONE: a rule says that this is no lock that it knows. */
	bool by_rule;
	/* What the rule calls the thing waited for, or NULL. It lasts until exit. */
	const char *name;
	/* The innermost frame outside the runtime's own code, or NULL. */
	const struct symbol *frame;
};

/*
 * Puts the rules of @path before the built-in ones. NULL stands for USER_RUNTIMES,
 * if that exists. Until this succeeds, only the built-in rules apply.
 */
int runtimes_load(const char *path);

/* @cache starts empty, and is for map_free(). It must not outlive any symbol. */
struct reading runtimes_read(struct map *cache, const struct stack *stack);
/* Whether a thread that runs there is waiting for another. */
bool runtimes_is_spin(struct map *cache, const struct symbol *frame);

/* The text of runtimes.txt. */
extern const char builtin_runtimes[];

#endif
