/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'whatif', with the @top best candidates. */
#ifndef LOCKSTAT_TRACER_RENDER_WHATIF_H
#define LOCKSTAT_TRACER_RENDER_WHATIF_H

#include "common/units.h"
#include "tracer/model/whatif.h"

void print_whatif(FILE *out, const struct recording *recording,
		  const struct whatif *whatif, size_t top);
void json_whatif(FILE *out, const struct recording *recording,
		 const struct whatif *whatif, size_t top);
void svg_whatif(FILE *out, const struct whatif *whatif, size_t top);

/* What the terminal, the JSON and the picture share. */
uint64_t workers_at(const struct whatif *whatif,
		    const struct candidate *candidate, size_t point);
/* Why there is no curve, in raw bytes and for free(); NULL if there are curves. */
char *explain_refusal(const struct whatif *whatif);
struct figure format_objective(struct objective objective);
struct figure format_objective_value(struct objective objective, double value);
/* "-25%", "+50%", or the number of workers. */
struct figure format_change(const struct whatif *whatif,
			    const struct candidate *candidate, size_t point);
const char *verdict_words(enum verdict verdict);
/* The largest value of the baseline and of the @top curves; never 0. */
double curves_ceiling(const struct whatif *whatif, size_t top);

#endif
