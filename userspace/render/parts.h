/* SPDX-License-Identifier: GPL-2.0 */
/* What all reports have in common, as text and as JSON. */
#ifndef LOCKSTAT_RENDER_PARTS_H
#define LOCKSTAT_RENDER_PARTS_H

#include "common/json.h"
#include "common/table.h"
#include "common/units.h"
#include "compute/remedy.h"
#include "compute/view.h"

#define DEFAULT_TOP 20

extern const char *const unnamed_words[NR_UNNAMED];
/* The words for BLAME_OTHERS: those above only if it is surely neighbours'. */
const char *others_words(const struct entry *entry);

/* The host and the window. The caller frees it. */
char *describe_window(const struct snapshot *snapshot);
/* The same, with the selected cgroup and any peak. */
void print_heading(FILE *out, const struct view *view);
void print_texts(FILE *out, size_t indent, const struct texts *texts);
void print_remedies(FILE *out, const struct remedies *remedies);
/* What the figures leave out: drops, rows, and metrics that were not measured. */
void print_caveats(FILE *out, const struct snapshot *snapshot);
/* Say so if --top hid some of @nr rows. */
void print_left_out(FILE *out, size_t nr, size_t top);
/* Escaped, with its Kubernetes name if it has one. The caller frees it. */
char *path_label(const struct snapshot *snapshot, const char *path);
/* Likewise, with a word on what kind of row it is. The caller frees it. */
char *entry_label(const struct entry *entry);

/* A phrase on the waits under way in that state. The caller frees it. */
char *describe_waiting(const struct samples *samples, enum waiting_state state);

/* Which marks a table has used, so that only those are explained. */
struct marks {
	bool few_samples, rough_share, overflow;
};

void table_percentile(struct table *table, const struct hist *hist,
		      unsigned int permille, struct marks *marks);
/* The share of @whole_ns, with a mark if it rests on too few samples. */
struct figure format_blame_share(struct blame blame, uint64_t whole_ns,
				 struct marks *marks);
void explain_marks(struct texts *texts, const struct marks *marks);
void print_marks(FILE *out, const struct marks *marks);

/* Histograms are drawn with a bar for each doubling. */
#define BAR_WIDTH 28
#define NR_OCTAVES (LOCKSTAT_NR_BUCKETS / LOCKSTAT_OCTAVE_BUCKETS + 1)
/* A bar's range. */
struct figure format_octave(uint32_t octave);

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
