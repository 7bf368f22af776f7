/* SPDX-License-Identifier: GPL-2.0 */
/* What the reader's reports have in common, as text. */
#ifndef LOCKSTAT_READER_RENDER_COMMON_TEXT_H
#define LOCKSTAT_READER_RENDER_COMMON_TEXT_H

#include "common/footnotes.h"
#include "common/table.h"
#include "common/units.h"
#include "reader/compute/remedy.h"
#include "reader/compute/view.h"

extern const char *const unnamed_words[NR_UNNAMED];
/* The words for BLAME_OTHERS: those above only if it is surely neighbours'. */
const char *others_words(const struct entry *entry);

/* The host and the window. The caller frees it. */
char *describe_window(const struct snapshot *snapshot);
/* The same, with the selected cgroup and any peak. */
void print_heading(FILE *out, const struct view *view);
void print_remedies(FILE *out, const struct remedies *remedies);
/* What the figures leave out: drops, rows, and metrics that were not measured. */
void print_caveats(FILE *out, const struct snapshot *snapshot);
/* The escaped name, with a word on what kind of row it is. The caller frees it. */
char *entry_label(const struct entry *entry);

/* A phrase on the waits under way in that state. The caller frees it. */
char *describe_waiting(const struct samples *samples, enum waiting_state state);

void table_percentile(struct table *table, const struct hist *hist,
		      unsigned int permille, struct marks *marks);
/* The share of @whole_ns, with a mark if it rests on too few samples. */
struct figure format_blame_share(struct blame blame, uint64_t whole_ns,
				 struct marks *marks);

/* Histograms are drawn with a bar for each doubling. */
#define BAR_WIDTH 28
#define NR_OCTAVES (LOCKSTAT_NR_BUCKETS / LOCKSTAT_OCTAVE_BUCKETS + 1)
/* A bar's range. */
struct figure format_octave(uint32_t octave);

#endif
