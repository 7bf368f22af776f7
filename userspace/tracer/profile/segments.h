/* SPDX-License-Identifier: GPL-2.0 */
/* The files of a profile's folder, as their names and sizes show them. */
#ifndef LOCKSTAT_TRACER_PROFILE_SEGMENTS_H
#define LOCKSTAT_TRACER_PROFILE_SEGMENTS_H

#include "common/util.h"

#define PROFILE_FOLDER "/var/lib/lockstat-trace"

/* In hexadecimal. Monotonic times and pids hold within one boot only. */
struct boot_id {
	char text[33];
};

struct segment {
	char *path;
	/* Rises from each to the next, whatever the wall clock does. */
	uint64_t number;
	struct boot_id boot;
	uint64_t bytes;
};

/* Oldest first. */
struct segments {
	struct segment *files;
	size_t nr;
};

/* These return -1 and keep an error. */
int boot_id_read(struct boot_id *boot);
int segments_list(struct segments *segments, const char *folder);
/* For a file that failed to open, by errno. */
int segment_unreadable(const struct segment *segment);
void segments_free(struct segments *segments);

/* The caller frees it. */
char *segment_path(const char *folder, uint64_t number,
		   const struct boot_id *boot);

#endif
