/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The history's files, in the order in which they were saved.
 *
 * Their names cannot give that order, since the wall clock may be set at any
 * time. Within one load of the module, CLOCK_MONOTONIC gives both the order and
 * the distances. The wall clock only says where a whole load lies, by the time
 * of its last snapshot, and never decides what is too old to keep.
 */
#ifndef LOCKSTAT_READER_HISTORY_FILES_H
#define LOCKSTAT_READER_HISTORY_FILES_H

#include "common/clock.h"
#include "common/snapshot/snapshot.h"
#include "common/util.h"

#define HISTORY_FOLDER "/var/lib/lockstat/history"
#define HISTORY_STEP_NS (60 * NSEC_PER_SEC)
#define HISTORY_PREFIX "snapshot-"
#define HISTORY_SUFFIX ".txt"
#define HISTORY_FILE_NAME HISTORY_PREFIX "%" PRIu64 HISTORY_SUFFIX

struct saved {
	/* The number in the file's name. */
	uint64_t name;
	uint64_t bytes;
	/* From its head. @instance is "" if that cannot be read. */
	char *instance;
	uint64_t realtime_ns, monotonic_ns, loaded_ns;
	/* A snapshot's host_lost_ns; 0 if an older release saved it. */
	uint64_t lost_ns;
	/* When it was saved, by the wall clock as it is set now. */
	uint64_t time_ns;
	/* How much of the history came after it. */
	uint64_t age_ns;
	/* What sorts the loads. */
	uint64_t load_end_ns;
};

struct history {
	const char *folder;
	/* Once ordered: the unreadable ones, the rest oldest first, the present. */
	struct saved *files;
	/* The present is not counted. */
	size_t nr;
};

int history_list(struct history *history, const char *folder);
/* @present: the module's totals at this moment, or NULL if there are none. */
void history_order(struct history *history, const struct snapshot *present);
/* The caller frees it. */
char *history_path(const struct history *history, size_t i);
void history_free(struct history *history);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

#endif
