/* SPDX-License-Identifier: GPL-2.0 */
/* From the kernel's waits to a file, or to one file after another. */
#ifndef LOCKSTAT_TRACER_CAPTURE_SESSION_H
#define LOCKSTAT_TRACER_CAPTURE_SESSION_H

#include "tracer/capture/budget.h"
#include "tracer/capture/collector.h"
#include "tracer/capture/ending.h"
#include "tracer/capture/hints.h"
#include "tracer/capture/output.h"
#include "tracer/capture/target.h"
#include "tracer/capture/tracker.h"

/* Zero stands for none, or for the default. */
struct session_options {
	/* NULL for the command, or else the host. */
	const struct selector *scope;
	/* Ends with NULL, and may be empty. */
	char **command;
	uint64_t duration_ns, min_ns, sample_period;
	/* With stacks, a rate or LOCKSTAT_ALL_STACKS. */
	uint64_t stack_bytes, stack_rate;
	uint64_t buffer_bytes, perf_bytes, flight_bytes, trigger_ns;
	/* Keep only the waits that get a stack. */
	bool chosen_only;
	bool samples_cpu;
	/* Of the whole host: spend little on them, and give the module hints. */
	bool always_on;
};

/* Recorded stacks point into it, so it lasts until exit. Start with zeroes. */
struct session {
	const struct session_options *options;
	struct target target;
	struct feed feed;
	struct collector *collector;
	struct tracker tracker;
	struct ending ending;
	struct hints hints;
	struct map sites;
	uint32_t own_pid;
	/* Why it ended early: a slow wait, or more waits than we could handle. */
	bool triggered, fell_behind;

	/* Since the feed's start, and as that stood when the file began. */
	struct recording_progress progress, before_file;
	uint64_t drops_at_start, flushed_ns;
	struct recording_head head;
	struct output output;
	/* Until the first file begins. */
	struct snapshot snapshot;
};

/* Finds the scope, and makes the command's process. All of these exit on errors. */
void session_prepare(struct session *session,
		     const struct session_options *options);
/* Starts a thread, which inherits the mask of signals. */
void session_start(struct session *session);
/* The file gets the waits from here on. @path is as for output_open(). */
void session_begin_file(struct session *session, const char *path);
/* Waits for the next batch of waits, and writes it. Returns false after the last. */
bool session_step(struct session *session);
/* Asks for the last batch. */
void session_stop(struct session *session);
/* After the last batch: lets go of the kernel, and adds the waits under way. */
void session_finish(struct session *session);
/* Leaves in @output what the file holds. */
void session_end_file(struct session *session);

#endif
