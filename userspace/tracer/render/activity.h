/* SPDX-License-Identifier: GPL-2.0 */
/* What threads were doing, in words and as JSON. */
#ifndef LOCKSTAT_TRACER_RENDER_ACTIVITY_H
#define LOCKSTAT_TRACER_RENDER_ACTIVITY_H

#include "common/json.h"
#include "common/table.h"
#include "tracer/causes/activity.h"

/* Spinning is pointed out from this share of the time on a CPU or a path. */
#define MUCH_SPINNING 0.3

/* Such as "asleep in commit (fsync)", in raw bytes. The caller frees it. */
char *activity_words(const struct activity_key *key);
/* The largest few, each after its share. The process is named unless it is @usual. */
void note_activities(struct table *table, const char *title, int share_width,
		     const struct activities *activities, const char *usual);
void json_activities(struct json *json, const char *key,
		     const struct activities *activities);
/* A line of advice, if the recording has no samples. */
void print_cpu_gap(FILE *out, const struct recording *recording);

#endif
