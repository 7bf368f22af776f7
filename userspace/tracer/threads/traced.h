/* SPDX-License-Identifier: GPL-2.0 */
/* All the threads of a recording, in memory. */
#ifndef LOCKSTAT_TRACER_THREADS_TRACED_H
#define LOCKSTAT_TRACER_THREADS_TRACED_H

#include "tracer/analysis/locks.h"
#include "tracer/threads/absences.h"

struct traced_threads {
	struct recording *recording;
	/* Of struct thread_history, by index. A thread id may come more than once. */
	struct map threads;
	/* The first thread of the command that the recorder ran, or NULL. */
	const struct thread_history *command;
	/* Its rows are empty until lock_report_fill(). */
	struct lock_report locks;
	struct lock_finder *finder;
	struct names names;
};

/* Fails if time on the CPU cannot be told from the gaps between its waits. */
int check_recording_is_complete(const struct recording *recording);
/* Makes the lock finder, and no thread. */
void traced_begin(struct traced_threads *traced, struct recording *recording);
void traced_build(struct traced_threads *traced, struct recording *recording);
/* Lists each thread's wakes. */
void traced_link(struct traced_threads *traced);
void traced_free(struct traced_threads *traced);

/* Whether the command ran from start to end within the recording. */
bool traced_has_whole_command(const struct traced_threads *traced);

#endif
