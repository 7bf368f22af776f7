/* SPDX-License-Identifier: GPL-2.0 */
/* What each thread of a recording needs of the others, and when. */
#ifndef LOCKSTAT_TRACER_MODEL_PLOT_H
#define LOCKSTAT_TRACER_MODEL_PLOT_H

#include "tracer/model/roles.h"

/* Returns a role for each thread, and gives @workload its locks and signals. */
struct role *plot_find(struct workload *workload,
		       const struct chosen_waits *progress);
void plot_free(struct role *roles, size_t nr);

#endif
