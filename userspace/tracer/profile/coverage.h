/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a profile's segments were, and how much of a range they cover. Signed
 * times are on the wall clock as it is now, whatever it said then.
 */
#ifndef LOCKSTAT_TRACER_PROFILE_COVERAGE_H
#define LOCKSTAT_TRACER_PROFILE_COVERAGE_H

#include "tracer/profile/segments.h"
#include "tracer/recording/model.h"

struct profile_range {
	const char *folder;
	/* So long before @now. */
	uint64_t since_ns, until_ns;
	struct {
		struct boot_id boot;
		/* The first is the host's, not that of a time namespace. */
		uint64_t monotonic_ns, realtime_ns;
	} now;
};

struct dated_segment {
	const struct segment *file;
	/* Its only texts are the host and the kernel. */
	struct recording_head head;
	/* On its own clock. It covers nothing if it ends at its start. */
	uint64_t end_ns, earliest_ns;
	/* 0 unless it is known to be damaged. */
	uint64_t damaged_at;
	/* Add this to a time on its own clock. */
	int64_t offset_ns;
	/* How many reboots ago it was, counted from the newest segment. */
	size_t boot;
};

struct stretch {
	int64_t from_ns, to_ns;
	/* The length of all earlier stretches. */
	uint64_t before_ns;
};

struct coverage {
	const struct profile_range *range;
	int64_t from_ns, to_ns;
	struct segments files;
	/* Oldest first. */
	struct dated_segment *segments;
	size_t nr_segments;
	/* The parts of the range that were recorded, in order and apart. */
	struct stretch *stretches;
	size_t nr_stretches;
};

/* These return -1 and keep an error. Call coverage_free() even then. */
int coverage_survey(struct coverage *coverage,
		    const struct profile_range *range);
/* Finds one stretch or more. Call it again if a segment has become shorter. */
int coverage_measure(struct coverage *coverage);
void coverage_free(struct coverage *coverage);

/* The part of the range that @segment recorded; empty or reversed if none. */
struct stretch coverage_part(const struct coverage *coverage,
			     const struct dated_segment *segment);
/* How much of the range was recorded before @time_ns. */
uint64_t coverage_before(const struct coverage *coverage, int64_t time_ns);
/* The first moment from @time_ns on that was recorded, if there is one. */
int64_t coverage_next(const struct coverage *coverage, int64_t time_ns);
/* Warns of gaps, and of a clock that was set. Returns whether there are gaps. */
bool coverage_remark(const struct coverage *coverage);

#endif
