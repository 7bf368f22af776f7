/* SPDX-License-Identifier: GPL-2.0 */
/* Saying that requests' time in locks may be hidden in parks with no stack. */
#ifndef LOCKSTAT_TRACER_RENDER_DOUBT_H
#define LOCKSTAT_TRACER_RENDER_DOUBT_H

#include "common/json.h"
#include "tracer/spans/log.h"

/* These speak of @request, or of all the log's if that is NULL. */
void print_lock_doubt(FILE *out, const struct span_log *log,
		      const struct request *request);
/* The member "doubtful_sleep_ns", and a warning unless that is 0. */
void json_lock_doubt(struct json *json, const struct span_log *log,
		     const struct request *request);

#endif
