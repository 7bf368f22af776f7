/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making up a profile's segments, for scenes and for the unit tests alike.
 * Times are in seconds of uptime.
 */
#ifndef LOCKSTAT_SCENES_PROFILE_H
#define LOCKSTAT_SCENES_PROFILE_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/units.h"
#include "tracer/profile/segments.h"
#include "tracer/recording/writer.h"

#define S(seconds) ((uint64_t)(seconds) * NSEC_PER_SEC)

static const struct boot_id this_boot = { "11111111111111111111111111111111" };

static struct {
	const char *folder;
	/* The host booted 1,000 s before it. */
	uint64_t now_ns;
	FILE *file;
	struct writer *writer;
	uint64_t number, last_row;
} out;

/* Comes first. @folder exists, and is empty. */
static inline void write_profile_to(const char *folder)
{
	out.folder = folder;
	out.now_ns = realtime_ns();
	out.number = 0;
}

/* At the uptime @start, the wall clock showed a time that is now @ago. */
static inline void begin_dated(const struct boot_id *boot, int start, int ago)
{
	const struct recording_head head = {
		"v",
		"h",
		"k",
		RECORDING_STACKS | RECORDING_CHOSEN_ONLY,
		S(start),
		out.now_ns - S(ago),
		.sample_period = 1,
		.scope = "/",
		.stack_rate = 300,
	};
	char *path = segment_path(out.folder, ++out.number, boot);

	out.file = fopen(path, "w");
	if (!out.file)
		die("cannot write %s", path);
	out.writer = writer_new(out.file, &head);
	/* No row means the same in two segments. */
	out.last_row = 10 - out.number;
	free(path);
}

static inline void begin(int start)
{
	begin_dated(&this_boot, start, 1000 - start);
}

static inline void progress(int time, uint64_t lost)
{
	writer_progress(out.writer,
			&(struct recording_progress){ S(time), lost });
}

static inline void end_losing(int time, uint64_t lost)
{
	writer_end(out.writer, &(struct recording_progress){ S(time), lost });
	fclose(out.file);
}

static inline void end(int time)
{
	end_losing(time, 0);
}

/* As serve leaves the newest. */
static inline void end_unfinished(int time)
{
	FILE *file = out.file;
	off_t size;

	progress(time, 0);
	size = ftello(file);
	writer_end(out.writer, &(struct recording_progress){ 0 });
	fflush(file);
	if (ftruncate(fileno(file), size))
		die("cannot cut a segment short");
	fclose(file);
}

static inline struct wait lock_wait(uint32_t pid, int start, int runnable,
				    int stop)
{
	static const struct symbol place = { SYMBOL_DATA, "big_lock", "/app",
					     8,		  0,	      40 };
	static const struct symbol site = { SYMBOL_CODE, "take", "/app", 99,
					    9 };
	static const struct symbol *frames[] = { &site };
	static const struct stack stack = { CUT_NONE, 1, frames };

	return (struct wait){ LOCKSTAT_EVENT_LOCK,
			      LOCKSTAT_EVENT_HANDOFF,
			      .start_ns = S(start),
			      .runnable_ns = S(runnable),
			      .end_ns = S(stop),
			      .thread = { pid, pid, .process = "app" },
			      .stack = &stack,
			      .place = &place,
			      .chance = LOCKSTAT_CERTAIN };
}

static inline void add_in(uint64_t row, uint32_t pid, int start, int stop)
{
	struct wait wait = lock_wait(pid, start, stop, stop);

	wait.cgroup_row = row;
	writer_wait(out.writer, &wait);
}

static inline void add(uint32_t pid, int start, int stop)
{
	add_in(0, pid, start, stop);
}

#endif
