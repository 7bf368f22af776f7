/* SPDX-License-Identifier: GPL-2.0 */
/* Decoding a recording's records, one at a time. Only the reader uses this. */
#ifndef LOCKSTAT_TRACER_RECORDING_RECORDS_H
#define LOCKSTAT_TRACER_RECORDING_RECORDS_H

#include <stdio.h>

#include "tracer/recording/format.h"
#include "tracer/recording/recording.h"

struct source {
	FILE *file;
	uint64_t version;
	off_t first_record;
	/* Bytes read so far, from the start of the recording. */
	uint64_t position, first_position;
	/* Where the last wait that is wanted ends. */
	uint64_t last_position;
	/* The part that is wanted, and the last progress record's own figures. */
	uint64_t from_ns, until_ns;
	struct recording_progress reported;
	bool filtered;
	struct wait_filter filter;
	/* Every string of the recording is a key. */
	struct map texts;
	/* The current record, and how much of it has been taken. */
	uint64_t type;
	size_t size, taken;
	bool invalid;
	uint8_t record[RECORD_MAX_BYTES];
};

/* Makes the file's next record the current one. */
enum recording_state read_record(struct source *source);

/* Each decodes the current record. A bad one sets source->invalid. */
void take_head(struct source *source, struct recording_head *head);
void take_cgroup(struct source *source, struct map *cgroups);
void take_thread(struct source *source, struct map *threads);
void take_symbol(struct source *source, struct map *symbols);
void take_stack(struct source *source, struct recording *recording);
void take_clocks(struct source *source, struct recording *recording);
void take_progress(struct source *source, struct recording_progress *kept);
/* Returns false for a wait that is invalid, unwanted, or of a later release's type. */
bool take_wait(struct source *source, const struct recording *recording,
	       struct wait *wait);

/* Do these bytes make an end record, with its earliest start and no more? */
bool take_end(struct recording *recording, const uint8_t *bytes, size_t size);

#endif
