/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a recording. Errors are left in the FILE, for ferror(). */
#ifndef LOCKSTAT_TRACER_RECORDING_WRITER_H
#define LOCKSTAT_TRACER_RECORDING_WRITER_H

#include <stdio.h>

#include "tracer/recording/model.h"

struct writer;

struct writer *writer_new(FILE *out, const struct recording_head *head);
/* Does nothing if that row is written already; returns whether it was new. */
bool writer_cgroup(struct writer *writer, const struct recorded_cgroup *cgroup);
/* Stacks and symbols are told apart by address, so they must outlive @writer. */
void writer_wait(struct writer *writer, const struct wait *wait);
/* Writes a symbol again, if it is in use, because its name has been found. */
void writer_rename(struct writer *writer, const struct symbol *symbol);
void writer_clocks(struct writer *writer, struct clock_reading reading);
void writer_progress(struct writer *writer,
		     const struct recording_progress *progress);
/* Marks the recording as whole, and frees @writer. */
void writer_end(struct writer *writer,
		const struct recording_progress *progress);

#endif
