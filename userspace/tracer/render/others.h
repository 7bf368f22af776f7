/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the lock report that is about no lock. */
#ifndef LOCKSTAT_TRACER_RENDER_OTHERS_H
#define LOCKSTAT_TRACER_RENDER_OTHERS_H

#include "tracer/analysis/others.h"
#include "tracer/render/sums.h"

/* At most @top rows of each meaning. */
void print_others(FILE *out, const struct others *others, size_t top,
		  struct sum_marks *marks);
void json_others_members(struct json *json, const struct others *others,
			 size_t top);

#endif
