/* SPDX-License-Identifier: GPL-2.0 */
/* Off-CPU time as folded stacks: "process;outer;inner;[reason] microseconds". */
#ifndef LOCKSTAT_TRACE_RENDER_FLAME_H
#define LOCKSTAT_TRACE_RENDER_FLAME_H

#include "trace/analysis/leaves.h"

void print_flame(FILE *out, const struct leaves *leaves);
/* What the figures lack, and whether they are estimates. */
void print_flame_caveats(FILE *out, const struct recording *recording,
			 const struct leaves *leaves);

#endif
