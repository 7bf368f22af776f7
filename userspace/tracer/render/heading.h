/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every report says about its recording, as text and as JSON. The last two
 * may move the reader's position.
 */
#ifndef LOCKSTAT_TRACER_RENDER_HEADING_H
#define LOCKSTAT_TRACER_RENDER_HEADING_H

#include "common/json.h"
#include "tracer/recording/reader.h"

/* The host, the scope and the time. */
void print_recording(FILE *out, const struct recording *recording);
/* What the recording lacks, and what that does to the figures. */
void print_gaps(FILE *out, const struct recording *recording);
/* Why stacks or their names are missing, and how to get them. */
void print_stack_gaps(FILE *out, const struct recording *recording);
void json_recording(struct json *json, const char *key,
		    const struct recording *recording);

#endif
