/* SPDX-License-Identifier: GPL-2.0 */
/* What the user would call the place where a thread ran or slept. */
#ifndef LOCKSTAT_TRACER_THREADS_NAMES_H
#define LOCKSTAT_TRACER_THREADS_NAMES_H

#include "tracer/analysis/runtimes.h"

/* The functions in a running thread's stack. */
struct calls {
	/* NULL if it was lost. */
	const struct stack *stack;
	/* The innermost that is not libc's, or else libc's; NULL if there is none. */
	const char *function;
	bool spins;
	/* The first is the function of libc that the program called. */
	bool in_libc;
	/* Innermost first, each once, and without the code that starts a thread. */
	size_t nr;
	const char *names[];
};

/* @name is one of struct names'. */
static inline bool calls_have(const struct calls *calls, const char *name)
{
	for (size_t i = 0; i < calls->nr; i++)
		if (calls->names[i] == name)
			return true;
	return false;
}

struct sleep_site {
	/* NULL if none was taken. */
	const struct stack *stack;
	/* The call site's function, or what stands in for it. */
	const char *name;
	/* "futex", "pipe", "fsync" and so on, or NULL. */
	const char *kind;
	enum meaning meaning;
	bool is_storage, is_barrier;
	/* It waits for room in a pipe or a socket. */
	bool is_sending;
};

/* Start with all zeroes. Equal names are one pointer. */
struct names {
	struct map texts, calls, sites, frames;
};

const struct calls *names_calls(struct names *names, const struct stack *stack);
/* @cache is that of site_of(). */
const struct sleep_site *names_site(struct names *names, struct map *cache,
				    const struct wait *wait);
void names_free(struct names *names);

#endif
