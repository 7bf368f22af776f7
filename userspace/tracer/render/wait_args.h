/* SPDX-License-Identifier: GPL-2.0 */
/* What Perfetto shows of a wait whose slice is clicked. */
#ifndef LOCKSTAT_TRACER_RENDER_WAIT_ARGS_H
#define LOCKSTAT_TRACER_RENDER_WAIT_ARGS_H

#include "common/json.h"
#include "tracer/recording/reader.h"

/* Adds to an open object. @sites is the cache of site_of(). */
void json_wait_args(struct json *json, const struct recording *recording,
		    struct map *sites, const struct wait *wait);

#endif
