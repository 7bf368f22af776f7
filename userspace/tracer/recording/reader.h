/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a recording. Opening checks the whole file and keeps its threads,
 * stacks, symbols and cgroups. The waits stay in the file, and are read one at
 * a time, as often as needed:
 *
 *	recording_rewind(recording);
 *	while (recording_next(recording, &wait))
 *		...
 *
 * Each thread's waits come in order of their end. So do different threads', as
 * a rule. What a wait points to lasts until the recording is closed.
 */
#ifndef LOCKSTAT_TRACER_RECORDING_READER_H
#define LOCKSTAT_TRACER_RECORDING_READER_H

#include <stdio.h>

#include "tracer/recording/recording.h"

/* Takes over @file, which must be seekable. Returns NULL and keeps an error. */
struct recording *recording_read(FILE *file, const char *name);
/*
 * Likewise, but with only the waits that began before @until_ns, which is much
 * quicker, and only the losses from @from_ns until then.
 */
struct recording *recording_read_part(FILE *file, const char *name,
				      uint64_t from_ns, uint64_t until_ns);
/*
 * Likewise, for the head and the end's time alone. If the file has an end
 * record, nothing between the two is read or checked.
 */
struct recording *recording_glance(FILE *file, const char *name);
/* "-" is standard input. Warns of a recording that is not whole. */
struct recording *recording_open(const char *path);
void recording_close(struct recording *recording);

void filter_free(struct wait_filter *filter);
/* Hides all other waits. Takes over @filter, and gives the head a copy of @scope. */
void recording_restrict(struct recording *recording, struct wait_filter filter,
			const char *scope);

void recording_rewind(struct recording *recording);
/* False after the last wait. Exits if the file has changed since it was opened. */
bool recording_next(struct recording *recording, struct wait *wait);
/* The same, with the moments among the waits. */
bool recording_next_of_all(struct recording *recording, struct wait *wait);

/* NULL if unknown. A parent's row is always lower than its child's. */
const struct recorded_cgroup *
recording_cgroup(const struct recording *recording, uint64_t row);

/* The time that was recorded, which is what a rate is to be divided by. */
static inline uint64_t recording_ns(const struct recording *recording)
{
	return recording->progress.end_ns - recording->head.start_ns -
	       recording->uncovered_ns;
}

/* Cuts off the part of a wait that came before the recording began. */
void recording_clip(const struct recording *recording, struct wait *wait);

#endif
