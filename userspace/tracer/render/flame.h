/* SPDX-License-Identifier: GPL-2.0 */
/* Off-CPU time as folded stacks: "process;outer;inner;[reason] microseconds". */
#ifndef LOCKSTAT_TRACER_RENDER_FLAME_H
#define LOCKSTAT_TRACER_RENDER_FLAME_H

#include "tracer/analysis/leaves.h"

void print_flame(FILE *out, const struct leaves *leaves);
/* What the figures lack, and whether they are estimates. */
void print_flame_caveats(FILE *out, const struct recording *recording,
			 const struct leaves *leaves);

/* For other folded stacks. Adds @ns to the line that @put writes. */
void flame_fold(struct map *lines, void (*put)(FILE *out, const void *what),
		const void *what, uint64_t ns);
/* Frees @name. */
void flame_put_name(FILE *out, char *name);
/* Outermost first, and each after a semicolon. */
void flame_put_stack(FILE *out, const struct stack *stack);
/* Prints @lines, and frees them. */
void flame_finish(FILE *out, struct map *lines);

#endif
