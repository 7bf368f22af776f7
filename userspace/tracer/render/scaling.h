/* SPDX-License-Identifier: GPL-2.0 */
/* The report of 'scaling'. */
#ifndef LOCKSTAT_TRACER_RENDER_SCALING_H
#define LOCKSTAT_TRACER_RENDER_SCALING_H

#include <stdio.h>

#include "tracer/scaling/runs.h"

void print_scaling(FILE *out, const struct scaling *scaling);
void json_scaling(FILE *out, const struct scaling *scaling);

#endif
