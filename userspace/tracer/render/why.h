/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'why': as a tree, as JSON and as folded stacks. */
#ifndef LOCKSTAT_TRACER_RENDER_WHY_H
#define LOCKSTAT_TRACER_RENDER_WHY_H

#include "tracer/causes/knots.h"
#include "tracer/causes/path.h"

struct why {
	const struct traced_threads *traced;
	/* What was followed, such as "request 7", in raw bytes; NULL if nothing. */
	char *subject;
	struct path path;
	struct knots knots;
};

/* @top limits the knots and the deadlocks. With SIZE_MAX the tree is whole too. */
void print_why(FILE *out, const struct why *why, size_t top);
void json_why(FILE *out, const struct why *why, size_t top);
void fold_why(FILE *out, const struct why *why);

#endif
