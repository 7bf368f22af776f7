/* SPDX-License-Identifier: GPL-2.0 */
/* Off-CPU time as a gzipped pprof profile, of the type of Go's block profile. */
#ifndef LOCKSTAT_TRACER_RENDER_PPROF_H
#define LOCKSTAT_TRACER_RENDER_PPROF_H

#include "tracer/analysis/leaves.h"

/* Errors are left in the FILE, for ferror(). */
void write_pprof(FILE *out, const struct recording *recording,
		 const struct leaves *leaves);

#endif
