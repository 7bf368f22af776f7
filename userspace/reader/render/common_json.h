/* SPDX-License-Identifier: GPL-2.0 */
/* What the reader's reports have in common, as JSON. */
#ifndef LOCKSTAT_READER_RENDER_COMMON_JSON_H
#define LOCKSTAT_READER_RENDER_COMMON_JSON_H

#include "common/json.h"
#include "common/units.h"
#include "reader/compute/remedy.h"
#include "reader/compute/view.h"

/* The members that hold the heading and the caveats. */
void json_snapshot(struct json *json, const struct snapshot *snapshot);
/* Both of those, and the selected cgroup. */
void json_begin_report(struct json *json, const char *report,
		       const struct view *view);
/* Open an entry's object, with its path and kind in it. */
void json_begin_entry(struct json *json, const struct snapshot *snapshot,
		      const struct entry *entry);
void json_texts(struct json *json, const char *key, const struct texts *texts);
/* The member "remedies". */
void json_remedies(struct json *json, const struct remedies *remedies);
/* The members start, end and duration_ns. */
void json_period(struct json *json, struct period period);
/* The member "folded_descendants": @nr, or null if the module does not say. */
void json_folded(struct json *json, const struct snapshot *snapshot,
		 uint64_t nr);
void json_hist(struct json *json, const char *key, const struct hist *hist,
	       bool buckets);
/* A value from cgroupfs under its own key, or null. */
void json_value(struct json *json, const struct cgroup *cgroup,
		enum value value);
/* The member "convoy", which is null if it was not measured. */
void json_convoy(struct json *json, const struct snapshot *snapshot,
		 const struct samples *samples);
/* The member "waiting", likewise. */
void json_waiting(struct json *json, const struct snapshot *snapshot,
		  const struct samples *samples);
/* The member "names", with those that are known. @cgroup may be NULL. */
void json_names(struct json *json, const struct cgroup *cgroup);
/* The members ns and error_ns. */
void json_culprit_time(struct json *json, const struct culprit *culprit);
/* The members self_ns, self_error_ns, idle_ns and so on. */
void json_unnamed(struct json *json, const struct samples *samples);

#endif
