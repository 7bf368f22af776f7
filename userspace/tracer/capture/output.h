/* SPDX-License-Identifier: GPL-2.0 */
/* Where waits go: straight to the file, or in flight mode to a ring first. */
#ifndef LOCKSTAT_TRACER_CAPTURE_OUTPUT_H
#define LOCKSTAT_TRACER_CAPTURE_OUTPUT_H

#include "common/snapshot/snapshot.h"
#include "tracer/capture/wall_clock.h"
#include "tracer/map.h"

struct output {
	const char *path;
	FILE *file;
	/* With no path: the same file, to be read and closed by the caller. */
	FILE *memory;
	bool created, replaced;
	struct recording_head head;
	struct wall_clock wall_clock;
	/* In flight mode, NULL until the end. */
	struct writer *writer;
	/* All that were added. Only the ring counts moments, and only until the close. */
	uint64_t nr_waits;
	struct wait *ring;
	size_t ring_size;
	/* Of struct recorded_cgroup, by row. */
	struct map cgroups;
	/* Rows that no snapshot has had yet. */
	struct map unknown_rows;
	/* Keep every cgroup of a snapshot, to need fewer. Set it before opening. */
	bool learns_all;
	/* The rows of the last wait, which have been seen to. */
	uint64_t last_rows[2];
	/* In flight mode, these come after the ring. */
	const struct wait *unfinished;
	size_t nr_unfinished;
};

/*
 * An old file is renamed to PATH.old. @path must last until the close, and is NULL
 * for a file in memory. @flight_bytes is 0 for no ring.
 */
int output_open(struct output *output, const char *path, uint64_t flight_bytes);
/* Removes a file in which nothing was recorded, and puts the old one back. */
void output_discard(struct output *output);
/* Gives its copy of @head the time by the wall clock. */
void output_begin(struct output *output, const struct recording_head *head,
		  const struct snapshot *snapshot);
void output_wait(struct output *output, const struct wait *wait);
/* Adds the last waits, which must last until the close. */
void output_unfinished(struct output *output, const struct wait *waits,
		       size_t nr);
/* Takes the paths and limits of the unknown rows from a fresh snapshot. */
void output_learn_cgroups(struct output *output,
			  const struct snapshot *snapshot);
/* After this, the file has all that was added, even if we are killed. */
int output_flush(struct output *output,
		 const struct recording_progress *progress);
/* Leaves in @nr_waits and @head what the file holds. */
int output_close(struct output *output,
		 const struct recording_progress *progress);

#endif
