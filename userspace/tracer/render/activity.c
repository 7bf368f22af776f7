// SPDX-License-Identifier: GPL-2.0
#include "tracer/render/activity.h"

#include <stdlib.h>

#include "common/escape.h"
#include "common/snapshot/names.h"
#include "common/units.h"

#define ROWS_SHOWN 4
#define LEAST_SHARE 0.02

static const struct {
	const char *key, *words, *before_name;
} kinds[NR_ACTIVITY_KINDS] = {
	[ACTIVITY_CPU] = { "cpu", "on a CPU", " in " },
	[ACTIVITY_ASLEEP] = { "sleep", "asleep", " in " },
	[ACTIVITY_LOCK] = { "lock", "waiting for the lock", " " },
	[ACTIVITY_THROTTLED] = { "throttled", "throttled" },
	[ACTIVITY_NEIGHBOUR] = { "neighbour", "waiting for a CPU", " behind " },
	[ACTIVITY_QUEUED] = { "runqueue", "waiting for a CPU" },
	[ACTIVITY_HANDOVER] = { "handover",
				"not known: the lock was changing hands" },
	[ACTIVITY_UNKNOWN] = { "unrecorded", "not recorded" },
};

char *activity_words(const struct activity_key *key)
{
	char *name = key->neighbour ?
			     short_name(key->name, key->neighbour->k8s) :
			     NULL;
	char *words = xasprintf("%s%s%s%s%s%s", kinds[key->kind].words,
				key->name ? kinds[key->kind].before_name : "",
				name		  ?:
					key->name ?:
						    "",
				key->detail ? " (" : "", key->detail ?: "",
				key->detail ? ")" : "");

	free(name);
	return words;
}

void note_activities(struct table *table, const char *title, int share_width,
		     const struct activities *activities, const char *usual)
{
	for (size_t i = 0; i < activities->rows.nr && i < ROWS_SHOWN; i++) {
		const struct activity *row = activities->rows.values[i];
		const char *process = row->key.process;
		const bool named = *process && !streq(process, usual);
		const double share = ratio(row->ns, activities->ns);
		char *words, *raw, *text;

		if (i && share < LEAST_SHARE)
			break;
		words = activity_words(&row->key);
		raw = xasprintf("%s%s%s", named ? process : "",
				named ? ": " : "", words);
		text = escape_name(raw);
		table_note(table, "%-8s %*s  %s", i ? "" : title, share_width,
			   format_percent(share).text, text);
		free(words);
		free(raw);
		free(text);
	}
}

void json_activities(struct json *json, const char *key,
		     const struct activities *activities)
{
	json_array(json, key);
	for (size_t i = 0; i < activities->rows.nr; i++) {
		const struct activity *row = activities->rows.values[i];

		json_object(json, NULL);
		json_string(json, "activity", kinds[row->key.kind].key);
		json_string(json, "name", row->key.name);
		json_string(json, "sleep_kind", row->key.detail);
		json_string(json, "process",
			    *row->key.process ? row->key.process : NULL);
		json_u64(json, "total_ns", row->ns);
		json_end_object(json);
	}
	json_end_array(json);
}

void print_cpu_gap(FILE *out, const struct recording *recording)
{
	if (!(recording->head.flags & RECORDING_CPU))
		fputs("Record with --cpu to see in which functions the time on a CPU went.\n",
		      out);
}
