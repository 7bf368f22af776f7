/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tests' own parser, which shares no code with the lockstat program. It is
 * strict: text that breaks a promise of the format fails the test.
 */
#ifndef KSELFTEST_SNAPSHOT_H
#define KSELFTEST_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../../../uapi/lockstat.h"

#define HEALTH "/sys/kernel/debug/lockstat/health"

enum row_type {
	ROW_CGROUP,
	ROW_RETIRED,
	ROW_OVERFLOW
};

struct hist {
	uint64_t count;
	uint64_t sum_ns;
	uint64_t buckets[LOCKSTAT_NR_BUCKETS];
};

struct blame {
	struct blame *next;
	char *culprit;
	uint64_t ns;
	uint64_t squares;
};

struct row {
	struct row *next;
	enum row_type type;
	const char *text; /* Its first line, within the snapshot's text */
	char *path; /* Unescaped. The overflow row's is "/". */
	uint64_t number;
	uint64_t parent;
	uint64_t id;
	bool removed;
	struct hist *hists[LOCKSTAT_NR_METRICS]; /* NULL if empty */
	struct blame *blame;
};

struct snapshot {
	char *text;
	struct row *rows;
};

struct snapshot *snapshot_take(void);
/* Reads what is left of @fd and puts it after @start. NULL if read() fails. */
struct snapshot *snapshot_finish(int fd, const char *start);
void snapshot_free(struct snapshot *snapshot);

/*
 * The value of @key in the first line that begins with the words in @line, as
 * in ("table name=tasks", "used"). Text lasts as format()'s result does.
 */
const char *snapshot_text(const struct snapshot *snapshot, const char *line,
			  const char *key);
uint64_t snapshot_number(const struct snapshot *snapshot, const char *line,
			 const char *key);
uint64_t snapshot_drops(const struct snapshot *snapshot, const char *reason);

/* The bytes of one of the health file's "memory" lines. */
uint64_t module_bytes(const char *name);

/* Why the kernel cannot provide @metric, or NULL if it can. */
const char *metric_unavailable(const char *metric);

/* NULL if there is none. cgroups are named as in cgroup.h. */
const struct row *snapshot_row(const struct snapshot *snapshot,
			       enum row_type type, const char *cgroup);

/* Like snapshot_number(), among a row's lines. 0 if there is no such line. */
uint64_t row_number(const struct row *row, const char *line, const char *key);

/* By a new snapshot's count of the waits under way. */
uint64_t threads_on_locks(const char *cgroup);

/* How many cgroups without a row count in this one. */
uint64_t row_folded(const struct row *row);

/* The samples of a row, which may be NULL, and those of a whole subtree. */
uint64_t row_count(const struct row *row, enum lockstat_metric metric);
uint64_t subtree_count(const struct snapshot *snapshot, const char *cgroup,
		       enum lockstat_metric metric);

#endif /* KSELFTEST_SNAPSHOT_H */
